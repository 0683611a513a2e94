import type { Writer } from "@mission-ledger/core/event";
import { type Decision, present } from "@mission-ledger/core/gates/gate";
import { MAX_NOTE_LENGTH } from "@mission-ledger/core/limits";
import { type Problem, problem, refuse } from "@mission-ledger/core/problem";
import { cut } from "@mission-ledger/core/words";
import type { DataOf, OwnEvent, OwnEventType } from "./events.ts";
import { quoted } from "./notices.ts";
import type { SessionState } from "./state.ts";

export const DEFAULT_MAX_TURNS = 20;
const MAX_GOAL_LENGTH = 6000;
/** Hosts cut a hook's text at 10,000 UTF-16 units, and the goal must fit with its prompt. */
const MAX_TERMS_LENGTH = 8000;

export const NO_GOAL = problem("no-goal", "This session has no goal.", 'mission session set --text "…"');

export type Decided = Decision<OwnEvent>;

/** The first of a goal's checks that did not pass. */
export interface FailingCheck {
  command: string;
  /** Such as `exit 1`. */
  ending: string;
  lastLines: string;
  timedOut?: boolean;
}

export function event<Type extends OwnEventType>(write: Writer, type: Type, data: DataOf<Type>): OwnEvent {
  return write({ role: "session" }, type, present(data)) as OwnEvent;
}

export function accept(...events: OwnEvent[]): Decided {
  return { ok: true, events };
}

export function note(text: string): string {
  return cut(text, MAX_NOTE_LENGTH);
}

export function failureText({ command, ending, lastLines }: FailingCheck): string {
  return `The check ${quoted(command)} fails (${ending}).${lastLines && `\n${lastLines}`}`;
}

function checkFailing(failing: FailingCheck): Problem {
  return problem("check-failing", `The goal can't be called done. ${failureText(failing)}`);
}

function closedAlready({ outcome }: DataOf<"session.closed">): Problem {
  return problem("session-closed", `This session was closed already, as ${outcome}.`);
}

export function lengthProblem(terms: DataOf<"goal.set">): Problem | undefined {
  const { text, constraint = "", context = "", checks, scope } = terms;
  const tooLong = (what: string, length: number, limit: number): Problem[] => {
    const message = `${what} ${length} characters, and the limit is ${limit}. Put the details in a file, and name it in the goal.`;
    return length > limit ? [problem("goal-too-long", message)] : [];
  };
  const whole = text + constraint + context + [...checks, ...scope].join("\n- ");
  return [
    ...tooLong("The goal has", [...text].length, MAX_GOAL_LENGTH),
    ...tooLong("The goal, its constraint, context, scope and checks have", whole.length, MAX_TERMS_LENGTH),
  ][0];
}

export function clearGoal({ goal }: SessionState, write: Writer, movedTo?: string): Decided {
  return goal ? accept(event(write, "goal.cleared", { movedTo })) : accept();
}

export function countTurn({ goal }: SessionState, write: Writer): Decided {
  if (!goal) return refuse(NO_GOAL);
  return goal.state === "active" ? accept(event(write, "turn.counted", {})) : accept();
}

/** A pause that is asked for outranks one that an interrupt or an error made, which a prompt could undo. */
export function pauseGoal({ goal }: SessionState, write: Writer, why: DataOf<"goal.paused"> = { reason: "" }): Decided {
  if (!goal) return refuse(NO_GOAL);
  const isNews = goal.state === "active" || (goal.state === "paused" && goal.pausedBy && !why.cause);
  return isNews ? accept(event(write, "goal.paused", why)) : accept();
}

/** With its turns kept. It undoes no pause that was asked for, since a scheduled wake-up sends the same words. */
export function continueGoal({ goal }: SessionState, write: Writer): Decided {
  if (!goal) return refuse(NO_GOAL);
  const isHeld = goal.state === "paused" ? goal.pausedBy : goal.state === "active" && goal.waiting?.for === "job";
  return isHeld ? accept(event(write, "goal.continued", {})) : accept();
}

export function resumeGoal({ goal }: SessionState, write: Writer): Decided {
  if (!goal) return refuse(NO_GOAL);
  return goal.state === "achieved" ? accept() : accept(event(write, "goal.resumed", {}));
}

export interface Judgement {
  verdict: "done" | "not-done" | "blocked";
  reason: string;
  /** The user's settings name a judge command. */
  hasJudge?: boolean;
}

export function judgeGoal(
  { goal, closed }: SessionState,
  write: Writer,
  { verdict, reason, hasJudge }: Judgement,
  failing: FailingCheck | undefined,
): Decided {
  if (!goal) return refuse(NO_GOAL);
  if (closed) return refuse(closedAlready(closed));
  if (verdict === "done" && failing) return refuse(checkFailing(failing));
  const overJudge = (hasJudge && verdict === "done" && !goal.checksDecide && goal.state !== "achieved") || undefined;
  return accept(event(write, "goal.judged", { verdict, by: "agent", overJudge, reason: note(reason) }));
}

export function answerRetro(
  write: Writer,
  answer: DataOf<"retro.answered">,
  failing: FailingCheck | undefined,
): Decided {
  const { verdict, cause, next, tree } = answer;
  if (verdict === "done" && failing) return refuse(checkFailing(failing));
  return accept(
    event(write, "retro.answered", { verdict, cause: cause && note(cause), next: next && note(next), tree }),
  );
}

export function closeSession(
  state: SessionState,
  write: Writer,
  closing: DataOf<"session.closed">,
  failing: FailingCheck | undefined,
): Decided {
  if (state.id === null) return refuse(NO_GOAL);
  if (state.closed) return refuse(closedAlready(state.closed));
  if (closing.outcome === "achieved" && failing) return refuse(checkFailing(failing));
  return accept(event(write, "session.closed", { outcome: closing.outcome, note: closing.note && note(closing.note) }));
}
