import { oneLine } from "@mission-ledger/core/plain";
import { shortened } from "@mission-ledger/core/words";
import type { DataOf, OwnEvent } from "./events.ts";
import type { SessionState, StandingGoal, Waiting } from "./state.ts";

// What the person is told. The hook puts `/mission` into the spelling of its host.

const LONGEST_QUOTE = 200;
const HOW_TO_RESUME = "To go on, use /mission resume, or run `mission session resume`.";
const HOW_TO_GO_ON = {
  interrupt: "To go on with its turns kept, use /mission continue.",
  error: "It goes on with your next message, or /mission continue.",
};

export const DRIFT = "retro.answered";
export const CHECKS_INCONCLUSIVE =
  "No check was seen to fail when the goal was set, so the checks can refuse done but can't grant it.";

/** Call it before the event is applied, while the goal is still as it was. */
export function noteForPerson(state: SessionState, event: OwnEvent): void {
  const drop = (kind: string): void => {
    state.untold = state.untold.filter((notice) => notice.kind !== kind);
  };
  if (event.type === "turn.ended" || event.type === "turn.continued") state.untold = [];
  if (event.type === "person.told") drop(DRIFT);
  if (event.type === "goal.continued") drop("goal.paused");
  const text = noticeOf(state.goal, event);
  if (text === undefined) return;
  const kind = event.type === "goal.judged" ? event.data.verdict : event.type;
  // Every set and clear is kept, so that a flood of changes can't hide the one that dropped the checks.
  const isKept = kind === "goal.set" || kind === "goal.cleared";
  const earlier = isKept ? undefined : state.untold.find((notice) => notice.kind === kind);
  if (earlier) drop(kind);
  state.untold.push({ kind, text, times: (earlier?.times ?? 0) + 1 });
}

function noticeOf(goal: StandingGoal | null, { type, data }: OwnEvent): string | undefined {
  if (type === "goal.set") {
    const losesNothing = !goal || goal.state === "achieved" || (goal.text === data.text && goal.checks.length === 0);
    return `The goal was set: ${described(data)}.${losesNothing ? "" : ` It replaced ${described(goal)}.`}`;
  }
  if (type === DRIFT) return data.verdict === "drifted" ? `Retro: ${answerText(data)}` : undefined;
  if (!goal) return undefined;
  switch (type) {
    case "checks.inconclusive":
      return CHECKS_INCONCLUSIVE;
    case "goal.cleared":
      return data.movedTo === undefined
        ? `The goal was cleared: ${described(goal)}.`
        : `The goal moved to session ${quoted(data.movedTo)}.`;
    case "goal.paused":
      return ["The goal was paused.", data.reason, howToGoOn(data.cause)].filter(Boolean).join(" ");
    case "goal.continued":
      return `${goal.pausedBy === "error" ? `${goal.lastReason} ` : ""}The goal goes on, with ${goal.turnsUsed} of ${goal.maxTurns} turns used.`;
    case "goal.resumed":
      return `The goal was resumed, with ${goal.maxTurns} new turns.`;
    case "goal.expired":
      return `${data.reason} ${HOW_TO_RESUME}`;
    case "goal.judged":
      return judgementText(goal, data);
    case "session.closed":
      return `The goal was closed as ${data.outcome}.`;
    default:
      return undefined;
  }
}

function judgementText(goal: StandingGoal, judged: DataOf<"goal.judged">): string | undefined {
  const { verdict, by, overJudge, reason } = judged;
  if (verdict === "blocked") return `The goal is blocked: ${quoted(reason)}. ${HOW_TO_RESUME}`;
  if (overJudge) return `The agent declared the goal done itself, without your judge command: ${quoted(reason)}.`;
  if (goal.state === "achieved")
    return verdict === "not-done" ? `The goal is not achieved after all: ${quoted(reason)}.` : undefined;
  if (verdict !== "done") return undefined;
  return by === "agent"
    ? `The agent says that the goal is done: ${quoted(reason)}.`
    : `The goal is achieved: ${reason}`;
}

export function howToGoOn(cause: StandingGoal["pausedBy"]): string {
  return cause ? HOW_TO_GO_ON[cause] : HOW_TO_RESUME;
}

export const VERDICT_NAMES = { "on-track": "ON TRACK", drifted: "DRIFTED", done: "DONE" } as const;

export function answerText({ verdict, cause, next }: DataOf<"retro.answered">): string {
  return `${VERDICT_NAMES[verdict]}${cause ? `: ${quoted(cause)}` : ""}.${next ? ` Next: ${quoted(next)}.` : ""}`;
}

export function waitingText(waiting: Waiting): string {
  return waiting.for === "answer"
    ? `The goal waits for your answer: ${quoted(waiting.detail)}`
    : `The goal waits for ${quoted(waiting.detail)} in the background. If that never ends, use /mission continue.`;
}

export function outOfTurns({ turnsUsed, maxTurns }: StandingGoal): string {
  return `The goal is not achieved, and its turns are used up (${turnsUsed} of ${maxTurns}). ${HOW_TO_RESUME} To make it a mission that runs unattended, use /mission plan.`;
}

function described({ text, checks }: Pick<StandingGoal, "text" | "checks">): string {
  return `${quoted(text)}, ${checks.length === 0 ? "with no checks" : `checked by ${checks.map(quoted).join(", ")}`}`;
}

export function quoted(text: string): string {
  return `"${clipped(text, LONGEST_QUOTE)}"`;
}

export function clipped(text: string, length: number): string {
  return shortened(oneLine(text), length);
}
