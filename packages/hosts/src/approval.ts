import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { plainJson, shellWord } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { NO_GOAL } from "@mission-ledger/session/gates";
import type { SessionState } from "@mission-ledger/session/state";
import { errorCode, ifExists, replaceFile } from "@mission-ledger/system/files";
import { learnSecretsInCommand } from "@mission-ledger/system/secrets";
import { codexFolder, enclosingSessions, userFolderFor } from "./environment.ts";
import { masked } from "./masked.ts";
import { wasMadeHere } from "./origin.ts";
import type { Session } from "./session.ts";
import { hasFullAccess } from "./transcript.ts";

// A goal's checks run with the person's permissions, but its record lies in the project, where a clone or an agent in a
// sandbox can put anything. So the record only names the checks, with secrets masked. What runs is a copy in the user's
// own folder, which a clone doesn't bring and a sandbox can't write. `set` makes that copy, approved, if a person runs
// it, or an agent that its host let run any command there. Otherwise the checks wait for `approve`.

interface Copy {
  commands: string[];
  isApproved: boolean;
}

function folderOf({ root, id }: Session): string {
  const state = userFolderFor("XDG_STATE_HOME", "LOCALAPPDATA", join(homedir(), ".local", "state"));
  return join(state, "checks", hash("sha256", JSON.stringify([root, id])).slice(0, 32));
}

/** `named` are the checks as the record has them. */
function pathOf(session: Session, named: string[]): string {
  return join(folderOf(session), `${hash("sha256", JSON.stringify(named)).slice(0, 32)}.json`);
}

function readCopy(session: Session, named: string[]): Copy | undefined {
  try {
    return JSON.parse(readFileSync(pathOf(session, named), "utf8"));
  } catch {
    return undefined;
  }
}

/** False where it can't be written, as in a sandbox. */
function writeCopy(session: Session, named: string[], copy: Copy): boolean {
  try {
    mkdirSync(folderOf(session), { recursive: true, mode: 0o700 });
    replaceFile(pathOf(session, named), JSON.stringify(copy));
    return true;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return false;
  }
}

export function forgetApprovals(session: Session): void {
  rmSync(folderOf(session), { recursive: true, force: true });
}

/** Codex asks nobody before it runs a command in its sandbox. The other hosts' permissions cover `set` like any command. */
export function mayApprove(): boolean {
  if (process.env.CODEX_SANDBOX || process.env.CODEX_SANDBOX_NETWORK_DISABLED) return false;
  const thread = enclosingSessions().find(({ host }) => host === "codex")?.session;
  if (thread === undefined) return true;
  const folder = join(codexFolder(), "sessions");
  const names = ifExists(() => readdirSync(folder, { recursive: true, encoding: "utf8" }));
  const name = names?.find((path) => path.endsWith(`-${thread}.jsonl`));
  return name !== undefined && hasFullAccess({ host: "codex", transcript: join(folder, name) });
}

/** Call it before the goal is recorded. Returns whether its checks may run. Throws a `RefusalError`. */
export function keepChecks(session: Session, checks: string[], { commands, isApproved }: Copy): boolean {
  if (commands.length === 0) return true;
  for (const command of commands) learnSecretsInCommand(command);
  const named = masked(checks);
  const earlier = readCopy(session, named);
  if (earlier?.isApproved && isSame(earlier.commands, commands)) return true;
  if (writeCopy(session, named, { commands, isApproved })) return isApproved;
  if (isSame(named, commands)) return false;
  const message = `A check holds a secret. The record would mask it, and ${folderOf(session)} can't be written from here to keep it. Have the check read it from a variable or a file.`;
  throw new RefusalError(problem("secret-in-check", message));
}

function isSame(one: string[], other: string[]): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** The commands to run for the goal's checks. Undefined if no person has allowed them. */
export async function approvedChecks(session: Session, state: SessionState): Promise<string[] | undefined> {
  const { checks = [], predatesApprovals } = state.goal ?? {};
  if (checks.length === 0) return [];
  const copy = readCopy(session, checks);
  if (copy?.isApproved) return copy.commands;
  // In Codex, the agent may have chosen an earlier release's checks unasked, or have written their record itself.
  const isCodex = session.host === "codex" || enclosingSessions().some(({ host }) => host === "codex");
  return predatesApprovals && !isCodex && (await wasMadeHere(session, state)) ? checks : undefined;
}

/** What is shown is what will run, so nothing can hide in a masked part or behind a control character. */
function shownCopy(session: Session, checks: string[]): Copy {
  return readCopy(session, checks) ?? { commands: masked(checks), isApproved: false };
}

export function listedChecks(checks: string[]): string {
  return checks.map((check) => plainJson(check)).join(", ");
}

/** What to tell the person, if the checks wait for them. */
export async function approvalRequest(session: Session, state: SessionState): Promise<string | undefined> {
  if (!state.goal || (await approvedChecks(session, state))) return undefined;
  const { checks } = state.goal;
  if (session.host !== undefined) writeCopy(session, checks, shownCopy(session, checks));
  // In Claude Code a prompt can also come from a wake-up that the agent scheduled.
  const typed = session.host === undefined || session.host === "claude" ? "" : "use /mission approve, or ";
  return `The goal's checks have not been approved, so they don't run, and it can't be called done: ${listedChecks(checks)}. To let them run with your permissions, outside any sandbox, ${typed}run \`mission session approve --session ${shellWord(session.id)}\` in your own terminal.`;
}

/** Returns the checks. What is typed in a host approves only those that its hook has shown. Throws a `RefusalError`. */
export async function approve(session: Session): Promise<string[]> {
  const state = await session.ledger.state();
  if (!state.goal) throw new RefusalError(NO_GOAL);
  const { checks } = state.goal;
  const wasShown = readCopy(session, checks) !== undefined;
  const request = await approvalRequest(session, state);
  if (request === undefined) return checks;
  const isAllowed = session.host === undefined ? mayApprove() : session.host !== "claude" && wasShown;
  if (!isAllowed) throw new RefusalError(problem("check-unapproved", request));
  if (writeCopy(session, checks, { ...shownCopy(session, checks), isApproved: true })) return checks;
  const message = `The approval can't be written to ${folderOf(session)}. Run this outside any sandbox, or set XDG_STATE_HOME to a folder of your own.`;
  throw new RefusalError(problem("check-unapproved", message));
}
