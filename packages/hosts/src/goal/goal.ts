import { problem, RefusalError } from "@mission-ledger/core/problem";
import { deadlineOf } from "@mission-ledger/session/constraint";
import type { SessionContract } from "@mission-ledger/session/contracts";
import type { DataOf } from "@mission-ledger/session/events";
import {
  accept,
  clearGoal,
  closeSession,
  DEFAULT_MAX_TURNS,
  event,
  type FailingCheck,
  lengthProblem,
  NO_GOAL,
  resumeGoal,
} from "@mission-ledger/session/gates";
import { hasEnded, isUnfinished, type SessionState } from "@mission-ledger/session/state";
import { approvalRequest, approvedChecks, keepChecks, mayApprove } from "../approval.ts";
import { firstFailing } from "../checks.ts";
import { beginWatchingFiles, removeGoalFile, writeGoalFile } from "../files.ts";
import { openGoalContract, scoreGoalContract } from "../intent/goal-contract.ts";
import { masked } from "../masked.ts";
import { record } from "../record.ts";
import { resolveSession } from "../resolve.ts";
import { localZone, type Session } from "../session.ts";
import { readSettings } from "../settings.ts";
import { archiveUnclosed, forgetPage, writePage } from "./archive.ts";

/** A host ends an agent's command after a minute or two. A check that takes longer than this was not seen to fail. */
const FIRST_LOOK_MS = 30_000;

export type Terms = Pick<DataOf<"goal.set">, "text"> & Partial<DataOf<"goal.set">>;

/** Throws a `RefusalError`, and then the goal that was there stands. */
export async function set(session: Session, terms: Terms): Promise<SessionState> {
  const { text, constraint, context, typed, maxTurns = DEFAULT_MAX_TURNS, checks = [], scope = [] } = terms;
  const deadline = deadlineOf(constraint ?? "", session.now(), localZone);
  if (deadline === null) {
    const message = `The time in "${constraint}" can't be read. Write it as "hard deadline 18:00", "hard deadline 6pm" or "hard deadline 2027-01-31 18:00".`;
    throw new RefusalError(problem("invalid-constraint", message));
  }
  const data = { text, maxTurns, checks, scope, constraint, context, deadline, typed };
  const tooLong = lengthProblem(data);
  if (tooLong) throw new RefusalError(tooLong);
  const mayRun = checks.length > 0 && keepChecks(session, checks, { commands: checks, isApproved: mayApprove() });
  const failing = mayRun ? await firstFailing(checks, session.root, FIRST_LOOK_MS) : undefined;
  const { goal, contracts } = await session.ledger.state();
  // In its first turn the agent may set a typed goal again, to add the checks. That is the same piece of work.
  const isRefined =
    goal?.state === "active" && !goal.lastTurnAt && !typed && (goal.typed || goal.text === masked(text));
  if (!isRefined) await finishGoal(session);
  const state = await begin(
    session,
    data,
    failing !== undefined && !failing.timedOut,
    isRefined ? contracts.goal : null,
  );
  if (!isRefined) await beginWatchingFiles(session);
  return state;
}

async function begin(
  session: Session,
  data: DataOf<"goal.set">,
  checksDecide: boolean,
  earlier: SessionContract | null,
): Promise<SessionState> {
  const isInconclusive = data.checks.length > 0 && !checksDecide;
  const state = await record(session, (_, write) =>
    accept(event(write, "goal.set", data), ...(isInconclusive ? [event(write, "checks.inconclusive", {})] : [])),
  );
  await openGoalContract(session, earlier);
  writeGoalFile(session, state);
  return state;
}

/** Grades and archives a goal that is about to be replaced or cleared. One that nobody worked on gets no page. */
async function finishGoal(session: Session): Promise<void> {
  await scoreGoalContract(session);
  const { goal, contracts } = await session.ledger.state();
  if (goal && contracts.goal?.outcome?.state !== "noop") await archiveUnclosed(session, "superseded");
  forgetPage(session);
}

export async function clear(session: Session, movedTo?: string): Promise<void> {
  // A goal that moves is graded where it ends.
  if (movedTo === undefined) await finishGoal(session);
  const state = await record(session, (before, write) => clearGoal(before, write, movedTo));
  if (state.id !== null) removeGoalFile(session, state);
}

/** Restarts the session's goal, or moves another session's here. `from` may be the start of its id. */
export async function resume(session: Session, from: string | undefined): Promise<SessionState> {
  const { root, now } = session;
  const source = from === undefined ? session : await resolveSession({ cwd: root, id: from, now, use: "changes" });
  return source.id === session.id ? record(session, resumeGoal) : adopt(session, { ...source, host: session.host });
}

/** The work so far moves with the goal. It is set here before it is cleared there, so a crash can't lose it. */
async function adopt(session: Session, source: Session): Promise<SessionState> {
  const before = await source.ledger.state();
  const { goal, contracts } = before;
  if (!goal || goal.state === "achieved") {
    const message = `Session ${source.id} has no unachieved goal.`;
    throw new RefusalError(problem(NO_GOAL.code, message, "mission session list"));
  }
  if (isUnfinished(await session.ledger.state())) {
    const message = "This session has an unfinished goal of its own, which adopting another would replace.";
    throw new RefusalError(problem("goal-exists", message, "mission session clear"));
  }
  const { text, maxTurns, checks, scope, constraint, context, createdAt: startedAt } = goal;
  const deadline = Date.parse(goal.deadline ?? "") > Date.parse(session.now()) ? goal.deadline : undefined;
  const movedFrom = [...(goal.movedFrom ?? []), source.id];
  const approved = await approvedChecks(source, before);
  if (approved) keepChecks(session, checks, { commands: approved, isApproved: true });
  await finishGoal(session);
  const data = { text, maxTurns, checks, scope, constraint, context, deadline, startedAt, movedFrom };
  const state = await begin(session, data, goal.checksDecide, contracts.goal);
  await beginWatchingFiles(session, source);
  await clear(source, session.id);
  return state;
}

/** Grades the goal's contract, if the goal has ended. A grade for an achievement that was taken back is replaced. */
export async function gradeIfEnded(session: Session, state: SessionState, lastMessage?: string): Promise<SessionState> {
  const isTakenBack = state.goal?.state === "active" && state.contracts.goal?.outcome?.state === "completed_full";
  if (hasEnded(state) || isTakenBack) await scoreGoalContract(session, lastMessage);
  return session.ledger.state();
}

/** The page is written first, so that a session which the archive can't take stays open, and again with its grade. */
export async function close(
  session: Session,
  closing: DataOf<"session.closed">,
): Promise<{ state: SessionState; archive: string }> {
  const settings = readSettings(session.root);
  let archive = "";
  const closed = await record(session, async (before, write, now) => {
    const failing = await failingIf(closing.outcome === "achieved", session, before);
    const decision = closeSession(before, write, closing, failing);
    if (decision.ok) archive = await writePage(session, before, { ...closing, at: now }, settings);
    return decision;
  });
  const state = await gradeIfEnded(session, closed);
  if (state.closed) archive = await writePage(session, state, state.closed, settings);
  forgetPage(session);
  return { state, archive };
}

/** Runs the goal's checks only for a claim that it is done. Throws a `RefusalError` if they may not run. */
export async function failingIf(
  claimsDone: boolean,
  session: Session,
  state: SessionState,
): Promise<FailingCheck | undefined> {
  const commands = claimsDone ? await approvedChecks(session, state) : [];
  if (commands) return firstFailing(commands, session.root);
  const message = `${await approvalRequest(session, state)} An agent asks the user to, in a line that starts with QUESTION:`;
  throw new RefusalError(problem("check-unapproved", message));
}
