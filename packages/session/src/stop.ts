import type { Writer } from "@mission-ledger/core/event";
import { updated } from "@mission-ledger/core/updated";
import { applySessionEvent } from "./apply.ts";
import type { Doubt } from "./doubt.ts";
import type { DataOf, OwnEvent } from "./events.ts";
import { event, type FailingCheck, failureText, type Judgement, note } from "./gates.ts";
import { outOfTurns, waitingText } from "./notices.ts";
import { hasEnded, IDLE_CONTINUATIONS, type SessionState, type StandingGoal, type Waiting } from "./state.ts";

// Decides whether an agent that ends its turn is sent back to the goal. An agent that waits for an answer or a job is
// let stop, at no cost. Otherwise the turn is counted, and the checks or the judge give their verdict. The agent goes
// on unless that verdict is final, the turns or the time have run out, the person has typed a command, the judge keeps
// failing, the agent will be woken later, or the last few continuations had nothing to show.

const JUDGE_FAILURES = 3;
const MINUTE_MS = 60_000;
const PASS_AGAIN = "The checks pass again.";
/** The kinds of notice that tell of a goal's end. */
const ENDINGS = ["done", "blocked", "session.closed"];

/** What is known of whether the goal is met. `none`: nothing was run. */
export type Evidence =
  | { from: "none" }
  | { from: "checks"; failing: FailingCheck | undefined }
  | { from: "command"; verdict: Judgement["verdict"] | "failed"; reason: string };

export interface StopFacts {
  evidence: Evidence;
  doubt?: Doubt | undefined;
  /** The size of the session's file of tool calls, which grows with each. */
  callsOffset: number;
  changedFiles: boolean;
  /** Stands for the content of the project's files. */
  tree: string | undefined;
  /** The agent has asked the host for its next turn later. */
  willWake: boolean;
  waiting?: Waiting | undefined;
  /** What the person has typed meanwhile, which the host holds back until the agent is let stop. */
  queued?: "pause" | "command" | undefined;
}

export interface TurnEnding {
  events: OwnEvent[];
  continues: boolean;
  /** For the person. Each is told once. */
  notices: string[];
  /** The notices tell of the goal's end. */
  tellsEnd: boolean;
}

/** The goal that this stop decides about. One that `tick` ran out in this very turn can still turn out achieved. */
export function goalAtStake({ goal }: SessionState): StandingGoal | undefined {
  const ranOutNow = goal?.state === "budget_exhausted" && goal.isTurnCounted;
  return goal && (goal.state === "active" || ranOutNow) ? goal : undefined;
}

/** The stop hook's whole decision. Without `facts` the agent is let stop, and the goal is left as it is. */
export function endTurn(state: SessionState, write: Writer, facts: StopFacts | undefined, now: string): TurnEnding {
  const goal = goalAtStake(state);
  const waiting = goal && facts && waitOf(goal, facts, now);
  const { events, continues } =
    goal && facts && !waiting ? judgeStop(goal, write, facts, now) : { events: [], continues: false };
  const after = updated(state, (draft) => {
    for (const decided of events) applySessionEvent(draft, decided);
  });
  const notices = [...toTell(after), ...(waiting ? [waitingText(waiting)] : [])];
  const tellsEnd = hasEnded(after) && (goal !== undefined || after.untold.some(({ kind }) => ENDINGS.includes(kind)));
  if (continues && facts) {
    const { callsOffset, tree, changedFiles } = facts;
    events.push(event(write, "turn.continued", { callsOffset, tree, changedFiles }));
  } else if (notices.length > 0 || after.goal?.isTurnCounted || after.goal?.continuations.length || goal?.waiting) {
    events.push(event(write, "turn.ended", { waiting }));
  }
  return { events, continues, notices, tellsEnd };
}

/** A wait costs no turn. A goal that is met doesn't wait, or a server left running would keep it open for good. */
function waitOf(goal: StandingGoal, facts: StopFacts, now: string): Waiting | undefined {
  const isOver = isFinal(judgementOf(goal, facts)) || isPastDeadline(goal, now) || goal.state !== "active";
  return isOver || facts.queued === "pause" ? undefined : facts.waiting;
}

/** What happens when the agent tries to end its turn, short of the event that says whether it goes on. */
function judgeStop(
  goal: StandingGoal,
  write: Writer,
  facts: StopFacts,
  now: string,
): Pick<TurnEnding, "events" | "continues"> {
  const events = goal.isTurnCounted ? [] : [event(write, "turn.counted", {})];
  const turnsUsed = goal.turnsUsed + events.length;
  const stop = (...last: OwnEvent[]): ReturnType<typeof judgeStop> => ({
    events: [...events, ...last],
    continues: false,
  });
  const pause = (reason: string): ReturnType<typeof judgeStop> => stop(event(write, "goal.paused", { reason }));
  const judged = judgementOf(goal, facts);
  if (judged) events.push(event(write, "goal.judged", { ...judged, reason: note(judged.reason) }));

  if (isFinal(judged) || turnsUsed >= goal.maxTurns) return stop();
  if (isPastDeadline(goal, now))
    return stop(
      event(write, "goal.expired", { reason: "The goal is not achieved, and its hard deadline has passed." }),
    );
  if (facts.queued === "pause") return pause("");
  if (judged?.verdict === "failed" && goal.judgeFailures + 1 >= JUDGE_FAILURES)
    return pause(note(`The judge failed three times in a row. ${judged.reason}`));
  if (facts.queued || facts.willWake) return stop();
  const idle = idleReason(goal, facts, now);
  return idle ? pause(idle) : { events, continues: true };
}

function judgementOf(goal: StandingGoal, { evidence, doubt }: StopFacts): DataOf<"goal.judged"> | undefined {
  if (evidence.from === "none") return undefined;
  if (evidence.from === "command" && evidence.verdict === "done" && doubt)
    return { verdict: "not-done", by: "command", reason: `The judge says done, but you ${doubt}.` };
  if (evidence.from === "command") return { verdict: evidence.verdict, by: "command", reason: evidence.reason };
  if (evidence.failing) return { verdict: "not-done", by: "checks", reason: failureText(evidence.failing) };
  if (goal.checksDecide && doubt) {
    const reason = `The checks pass, but you ${doubt}. Once done: mission session judge --done true`;
    return { verdict: "not-done", by: "checks", reason };
  }
  if (goal.checksDecide) return { verdict: "done", by: "checks", reason: "Every check passes." };
  const tellsOfFailure = goal.judgedBy === "checks" && goal.lastReason !== PASS_AGAIN;
  return tellsOfFailure ? { verdict: "not-done", by: "checks", reason: PASS_AGAIN } : undefined;
}

function isFinal(judged: DataOf<"goal.judged"> | undefined): boolean {
  return judged?.verdict === "done" || judged?.verdict === "blocked";
}

function isPastDeadline({ deadline }: StandingGoal, now: string): boolean {
  return deadline !== undefined && Date.parse(now) >= Date.parse(deadline);
}

/** Why one more continuation would only burn a turn, if it would. */
function idleReason({ continuations }: StandingGoal, work: StopFacts, now: string): string | undefined {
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

/** What to tell the person at the end of a turn, given the state just before its last event. */
function toTell({ untold, goal }: SessionState): string[] {
  const ranOut = goal?.state === "budget_exhausted" && goal.isTurnCounted && goal.turnsUsed >= goal.maxTurns;
  const notices = untold.map(({ text, times }) => (times > 1 ? `${text} (The last of ${times}.)` : text));
  return ranOut ? [...notices, outOfTurns(goal)] : notices;
}
