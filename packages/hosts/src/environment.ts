import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Our folder among the user's, by XDG's variable or Windows'. A relative one would lead into the project, and doesn't count. */
export function userFolderFor(xdg: string, windows: string, otherwise: string): string {
  const named = [process.env[xdg], process.platform === "win32" ? process.env[windows] : undefined];
  return join(named.find((path) => path && isAbsolute(path)) ?? otherwise, "mission-ledger");
}

export function codexFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), ".codex");
}

/** Our extension sets the last for OMP, which has none of its own. */
const ID_VARIABLES = {
  claude: "CLAUDE_CODE_SESSION_ID",
  codex: "CODEX_THREAD_ID",
  pi: "PI_SESSION_ID",
  omp: "MISSION_SESSION_ID",
};

/** The conversations that this process was started from. A host inside another inherits its variable, so there may be several. */
export function enclosingSessions(): { host: string; session: string }[] {
  return Object.entries(ID_VARIABLES).flatMap(([host, name]) => {
    const session = process.env[name];
    return session ? [{ host, session }] : [];
  });
}

export function enclosingIds(): string[] {
  return [...new Set(enclosingSessions().map(({ session }) => session))];
}

/** A judge or a planner has a task of its own, which no goal, retro or notice may disturb. */
export function isJudgeOrPlanner(): boolean {
  return process.env.MISSION_ROLE === "judge" || process.env.MISSION_ROLE === "plan";
}

/** Started by a sprint, a check or a judge command, so no person is there. */
export function isUnattended(): boolean {
  return process.env.MISSION_AGENT !== undefined || process.env.MISSION_SPRINT !== undefined;
}
