import { readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { shellWord } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { ifExists } from "@mission-ledger/system/files";
import which from "which";
import { CHECKS_LIMIT_MS, JUDGE_LIMIT_MS } from "../checks.ts";
import { codexFolder } from "../environment.ts";
import { isObject, type JsonObject, jsonLike, readJsonObject } from "../settings.ts";
import { claudeFolder, isOurStatusLine, personsStatusLine, STATUS_LINE_ARGUMENTS } from "../status-line.ts";
import { type Host, MARK, skillText } from "./skill.ts";

export const HOSTS = ["claude", "codex", "pi", "omp"] as const satisfies Host[];

/** One file as it is and as it should be. Undefined stands for no file. */
export interface Planned {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

export function userFolder(host: Host): string {
  if (host === "claude") return claudeFolder();
  if (host === "codex") return codexFolder();
  return process.env.PI_CODING_AGENT_DIR || join(homedir(), `.${host}`, "agent");
}

export interface Place {
  folder: string;
  hooksFolder: string;
  /** Undefined for the user's own folder. */
  root: string | undefined;
}

/** Writes nothing, so a refusal leaves every file as it was. Without a `program` it plans the removal. */
export function plan(host: Host, { folder, hooksFolder, root }: Place, program: Program | undefined): Planned[] {
  const skill = ownFile(skillPath(folder), program && skillText(host, program.shell));
  switch (host) {
    case "claude": {
      const path = claudeSettingsPath(root);
      const lineProgram = root !== undefined && personsStatusLine(root) ? undefined : program?.shell;
      const edit = (settings: JsonObject): JsonObject =>
        withStatusLine(withHooks(path, settings, host, program?.shell), lineProgram);
      return [settingsFile(path, edit), ...skill];
    }
    case "codex": {
      const path = join(hooksFolder, "hooks.json");
      return [
        settingsFile(path, (settings) => withHooks(path, settings, host, program?.shell)),
        ...ownFile(join(folder, "rules", "mission.rules"), program && codexRules(program)),
        ...skill,
      ];
    }
    default:
      return [
        ...ownFile(join(folder, "extensions", "mission.js"), program && extensionLoader(host, program)),
        ...skill,
      ];
  }
}

function skillPath(folder: string): string {
  return join(folder, "skills", "mission", "SKILL.md");
}

export function hasSkill(folder: string): boolean {
  return ifExists(() => readFileSync(skillPath(folder), "utf8"))?.includes(MARK) === true;
}

function claudeSettingsPath(root: string | undefined): string {
  return root === undefined ? join(claudeFolder(), "settings.json") : join(root, ".claude", "settings.local.json");
}

export function hasOurStatusLine(root: string | undefined): boolean {
  return isOurStatusLine(readJsonObject(claudeSettingsPath(root))?.value.statusLine);
}

/** Claude Code redraws when a message arrives, which is before the stop hook has decided, and not at all for Escape. */
const REDRAW_SECONDS = 5;

/** The person's own is never touched. */
function withStatusLine(settings: JsonObject, program: string | undefined): JsonObject {
  const { statusLine, ...rest } = settings;
  if (statusLine !== undefined && !isOurStatusLine(statusLine)) return settings;
  if (program === undefined) return rest;
  return {
    ...settings,
    statusLine: {
      type: "command",
      refreshInterval: REDRAW_SECONDS,
      ...statusLine,
      command: `${program} ${STATUS_LINE_ARGUMENTS}`,
    },
  };
}

function ownFile(path: string, after: string | undefined): Planned[] {
  const before = ifExists(() => readFileSync(path, "utf8"));
  if (before === undefined || before.includes(MARK)) return [{ path, before, after }];
  if (after === undefined) return [];
  throw new RefusalError(
    problem("file-exists", `${path} is not ours, and is in the way. Rename it. Nothing was changed.`),
  );
}

function settingsFile(path: string, edit: (settings: JsonObject) => JsonObject): Planned {
  const { value = {}, text: before } = readJsonObject(path) ?? {};
  const settings = edit(value);
  if (isDeepStrictEqual(settings, value)) return { path, before, after: before };
  if (Object.keys(settings).length === 0) return { path, before, after: undefined };
  return { path, before, after: jsonLike(before ?? "", settings) };
}

function codexRules({ words }: Program): string {
  return `# ${MARK}.\nprefix_rule(pattern = ${JSON.stringify([...words, "session", UNPROMPTED])}, decision = "allow")\n`;
}

/** A stop runs the checks and then the judge. The rest is for listing the files, and for the grade. */
const STOP_SECONDS = (CHECKS_LIMIT_MS + JUDGE_LIMIT_MS) / 1000 + 60;
/** By default a host gives SessionEnd about a second, which is too little to grade and archive. These are the most that each allows. */
const TIMEOUTS: Record<"claude" | "codex", Record<string, number>> = {
  claude: { Stop: STOP_SECONDS, SessionEnd: 60 },
  codex: { Stop: STOP_SECONDS, SessionEnd: 3 },
};
const COMMON_EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"];
const EVENTS = {
  claude: [...COMMON_EVENTS, "PostToolUseFailure", "StopFailure"],
  codex: [...COMMON_EVENTS, "Interrupt"],
};

/** What the agent may run without a permission prompt. `set` is not among them, since it takes commands. */
const UNPROMPTED = ["verdict", "judge", "status"];

const PROGRAM = String.raw`(?:mission|.*[/\\]mission\.cjs'?)`;
const OWN_HOOK = new RegExp(`^${PROGRAM} hook (?:claude|codex)$`);
const OWN_RULE = new RegExp(String.raw`^Bash\(${PROGRAM} session (?:${UNPROMPTED.join("|")}):\*\)$`);

/** A host's settings with our entries, run by `program`, or without them if that is undefined. */
function withHooks(
  path: string,
  before: JsonObject,
  host: keyof typeof EVENTS,
  program: string | undefined,
): JsonObject {
  const settings = structuredClone(before);
  for (const event of EVENTS[host]) {
    const timeout = TIMEOUTS[host][event];
    const hook = { type: "command", command: `${program} hook ${host}`, ...(timeout && { timeout }) };
    editList(path, settings, ["hooks", event], (groups) =>
      withOwnHook(groups, program === undefined ? undefined : hook),
    );
  }
  if (host === "claude") {
    const rules = program === undefined ? [] : UNPROMPTED.map((command) => `Bash(${program} session ${command}:*)`);
    editList(path, settings, ["permissions", "allow"], (allowed) => [
      ...allowed.filter((rule) => rules.includes(String(rule)) || !OWN_RULE.test(String(rule))),
      ...rules.filter((rule) => !allowed.includes(rule)),
    ]);
  }
  return settings;
}

function withOwnHook(groups: unknown[], wanted: { command: string; timeout?: number } | undefined): unknown[] {
  const hooksOf = (group: unknown): unknown[] => (isObject(group) && Array.isArray(group.hooks) ? group.hooks : []);
  const commandOf = (hook: unknown): string => (isObject(hook) ? String(hook.command) : "");
  const hasTime = (hook: unknown): boolean => isObject(hook) && Number(hook.timeout ?? 0) >= (wanted?.timeout ?? 0);
  const isOutdated = (hook: unknown): boolean =>
    OWN_HOOK.test(commandOf(hook)) && (commandOf(hook) !== wanted?.command || !hasTime(hook));
  const kept = groups.flatMap((group) => {
    const hooks = hooksOf(group).filter((hook) => !isOutdated(hook));
    if (hooks.length === hooksOf(group).length) return [group];
    return hooks.length === 0 ? [] : [{ ...(group as JsonObject), hooks }];
  });
  const isThere = kept.flatMap(hooksOf).some((hook) => commandOf(hook) === wanted?.command);
  return wanted && !isThere ? [...kept, { hooks: [wanted] }] : kept;
}

/** A list that we have emptied goes, and so does its parent. One that was empty already stays. */
function editList(
  path: string,
  settings: JsonObject,
  [outer, inner]: [string, string],
  edit: (list: unknown[]) => unknown[],
): void {
  const parent = settings[outer] ?? {};
  const list = isObject(parent) ? (parent[inner] ?? []) : undefined;
  if (!isObject(parent) || !Array.isArray(list))
    throw new RefusalError(
      problem("invalid-settings", `In ${path}, ${outer}.${inner} is not a list. Nothing was changed.`),
    );
  const edited = edit(list);
  if (edited.length > 0) settings[outer] = Object.assign(parent, { [inner]: edited });
  else if (list.length > 0) {
    delete parent[inner];
    if (Object.keys(parent).length === 0) delete settings[outer];
  }
}

/** How a host, and its agent, will start this CLI. */
export interface Program {
  cli: string;
  words: string[];
  /** The same, for a shell. */
  shell: string;
}

/** By name if it is on the PATH for good, which outlasts an upgrade of Node. `npx` puts it there for one command only. */
export function programAt(path: string): Program {
  const cli = realpathSync(path);
  const found = which.sync("mission", { all: true, nothrow: true }) ?? [];
  const words = found.some((bin) => !/node_modules[/\\]\.bin/.test(bin)) ? ["mission"] : [process.execPath, cli];
  return { cli, words, shell: words.map(shellWord).join(" ") };
}

/** The file in a host's folder of extensions. On a machine without this CLI, such as a teammate's, it does nothing. */
function extensionLoader(host: string, { cli }: Program): string {
  const extension = pathToFileURL(join(dirname(cli), "..", "lib", "extension.js")).href;
  return `// ${MARK}, which replaces any edits.
import { existsSync } from "node:fs";

const node = ${JSON.stringify(process.execPath)};
const cli = ${JSON.stringify(cli)};

export default async function mission(api) {
  if (!existsSync(cli)) return;
  const { connect } = await import(${JSON.stringify(extension)});
  connect(api, { host: ${JSON.stringify(host)}, node, cli });
}
`;
}
