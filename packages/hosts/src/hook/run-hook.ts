import { existsSync } from "node:fs";
import { questionIn } from "@mission-ledger/core/question";
import { segmentEnd } from "@mission-ledger/session/clock";
import { statusLine } from "@mission-ledger/session/goal-view";
import { isWatched, type Schedule, schedulesOf } from "@mission-ledger/session/schedule";
import type { SessionState } from "@mission-ledger/session/state";
import { commandIn } from "@mission-ledger/session/typed-command";
import { makeGitInert } from "@mission-ledger/system/git";
import { callsOffset, noteCall, retroDue } from "../calls.ts";
import { isJudgeOrPlanner } from "../environment.ts";
import { masked } from "../masked.ts";
import {
  goalFileBeside,
  HOST_IS_GONE,
  localZone,
  markOpen,
  openSession,
  readable,
  type Session,
  sessionRoot,
} from "../session.ts";
import { hasJudge, readSettings, settingsOrFault } from "../settings.ts";
import { isBrief, isPlanning, wasInterruptedSince } from "../transcript.ts";
import { type HookAnswer, type HookInput, isAttached, readInput } from "./input.ts";
import { type HookOutput, outputOf } from "./output.ts";

/** The last two are for our extensions, which speak to the hook as Claude Code does. */
const HOSTS = ["claude", "codex", "pi", "omp"];
const MAKES_A_COMMIT = /\bgit(?: +-[cC] +(?:"[^"]*"|\S+)| +--\S+){0,8} +(?:commit|cherry-pick|revert|am)\b/;
const SETS_CHECKS = /\bsession (?:set|resume)\b/;
const VERDICT = /\bsession verdict\b/;

/** Answers one event of a host. Whatever it throws, the caller must turn into `faultOutput` and exit 0. */
export async function runHook(
  host: string | undefined,
  json: string,
  cwd: string,
  now: () => string,
): Promise<HookOutput> {
  makeGitInert();
  return masked(await outputFor(host, json, cwd, now));
}

async function outputFor(host: string | undefined, json: string, cwd: string, now: () => string): Promise<HookOutput> {
  if (host === undefined || !HOSTS.includes(host))
    throw new Error("Run it as `mission hook claude` or `mission hook codex`.");
  if (isJudgeOrPlanner()) return {};
  const input = readInput(host, json);
  const project = host === "claude" ? process.env.CLAUDE_PROJECT_DIR : undefined;
  const here = input.cwd ?? cwd;
  const root = sessionRoot(input.id, [project || here, here, cwd]);
  const session = await readable({ ...openSession(root, input.id, now), host });
  const found = goalFileBeside(session.key, input);
  const mayAdopt = found !== undefined && existsSync(found) && (await session.ledger.state()).goal === null;
  const warnings = mayAdopt ? await (await import("./prompt.ts")).adoptGoalFile(session, input, found) : [];
  const answer = await answerTo(session, input);
  if (input.event !== "PostToolUse") answer.notices = [...warnings, ...(answer.notices ?? [])];
  if (host !== "pi" && host !== "omp") return outputOf(input, answer);
  // The ledger has the turn by now, so broken settings must not cost the answer.
  const { retros, fault } = settingsOrFault(() => readSettings(session.root));
  if (fault) answer.notices = [...(answer.notices ?? []), fault];
  const state = await session.ledger.state();
  if (state.goal && found !== undefined && isAttached(state, input) && !existsSync(found))
    (await import("../files.ts")).writeGoalFile(session, state);
  const status = statusLine(masked(state));
  return { ...outputOf(input, answer), ...(status && { status }), ...(await nextRetro(session, input, retros)) };
}

async function answerTo(session: Session, input: HookInput): Promise<HookAnswer> {
  if (input.event === "Timer") return mayWake(await session.ledger.state(), input) ? retroIfDue(session, input) : {};
  if (input.event === "PostToolUse" || input.event === "PostToolUseFailure") return onToolCall(session, input);
  if (input.event === "SessionStart") return (await import("./start.ts")).onStart(session, input);
  const state = await session.ledger.state();
  const isPrompt = input.event === "UserPromptSubmit";
  const typed = isPrompt && !input.isSubagent ? commandIn(input.prompt) : undefined;
  if (!typed && (state.id === null || (isPrompt && input.isSubagent) || changesNothing(state, input))) return {};
  // Codex gives this hook three seconds. If that runs out, the next start finds the mark.
  if (input.event === "SessionEnd") markOpen(session, HOST_IS_GONE);
  const turn = await import("./turn.ts");
  switch (input.event) {
    case "Stop":
      return turn.onStop(session, input);
    case "StopFailure":
      return turn.onFailure(session, input);
    case "UserPromptSubmit":
      return (await import("./prompt.ts")).onPrompt(session, input, typed);
    case "Wake":
      return turn.onWake(session);
    case "Interrupt":
      return turn.onInterrupt(session);
    case "SessionEnd":
      return turn.onEnd(session, input);
    default:
      return {};
  }
}

/** Most prompts and stops have nothing to record or tell, and are answered without loading what would. */
function changesNothing(state: SessionState, input: HookInput): boolean {
  const { goal, untold } = state;
  const isTurnOpen = goal && (goal.isTurnCounted || goal.continuations.length > 0 || goal.pausedBy === "error");
  if (isTurnOpen || untold.length > 0 || !isAttached(state, input)) return false;
  if (goal?.state !== "active") return input.event === "Stop" || input.event === "UserPromptSubmit";
  return input.event === "UserPromptSubmit" && !goal.waiting && !wasInterruptedSince(input, goal.updatedAt);
}

/** A retro ends with "carry on", so none wakes an agent that waits, or whose goal was stopped short. */
function mayWake({ goal }: SessionState, { lastMessage, willWake }: HookInput): boolean {
  const isHeld = goal && goal.state !== "achieved" && (goal.state !== "active" || goal.waiting);
  return !isHeld && !willWake && questionIn(lastMessage) === undefined;
}

/** One that fell due since the turn's last tool call is asked for at once. */
async function nextRetro(
  session: Session,
  input: HookInput,
  listed: Schedule[] | undefined,
): Promise<Pick<HookOutput, "wakeAt">> {
  const [now, state] = [Date.parse(session.now()), await session.ledger.state()];
  if (input.event === "Stop" && retroDue(session, state, listed)) return { wakeAt: now };
  const ends = schedulesOf(state, listed).map(({ intervalMs }) => segmentEnd(now, intervalMs, localZone));
  return ends.length > 0 ? { wakeAt: Math.min(...ends) } : {};
}

/** This runs after every tool call, so all that writes to the ledger is loaded only when there is something to write. */
async function onToolCall(session: Session, input: HookInput): Promise<HookAnswer> {
  const state = await session.ledger.state();
  if (input.event === "PostToolUse" && MAKES_A_COMMIT.test(input.command) && existsSync(session.folder.path))
    await (await import("../intent/commits.ts")).claimHead(session);
  const hasDrifted =
    !input.isSubagent && VERDICT.test(input.command) && state.untold.some(({ kind }) => kind === "retro.answered");
  const notices = hasDrifted ? await (await import("./turn.ts")).tellDrift(session) : [];
  if (!input.isSubagent && state.goal?.checks.length && SETS_CHECKS.test(input.command))
    notices.push(...(await (await import("./turn.ts")).askForApproval(session)));
  // An active goal's calls are noted even if the settings are broken, or the agent would seem to be only talking.
  if (!isWatched(state, []) && !isWatched(state, readSettings(session.root).retros)) return { notices };
  if (!isAttached(state, input)) await (await import("./turn.ts")).attach(session, input);
  const rest = input.isSubagent ? undefined : await restOfContinuation(session, state, input);
  noteCall(session, input.tool, input.intent);
  if (input.isInterrupt) return (await import("./turn.ts")).onInterrupt(session);
  // A subagent has a task of its own, and the agent that has the goal would never see the retro.
  const answer = input.isSubagent ? {} : await retroIfDue(session, input);
  return { context: answer.context ?? rest, notices: [...notices, ...(answer.notices ?? [])] };
}

/** What a one-line continuation left out, at the first tool call after it. Hosts don't show the person this. */
async function restOfContinuation(
  session: Session,
  { goal }: SessionState,
  input: HookInput,
): Promise<string | undefined> {
  const isFirstCall = goal?.state === "active" && goal.continuations.at(-1)?.callsOffset === callsOffset(session);
  if (!isFirstCall || !isBrief(input, goal)) return undefined;
  return (await import("@mission-ledger/session/goal-text")).continuationText(goal, hasJudge());
}

async function retroIfDue(session: Session, input: HookInput): Promise<HookAnswer> {
  const { retros, warnings } = readSettings(session.root);
  if (!retroDue(session, await session.ledger.state(), retros) || isPlanning(input)) return {};
  const { LONGEST_INJECTION } = await import("@mission-ledger/session/goal-text");
  const delivery = await (await import("../retro.ts")).fireRetro(session, retros, LONGEST_INJECTION);
  return { context: delivery?.retro.text, notices: delivery ? [...warnings, ...delivery.warnings] : [] };
}
