import { cut } from "@mission-ledger/core/words";
import type { OwnEvent } from "./events.ts";
import type { SessionState, StandingGoal } from "./state.ts";

const LONGEST_QUOTE = 200;
const HOW_TO_RESUME = "To go on, use /mission resume, or run `mission session resume`.";

/** Call it before the event is applied, while the goal is still as it was. */
export function noteForPerson(state: SessionState, event: OwnEvent): void {
  if (event.type === "turn.ended" || event.type === "turn.continued") state.untold = [];
  const text = noticeOf(state.goal, event);
  if (text === undefined) return;
  const kind = event.type === "goal.judged" ? event.data.verdict : event.type;
  // Every set and clear is kept, so that a flood of changes can't hide the one that dropped the checks.
  const isKept = kind === "goal.set" || kind === "goal.cleared";
  const earlier = isKept ? undefined : state.untold.find((notice) => notice.kind === kind);
  state.untold = [
    ...state.untold.filter((notice) => notice !== earlier),
    { kind, text, times: (earlier?.times ?? 0) + 1 },
  ];
}

function noticeOf(goal: StandingGoal | null, { type, data }: OwnEvent): string | undefined {
  if (type === "goal.set") {
    const replaced = goal && goal.state !== "achieved" ? ` It replaced ${described(goal)}.` : "";
    return `The goal was set: ${described(data)}.${replaced}`;
  }
  if (!goal) return undefined;
  switch (type) {
    case "goal.cleared":
      return data.movedTo === undefined
        ? `The goal was cleared: ${described(goal)}.`
        : `The goal moved to session ${quoted(data.movedTo)}.`;
    case "goal.paused":
      return ["The goal was paused.", data.reason, HOW_TO_RESUME].filter(Boolean).join(" ");
    case "goal.resumed":
      return `The goal was resumed, with ${goal.maxTurns} new turns.`;
    case "goal.expired":
      return `${data.reason} ${HOW_TO_RESUME}`;
    case "goal.judged":
      if (data.verdict === "blocked") return `The goal is blocked: ${quoted(data.reason)}. ${HOW_TO_RESUME}`;
      if (data.overJudge)
        return `The agent declared the goal done itself, without your judge command: ${quoted(data.reason)}.`;
      if (data.verdict === "not-done" && goal.state === "achieved")
        return `The goal is not achieved after all: ${quoted(data.reason)}.`;
      return data.verdict === "done" && data.by !== "agent" ? `The goal is achieved: ${data.reason}` : undefined;
    case "session.closed":
      return goal.state === "active" || (goal.state !== "achieved" && data.outcome === "achieved")
        ? `The goal was closed as ${data.outcome}.`
        : undefined;
    default:
      return undefined;
  }
}

export function outOfTurns({ turnsUsed, maxTurns }: StandingGoal): string {
  return `The goal is not achieved, and its turns are used up (${turnsUsed} of ${maxTurns}). ${HOW_TO_RESUME}`;
}

function described({ text, checks }: Pick<StandingGoal, "text" | "checks">): string {
  return `${quoted(text)}, ${checks.length === 0 ? "with no checks" : `checked by ${checks.map(quoted).join(", ")}`}`;
}

export function quoted(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return `"${cut(line, LONGEST_QUOTE)}${line.length > LONGEST_QUOTE ? "…" : ""}"`;
}
