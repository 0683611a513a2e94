import { endTurn, type TurnEnding } from "@mission-ledger/session/end-turn";
import { accept, event, pauseGoal } from "@mission-ledger/session/gates";
import { continuationText } from "@mission-ledger/session/goal-text";
import type { SessionState, StandingGoal } from "@mission-ledger/session/state";
import { type Evidence, goalAtStake, type StopFacts } from "@mission-ledger/session/stop";
import { callsOffset } from "../calls.ts";
import { firstFailing } from "../checks.ts";
import { treeOf } from "../files.ts";
import { gradeIfEnded } from "../goal.ts";
import { askJudge } from "../judge.ts";
import { keepMessage } from "../last-message.ts";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { hasJudge, userSettings } from "../settings.ts";
import { attach } from "./attach.ts";
import type { HookAnswer, HookInput } from "./input.ts";
import { wasInterruptedSince } from "./interrupt.ts";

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
  await (await import("../intent/automatic.ts")).scoreGoalContract(session);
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
