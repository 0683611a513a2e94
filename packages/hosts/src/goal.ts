import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { deadlineOf } from "@mission-ledger/session/constraint";
import type { DataOf } from "@mission-ledger/session/events";
import {
  accept,
  clearGoal,
  DEFAULT_MAX_TURNS,
  event,
  type FailingCheck,
  lengthProblem,
  NO_GOAL,
} from "@mission-ledger/session/gates";
import { goalFileText } from "@mission-ledger/session/goal-text";
import { isUnfinished, type SessionState } from "@mission-ledger/session/state";
import { firstFailing } from "./checks.ts";
import { beginWatchingFiles } from "./files.ts";
import { record } from "./record.ts";
import { goalFileBeside, localZone, openSession, readable, type Session } from "./session.ts";

export type Terms = Pick<DataOf<"goal.set">, "text"> & Partial<DataOf<"goal.set">>;

/** Throws a `RefusalError`, and then the goal that was there stands. */
export async function set(session: Session, terms: Terms): Promise<SessionState> {
  const { text, constraint, context, startedAt, maxTurns = DEFAULT_MAX_TURNS, checks = [], scope = [] } = terms;
  const deadline = startedAt === undefined ? deadlineOf(constraint ?? "", session.now(), localZone) : terms.deadline;
  if (deadline === null) {
    const message = `The time in "${constraint}" can't be read. Write it as "hard deadline 18:00", "hard deadline 6pm" or "hard deadline 2027-01-31 18:00".`;
    throw new RefusalError(problem("invalid-constraint", message));
  }
  const data = { text, maxTurns, checks, scope, constraint, context, deadline, startedAt };
  const tooLong = lengthProblem(data);
  if (tooLong) throw new RefusalError(tooLong);
  const { openGoalContract, scoreGoalContract } = await import("./intent/goal-contract.ts");
  await scoreGoalContract(session);
  const state = await record(session, (_, write) => accept(event(write, "goal.set", data)));
  await openGoalContract(session);
  writeGoalFile(session, state);
  beginWatchingFiles(session);
  return state;
}

export async function clear(session: Session, movedTo?: string): Promise<void> {
  // A goal that moves is graded where it ends.
  if (movedTo === undefined) await (await import("./intent/goal-contract.ts")).scoreGoalContract(session);
  const state = await record(session, (before, write) => clearGoal(before, write, movedTo));
  if (state.id !== null) removeGoalFile(session, state);
}

/** Moves another session's goal here. It is set before it is cleared there, so a crash can't lose it. */
export async function adopt(session: Session, from: string): Promise<SessionState> {
  const source = await readable(openSession(session.root, from, session.now));
  const { goal } = await source.ledger.state();
  if (!goal || goal.state === "achieved")
    throw new RefusalError(problem(NO_GOAL.code, `Session ${from} has no unachieved goal.`, "mission session list"));
  if (isUnfinished(await session.ledger.state())) {
    const message = "This session has an unfinished goal of its own, which adopting another would replace.";
    throw new RefusalError(problem("goal-exists", message, "mission session clear"));
  }
  const isAhead = goal.deadline !== undefined && Date.parse(goal.deadline) > Date.parse(session.now());
  const state = await set(session, {
    ...goal,
    deadline: isAhead ? goal.deadline : undefined,
    startedAt: goal.createdAt,
  });
  await clear(source, session.id);
  return state;
}

/** Grades the goal's contract, if the goal has ended. A paused goal has not. A grade for an achievement that was taken back is replaced. */
export async function gradeIfEnded(
  session: Session,
  { goal, closed, contracts }: SessionState,
  lastMessage?: string,
): Promise<void> {
  const hasEnded = goal && (closed !== null || (goal.state !== "active" && goal.state !== "paused"));
  const isTakenBack = goal?.state === "active" && contracts.goal?.outcome?.state === "completed_full";
  if (hasEnded || isTakenBack)
    await (await import("./intent/goal-contract.ts")).scoreGoalContract(session, lastMessage);
}

/** Runs the goal's checks only for a claim that it is done. */
export async function failingIf(
  claimsDone: boolean,
  { root }: Session,
  { goal }: SessionState,
): Promise<FailingCheck | undefined> {
  return claimsDone && goal ? firstFailing(goal.checks, root) : undefined;
}

type Place = Pick<Session, "folder" | "key">;

function ownGoalFile({ folder, key }: Place): string {
  return join(folder.path, `${key}.goal.md`);
}

export function goalFilePath(session: Place, state: SessionState): string {
  return goalFileBeside(session.key, state) ?? ownGoalFile(session);
}

/** Makes the copy say what the ledger says, whatever was typed into it. */
export function writeGoalFile(session: Place, state: SessionState): void {
  const path = goalFilePath(session, state);
  if (path !== ownGoalFile(session) || !state.goal) rmSync(ownGoalFile(session), { force: true });
  if (!state.goal) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${goalFileText(state.goal, localZone)}\n`);
}

/** Or else an extension would adopt the goal again. */
export function removeGoalFile(session: Place, state: SessionState): void {
  for (const path of [goalFilePath(session, state), ownGoalFile(session)]) rmSync(path, { force: true });
}
