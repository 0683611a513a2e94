import { RefusalError } from "@mission-ledger/core/problem";
import { accept, event, pauseGoal } from "@mission-ledger/session/gates";
import { continuationText, readGoalFile } from "@mission-ledger/session/goal-text";
import type { SessionState, StandingGoal } from "@mission-ledger/session/state";
import { type Evidence, endTurn, goalAtStake, type StopFacts, type TurnEnding } from "@mission-ledger/session/stop";
import { readText } from "@mission-ledger/system/files";
import { callsOffset } from "../calls.ts";
import { askJudge, firstFailing } from "../checks.ts";
import { beginWatchingFiles, treeOf } from "../files.ts";
import { gradeIfEnded, set, writeGoalFile } from "../goal.ts";
import { keepMessage } from "../intent/goal-contract.ts";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { hasJudge, LARGEST_FILE_BYTES, userSettings } from "../settings.ts";
import { type HookAnswer, type HookInput, isAttached } from "./input.ts";
import { wasInterruptedSince } from "./transcript.ts";

export async function onStop(session: Session, input: HookInput): Promise<HookAnswer> {
  await attach(session, input);
  if (goalAtStake(await session.ledger.state())) keepMessage(session, input.lastMessage);
  const answer = await settle(session, async (state) => {
    const goal = goalAtStake(state);
    return goal && observe(session, goal, input);
  });
  await gradeIfEnded(session, await session.ledger.state(), input.lastMessage);
  return answer;
}

/** A turn that was cut off never reached the stop hook, so it is ended when the next one begins. */
export async function onPrompt(session: Session, { host, transcript }: HookInput): Promise<HookAnswer> {
  const { goal } = await session.ledger.state();
  const mayHaveBeen = host === "claude" && transcript !== null && goal?.state === "active";
  return mayHaveBeen && wasInterruptedSince(transcript, goal.updatedAt) ? onInterrupt(session) : settle(session);
}

export async function onInterrupt(session: Session): Promise<HookAnswer> {
  await record(session, (state, write) =>
    state.goal ? pauseGoal(state, write, "You interrupted the agent.") : accept(),
  );
  return settle(session);
}

/** The wait that the agent asked an extension for is over. Its turn was counted when it stopped. */
export async function onWake({ ledger }: Session): Promise<HookAnswer> {
  const { goal } = await ledger.state();
  return goal?.state === "active" ? { context: continuationText(goal, hasJudge()) } : {};
}

export async function onEnd(session: Session): Promise<HookAnswer> {
  await record(session, (state, write) => (state.hasLeft ? accept() : accept(event(write, "session.left", {}))));
  await (await import("../intent/goal-contract.ts")).scoreGoalContract(session);
  return {};
}

/** The agent is held only once the ledger has the turn, so a ledger that can't be written can't loop. */
async function settle(
  session: Session,
  factsOf?: (state: SessionState) => Promise<StopFacts | undefined>,
): Promise<HookAnswer> {
  let ending: TurnEnding = { events: [], continues: false, notices: [] };
  const { goal } = await record(session, async (state, write, now) => {
    ending = endTurn(state, write, await factsOf?.(state), now);
    return accept(...ending.events);
  });
  return {
    continuation: ending.continues && goal ? continuationText(goal, hasJudge()) : undefined,
    notices: ending.notices,
  };
}

async function observe(session: Session, goal: StandingGoal, input: HookInput): Promise<StopFacts> {
  const before = treeOf(session.root);
  const evidence = await evidenceOf(session, goal, input);
  return {
    evidence,
    callsOffset: callsOffset(session),
    changedFiles: before === undefined || before !== goal.continuations.at(-1)?.tree,
    // What the checks write is not the agent's work.
    tree: evidence.from === "none" ? before : treeOf(session.root),
    willWake: input.willWake,
  };
}

async function evidenceOf(
  { root }: Session,
  { checks, text }: StandingGoal,
  { lastMessage }: HookInput,
): Promise<Evidence> {
  if (checks.length > 0) return { from: "checks", failing: await firstFailing(checks, root) };
  const { judge } = userSettings();
  return judge === undefined ? { from: "none" } : askJudge(judge, root, text, lastMessage);
}

export async function attach(session: Session, input: HookInput): Promise<void> {
  const did = { open: false, attach: false };
  const state = await record(session, (before, write) => {
    did.open = before.id === null;
    did.attach = !isAttached(before, input);
    const data = { host: input.host, transcript: input.transcript ?? undefined };
    return did.attach ? accept(event(write, "session.attached", data)) : accept();
  });
  if (did.open) beginWatchingFiles(session);
  if (did.attach) writeGoalFile(session, state);
}

/** Returns why the file was left alone, if it was. */
export async function adoptGoalFile(session: Session, input: HookInput, path: string): Promise<string[]> {
  const read = readText(path, LARGEST_FILE_BYTES) ?? { text: "" };
  if ("error" in read) return [`${path} ${read.error}.`];
  const terms = readGoalFile(read.text);
  if (!terms) return [];
  try {
    await set(session, terms);
  } catch (error) {
    if (error instanceof RefusalError) return [`The goal in ${path} was not adopted. ${error.message}`];
    throw error;
  }
  await attach(session, input);
  return [];
}
