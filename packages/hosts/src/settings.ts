import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Schedule } from "@mission-ledger/session/schedule";
import { readText } from "@mission-ledger/system/files";
import { staysIn } from "./confine.ts";
import { userFolderFor } from "./environment.ts";

export const LARGEST_FILE_BYTES = 1024 * 1024;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined if there is no such file. An empty one counts as `{}`. Throws a `RefusalError`. */
export function readJsonObject(path: string): { value: JsonObject; text: string } | undefined {
  const read = readText(path, LARGEST_FILE_BYTES);
  if (!read) return undefined;
  const refusal = (fault: string): RefusalError => new RefusalError(problem("invalid-settings", `${path} ${fault}.`));
  if ("error" in read) throw refusal(read.error);
  let value: unknown;
  try {
    value = JSON.parse(read.text.trim() || "{}");
  } catch (error) {
    throw refusal(`is not valid JSON, which has no comments or trailing commas: ${(error as Error).message}`);
  }
  if (!isObject(value)) throw refusal("must hold a JSON object");
  return { value, text: read.text };
}

/** JSON for a file, with the indentation and line ends of the text that was there. */
export function jsonLike(before: string, value: object): string {
  const json = `${JSON.stringify(value, null, /^[ \t]+(?=")/m.exec(before)?.[0] ?? 2)}\n`;
  return before.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json;
}

const KEYS = ["retros", "judge", "archive", "$schema"];
const SHORTEST_INTERVAL_MS = 1000;
const LONGEST_INTERVAL_MS = 7 * 86_400_000;
const MOST_SCHEDULES = 20;

export interface Settings {
  /** Undefined if none are listed, which is not the same as an empty list. Paths are absolute. */
  retros: Schedule[] | undefined;
  judge: string | undefined;
  archive: string | undefined;
  isProjects?: boolean;
  warnings: string[];
}

const UNSET: Settings = { retros: undefined, judge: undefined, archive: undefined, warnings: [] };

export function userSettingsPath(): string {
  return join(userFolderFor("XDG_CONFIG_HOME", "APPDATA", join(homedir(), ".config")), "sessions.json");
}

/** The project's settings, else the user's. Throws a `RefusalError` that names the file and the fault. */
export function readSettings(root: string): Omit<Settings, "judge"> {
  const path = join(root, ".mission", "sessions.json");
  if (!existsSync(path)) return userSettings();
  if (!staysIn(root, path))
    throw new RefusalError(
      problem(
        "invalid-settings",
        `${path} is a link out of the project. Settings of your own go in ${userSettingsPath()}.`,
      ),
    );
  return confined(readSettingsFile(path, root) ?? UNSET, root, path);
}

/** A project's settings may have come with a clone, so they name no command, and no path outside it. */
function confined({ retros, judge, archive, warnings }: Settings, root: string, path: string): Settings {
  const ignored = judge === undefined ? [] : ["the judge"];
  const inside = (place: string | undefined, what: string): string | undefined => {
    if (place === undefined || staysIn(root, place)) return place;
    ignored.push(`${what} outside the project`);
    return undefined;
  };
  const kept = {
    retros: retros?.map((retro) => ({ ...retro, prompt: inside(retro.prompt, "a prompt") })),
    archive: inside(archive, "an archive"),
  };
  const told = [...new Set(ignored)].map(
    (what) => `In ${path}, ${what} is ignored. Only ${userSettingsPath()} can name one.`,
  );
  return { ...kept, judge: undefined, isProjects: true, warnings: [...warnings, ...told] };
}

/** For what must go on whatever the settings hold. While they can't be used no retro fires, and `fault` says why. */
export function settingsOrFault<Read extends object>(read: () => Read): (Read | Settings) & { fault?: string } {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    return { ...UNSET, retros: [], fault: error.message };
  }
}

export function hasJudge(): boolean {
  return settingsOrFault(userSettings).judge !== undefined;
}

/** Only these may name a judge: a repository's would run unasked. */
export function userSettings(): Settings {
  const path = userSettingsPath();
  return readSettingsFile(path, dirname(path)) ?? UNSET;
}

/** Checked by hand, since hooks read it after every tool call and a schema library takes too long to load. */
export function readSettingsFile(path: string, base: string): Settings | undefined {
  const file = readJsonObject(path)?.value;
  if (!file) return undefined;
  const fail = (fault: string): never => {
    throw new RefusalError(problem("invalid-settings", `In ${path}, ${fault}.`));
  };
  const text = (value: unknown, name: string): string | undefined =>
    value === undefined || value === null || typeof value === "string"
      ? value?.trim() || undefined
      : fail(`${name} must be text`);
  const place = (value: unknown, name: string): string | undefined => {
    const typed = text(value, name);
    return typed && resolve(base, typed.replace(/^~(?=$|[/\\])/, homedir));
  };
  const schedule = (entry: unknown, index: number): Schedule => {
    const at = `retros[${index}]`;
    if (!isObject(entry)) return fail(`${at} must be like {"name":"mini","intervalMs":600000}`);
    const intervalMs = Number(entry.intervalMs);
    if (!Number.isInteger(intervalMs) || intervalMs < SHORTEST_INTERVAL_MS || intervalMs > LONGEST_INTERVAL_MS)
      fail(
        `${at}.intervalMs must be a whole number of milliseconds, from 1000 (a second) to ${LONGEST_INTERVAL_MS} (a week)`,
      );
    const name = text(entry.name, `${at}.name`)?.toLowerCase().replace(/\s+/g, " ") ?? fail(`${at}.name is missing`);
    return { name, intervalMs, prompt: place(entry.prompt, `${at}.prompt`) };
  };

  const listed = file.retros ?? undefined;
  if (listed !== undefined && !(Array.isArray(listed) && listed.length <= MOST_SCHEDULES))
    fail(`retros must be a list of at most ${MOST_SCHEDULES} schedules`);
  const retros = (listed as unknown[] | undefined)?.map(schedule);
  const twice = retros?.find(({ name }, index) => retros.findIndex((other) => other.name === name) < index);
  if (twice) fail(`two retros are named ${twice.name}`);
  const warnings = Object.keys(file)
    .filter((key) => !KEYS.includes(key))
    .map((key) => `In ${path}, "${key}" is ignored. The settings are retros, judge and archive.`);
  return { retros, judge: text(file.judge, "judge"), archive: place(file.archive, "archive"), warnings };
}
