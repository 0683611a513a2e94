import type { Writer } from "@mission-ledger/core/event";
import { applySessionEvent } from "./apply.ts";
import type { OwnEvent } from "./events.ts";
import { event, type FailingCheck, failureText, type Judgement, note } from "./gates.ts";
import { outOfTurns } from "./notices.ts";
import { IDLE_CONTINUATIONS, type SessionState, type StandingGoal } from "./state.ts";

const MINUTE_MS = 60_000;

/** What the agent did in the turn that is ending. */
export interface Work {
  /** The size of the session's file of tool calls, which grows with each. */
  callsOffset: number;
  changedFiles: boolean;
}

/** Why one more continuation would only burn a turn, if it would. */
export function idleReason({ continuations }: StandingGoal, work: Work, now: string): string | undefined {
  const [first, ...later] = continuations;
  const last = later.at(-1);
  if (!first || !last || continuations.length < IDLE_CONTINUATIONS) return undefined;
  if (work.callsOffset === first.callsOffset)
    return "The agent is only talking: three continuations in a row had no tool call.";
  const isQuick = isWithinAMinute(first.at, last.at) && isWithinAMinute(last.at, now);
  return isQuick && ![...later, work].some(({ changedFiles }) => changedFiles)
    ? "The agent seems to be polling: three continuations came within a minute, and no file changed."
    : undefined;
}

function isWithinAMinute(earlier: string, later: string): boolean {
  return Date.parse(later) - Date.parse(earlier) <= MINUTE_MS;
}

const JUDGE_FAILURES = 3;

/** What is known of whether the goal is met. `none`: it has no checks, and the settings name no judge. */
export type Evidence =
  | { from: "none" }
  | { from: "checks"; failing: FailingCheck | undefined }
  | { from: "command"; verdict: Judgement["verdict"] | "failed"; reason: string };

export interface StopFacts extends Work {
  evidence: Evidence;
  /** Stands for the content of the project's files. */
  tree: string | undefined;
  /** The agent has asked the host for its next turn later. */
  willWake: boolean;
}

/** The goal that this stop decides about. One that `tick` ran out in this very turn can still turn out achieved. */
export function goalAtStake({ goal }: SessionState): StandingGoal | undefined {
  const ranOutNow = goal?.state === "budget_exhausted" && goal.isTurnCounted;
  return goal && (goal.state === "active" || ranOutNow) ? goal : undefined;
}

/** What happens when the agent tries to end its turn, short of the event that says whether it goes on. */
export function judgeStop(
  goal: StandingGoal,
  write: Writer,
  facts: StopFacts,
  now: string,
): { events: OwnEvent[]; continues: boolean } {
  const events = goal.isTurnCounted ? [] : [event(write, "turn.counted", {})];
  const turnsUsed = goal.turnsUsed + events.length;
  const stop = (...last: OwnEvent[]): ReturnType<typeof judgeStop> => ({
    events: [...events, ...last],
    continues: false,
  });
  const judged = judgementOf(facts.evidence);
  if (judged) events.push(event(write, "goal.judged", { ...judged, reason: note(judged.reason) }));

  if (judged?.verdict === "done" || judged?.verdict === "blocked") return stop();
  if (turnsUsed >= goal.maxTurns) return stop();
  if (goal.deadline !== undefined && Date.parse(now) >= Date.parse(goal.deadline))
    return stop(
      event(write, "goal.expired", { reason: "The goal is not achieved, and its hard deadline has passed." }),
    );
  if (judged?.verdict === "failed" && goal.judgeFailures + 1 >= JUDGE_FAILURES)
    return stop(
      event(write, "goal.paused", { reason: note(`The judge failed three times in a row. ${judged.reason}`) }),
    );
  if (facts.willWake) return stop();
  const idle = idleReason(goal, facts, now);
  return idle ? stop(event(write, "goal.paused", { reason: idle })) : { events, continues: true };
}

function judgementOf(evidence: Evidence): Extract<OwnEvent, { type: "goal.judged" }>["data"] | undefined {
  if (evidence.from === "none") return undefined;
  if (evidence.from === "command") return { verdict: evidence.verdict, by: "command", reason: evidence.reason };
  return evidence.failing
    ? { verdict: "not-done", by: "checks", reason: failureText(evidence.failing) }
    : { verdict: "done", by: "checks", reason: "Every check passes." };
}

/** What to tell the person at the end of a turn, given the state just before its last event. */
export function toTell({ untold, goal }: SessionState): string[] {
  const ranOut = goal?.state === "budget_exhausted" && goal.isTurnCounted && goal.turnsUsed >= goal.maxTurns;
  const notices = untold.map(({ text, times }) => (times > 1 ? `${text} (The last of ${times}.)` : text));
  return ranOut ? [...notices, outOfTurns(goal)] : notices;
}

export interface TurnEnding {
  events: OwnEvent[];
  continues: boolean;
  /** For the person. Each is told once. */
  notices: string[];
}

/** The stop hook's whole decision. Without `facts` the agent is let stop, and the goal is left as it is. */
export function endTurn(state: SessionState, write: Writer, facts: StopFacts | undefined, now: string): TurnEnding {
  const goal = goalAtStake(state);
  const { events, continues } = goal && facts ? judgeStop(goal, write, facts, now) : { events: [], continues: false };
  const after = structuredClone(state);
  for (const decided of events) applySessionEvent(after, decided);
  const notices = toTell(after);
  if (continues && facts) {
    const { callsOffset, tree, changedFiles } = facts;
    events.push(event(write, "turn.continued", { callsOffset, tree, changedFiles }));
  } else if (notices.length > 0 || after.goal?.isTurnCounted || after.goal?.continuations.length) {
    events.push(event(write, "turn.ended", {}));
  }
  return { events, continues, notices };
}
