import { fstatSync } from "node:fs";
import type { StandingGoal } from "@mission-ledger/session/state";
import { readAll, realDisk, withFile } from "@mission-ledger/system/files";
import { isObject, type JsonObject } from "./settings.ts";

// What a host tells no hook, but writes in its transcript. The format is its own and may change, so whatever
// isn't found there counts as not having happened.

/** An interrupt is among the last few entries. A queued command may lie behind a whole turn's output. */
const TAIL_BYTES = { recent: 256 * 1024, turn: 16 * 1024 * 1024 };
const NEWLINE = 0x0a;
/** From Claude Code's changelog: since this version `additionalContext` on Stop keeps the turn going. */
const FIRST_CALM_VERSION = "2.1.163";

interface Source {
  host: string;
  transcript: string | null;
}

/** The entries that hold a marker. Quotes inside a message are escaped, so no message can imitate one. */
function entriesWith(
  { host, transcript }: Source,
  marker: string,
  reach: keyof typeof TAIL_BYTES,
  writer = "claude",
): JsonObject[] {
  if (host !== writer || transcript === null) return [];
  const tail = tailOf(transcript, TAIL_BYTES[reach]);
  const entries: unknown[] = [];
  for (let at = tail?.indexOf(marker) ?? -1; tail && at >= 0; ) {
    const end = tail.indexOf(NEWLINE, at);
    try {
      entries.push(JSON.parse(tail.toString("utf8", tail.lastIndexOf(NEWLINE, at) + 1, end < 0 ? undefined : end)));
    } catch {
      // The tail begins inside a line, and the last may be half written.
    }
    at = end < 0 ? -1 : tail.indexOf(marker, end);
  }
  return entries.filter(isObject);
}

/** Undefined if it can't be read, which is no reason to let go of the goal. */
function tailOf(path: string, bytes: number): Buffer | undefined {
  try {
    return withFile(realDisk, path, "r", (fd) => {
      const { size } = fstatSync(fd);
      const length = Math.min(size, bytes);
      return readAll(realDisk, fd, Buffer.allocUnsafe(length), size - length);
    });
  } catch {
    return undefined;
  }
}

function timeOf(entry: JsonObject | undefined): number {
  return Date.parse(String(entry?.timestamp));
}

/** The settings that Codex notes at the start of each turn, for the latest. */
function codexTurn(source: Source): JsonObject {
  const entries = entriesWith(source, '"type":"turn_context"', "turn", "codex");
  const payload = entries.findLast(({ type }) => type === "turn_context")?.payload;
  return isObject(payload) ? payload : {};
}

/** In plan mode the person has told the agent to change nothing. */
export function isPlanning(input: Source & { permissionMode: string | undefined }): boolean {
  const mode = codexTurn(input).collaboration_mode;
  return input.permissionMode === "plan" || (isObject(mode) && mode.mode === "plan");
}

/** The person has turned Codex's sandbox off. */
export function hasFullAccess(source: Source): boolean {
  const policy = codexTurn(source).sandbox_policy;
  return isObject(policy) && policy.type === "danger-full-access";
}

/** Escape. */
export function wasInterruptedSince(source: Source, since: string): boolean {
  const entries = entriesWith(source, '"text":"[Request interrupted by user', "recent");
  return entries.some((entry) => entry.type === "user" && timeOf(entry) > Date.parse(since));
}

/** What the person has typed during the turn, and is still held back. A slash command is, until the turn ends. */
export function queuedSince(source: Source, since: string): string[] {
  let queue: JsonObject[] = [];
  for (const entry of entriesWith(source, '"type":"queue-operation"', "turn")) {
    const { operation, content } = entry;
    if (operation === "enqueue") queue.push(entry);
    else if (content === undefined) queue = operation === "popAll" ? [] : queue.slice(1);
    else queue = queue.filter((queued) => queued.content !== content);
  }
  return queue.filter((entry) => !(timeOf(entry) < Date.parse(since))).map(({ content }) => String(content));
}

export function beganBefore(source: Source, job: string, instant: string): boolean {
  return timeOf(entriesWith(source, `"backgroundTaskId":${JSON.stringify(job)}`, "turn")[0]) < Date.parse(instant);
}

/** False if the version is unknown: an older one would ignore the context, and let the agent stop. */
export function continuesOnContext(source: Source): boolean {
  if (source.host !== "claude") return false;
  const announced = /^claude-code[_/](\d+)[-.](\d+)[-.](\d+)/
    .exec(process.env.AI_AGENT ?? "")
    ?.slice(1)
    .join(".");
  const version = String(
    announced ?? entriesWith(source, '"version":"', "recent").findLast((entry) => entry.version)?.version,
  );
  const ranked = (text: string): string => text.replace(/\d+/g, (part) => part.padStart(8, "0"));
  return /^\d+\.\d+\.\d+/.test(version) && ranked(version) >= ranked(FIRST_CALM_VERSION);
}

/** Whether the latest continuation is a single line. Codex has no status line, so its first shows the whole goal. */
export function isBrief(source: Source, { continuations }: StandingGoal): boolean {
  return source.host === "codex" ? continuations.length > 1 : continuesOnContext(source);
}
