import { homedir } from "node:os";
import { join } from "node:path";
import { statusLine } from "@mission-ledger/session/goal-view";
import { masked } from "./masked.ts";
import { openSession, readable, sessionRoot } from "./session.ts";
import { isObject, type JsonObject, readJsonObject, settingsOrFault } from "./settings.ts";
import { wasInterruptedSince } from "./transcript.ts";

export const STATUS_LINE_ARGUMENTS = "session statusline --keep-own";
const OUR_COMMAND = new RegExp(String.raw`^(?:mission|[^;|&]*[/\\]mission\.cjs'?) ${STATUS_LINE_ARGUMENTS}$`);
const OWN_LINE_LIMIT_MS = 10_000;

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

export function isOurStatusLine(line: unknown): line is JsonObject {
  return isObject(line) && OUR_COMMAND.test(String(line.command));
}

/** The status line that the person or their team has set, in the settings that a project's local ones outrank. */
export function personsStatusLine(project?: string): JsonObject | undefined {
  return [...(project === undefined ? [] : [join(project, ".claude")]), claudeFolder()]
    .map((folder) => settingsOrFault(() => ({ line: readJsonObject(join(folder, "settings.json"))?.value.statusLine })))
    .map((read) => ("line" in read ? read.line : undefined))
    .filter(isObject)
    .find((line): boolean => !isOurStatusLine(line));
}

/**
 * Answers Claude Code's status line input. With `keepsOwn`, a line that the person set after our install comes first.
 * A project's is never run: the host may have been told not to load its settings.
 */
export async function statusLineFor(json: string, cwd: string, now: () => string, keepsOwn: boolean): Promise<string> {
  const { session_id: id, transcript_path: transcript = null, cwd: here = cwd, workspace } = JSON.parse(json);
  const project: string = workspace?.project_dir ?? here;
  const own = keepsOwn ? personsStatusLine()?.command : undefined;
  const ownLine = typeof own === "string" && (await outputOf(own, here, json));
  const session = await readable(openSession(sessionRoot(id, [project, here, cwd]), id, now)).catch(() => undefined);
  const state = await session?.ledger.state();
  const goal = state?.goal?.state === "active" ? state.goal : undefined;
  // The ledger hears of an Escape only at the next prompt.
  const isInterrupted = goal && wasInterruptedSince({ host: "claude", transcript }, goal.updatedAt);
  const shown =
    state && isInterrupted ? { ...state, goal: { ...goal, state: "paused", pausedBy: "interrupt" } as const } : state;
  return [
    ownLine,
    shown && statusLine({ ...shown, goal: shown.goal && { ...shown.goal, text: masked(shown.goal.text) } }),
  ]
    .filter(Boolean)
    .join("\n");
}

async function outputOf(command: string, cwd: string, input: string): Promise<string> {
  const { runCommand } = await import("./checks.ts");
  return (await runCommand(command, cwd, OWN_LINE_LIMIT_MS, input)).stdout.trimEnd();
}
