import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { ifExists } from "@mission-ledger/system/files";
import { readJsonObject } from "../json-file.ts";
import { UNPROMPTED, withHooks } from "./hook-settings.ts";
import { extensionLoader, type Program } from "./program.ts";
import { type Host, MARK, skillText } from "./skill.ts";

export const HOSTS = ["claude", "codex", "pi", "omp"] as const satisfies Host[];

/** One file as it is and as it should be. Undefined stands for no file. */
export interface Planned {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

export function userFolder(host: Host): string {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, PI_CODING_AGENT_DIR } = process.env;
  if (host === "claude") return CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  if (host === "codex") return CODEX_HOME || join(homedir(), ".codex");
  return PI_CODING_AGENT_DIR || join(homedir(), `.${host}`, "agent");
}

/** Writes nothing, so a refusal leaves every file as it was. Without a `program` it plans the removal. */
export function plan(host: Host, folder: string, isUsers: boolean, program: Program | undefined): Planned[] {
  const skill = ownFile(join(folder, "skills", "mission", "SKILL.md"), program && skillText(host, program.shell));
  switch (host) {
    case "claude":
      return [settingsFile(join(folder, isUsers ? "settings.json" : "settings.local.json"), host, program), ...skill];
    case "codex":
      return [
        settingsFile(join(folder, "hooks.json"), host, program),
        ...ownFile(join(folder, "rules", "mission.rules"), program && codexRules(program)),
        ...skill,
      ];
    default:
      return [
        ...ownFile(join(folder, "extensions", "mission.js"), program && extensionLoader(host, program)),
        ...skill,
      ];
  }
}

function ownFile(path: string, after: string | undefined): Planned[] {
  const before = ifExists(() => readFileSync(path, "utf8"));
  if (before === undefined || before.includes(MARK)) return [{ path, before, after }];
  if (after === undefined) return [];
  throw new RefusalError(
    problem("file-exists", `${path} is not ours, and is in the way. Rename it. Nothing was changed.`),
  );
}

/** Keeps the file's indentation and line ends. */
function settingsFile(path: string, host: "claude" | "codex", program: Program | undefined): Planned {
  const { value = {}, text: before } = readJsonObject(path) ?? {};
  const settings = withHooks(path, value, host, program?.shell);
  if (isDeepStrictEqual(settings, value)) return { path, before, after: before };
  if (Object.keys(settings).length === 0) return { path, before, after: undefined };
  const json = `${JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(before ?? "")?.[0] ?? 2)}\n`;
  return { path, before, after: before?.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json };
}

function codexRules({ words }: Program): string {
  return `# ${MARK}.\nprefix_rule(pattern = ${JSON.stringify([...words, "session", UNPROMPTED])}, decision = "allow")\n`;
}
