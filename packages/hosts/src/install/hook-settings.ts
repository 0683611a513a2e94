import { problem, RefusalError } from "@mission-ledger/core/problem";
import { isObject, type JsonObject } from "../json-file.ts";

/** In seconds. Checks get 300. */
const STOP_TIMEOUT = 360;
const COMMON_EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"];
const EVENTS = { claude: [...COMMON_EVENTS, "PostToolUseFailure"], codex: [...COMMON_EVENTS, "Interrupt"] };

/** What the agent may run without a permission prompt. `set` is not among them, since it takes commands. */
export const UNPROMPTED = ["verdict", "judge", "status"];

const PROGRAM = String.raw`(?:mission|.*[/\\]mission\.cjs'?)`;
const OWN_HOOK = new RegExp(`^${PROGRAM} hook (?:claude|codex)$`);
const OWN_RULE = new RegExp(String.raw`^Bash\(${PROGRAM} session (?:${UNPROMPTED.join("|")}):\*\)$`);

/** A host's settings with our entries, run by `program`, or without them if that is undefined. */
export function withHooks(
  path: string,
  before: JsonObject,
  host: keyof typeof EVENTS,
  program: string | undefined,
): JsonObject {
  const settings = structuredClone(before);
  for (const event of EVENTS[host]) {
    const hook = {
      type: "command",
      command: `${program} hook ${host}`,
      ...(event === "Stop" && { timeout: STOP_TIMEOUT }),
    };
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

function withOwnHook(groups: unknown[], wanted: { command: string } | undefined): unknown[] {
  const hooksOf = (group: unknown): unknown[] => (isObject(group) && Array.isArray(group.hooks) ? group.hooks : []);
  const commandOf = (hook: unknown): string => (isObject(hook) ? String(hook.command) : "");
  const isOutdated = (hook: unknown): boolean => OWN_HOOK.test(commandOf(hook)) && commandOf(hook) !== wanted?.command;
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
