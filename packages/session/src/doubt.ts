import { questionIn } from "@mission-ledger/core/question";
import type { SessionState } from "./state.ts";

// A check can pass for a reason that has nothing to do with the goal: it may have failed at first only for a missing
// package. So what the agent itself says against "done" outranks it. A false alarm costs one turn, in which the agent
// can say that it is done.

const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const ASKS = /[?？][*_)]*(?:\s|$)/;
const NOT_DONE = new RegExp(
  [
    String.raw`(?:\bnot|n['’]t)(?: (?:yet|quite|fully|completely|really|actually|all|been)){0,2} (?:done|finished|completed?|implemented|achieved|fixed|met|started|written)\b`,
    String.raw`(?:\b(?:did|could|can) ?not|n['’]t|\b(?:unable|yet) to)(?: yet)? (?:finish|complete|implement|fix|start)\b`,
    String.raw`\b(?:is|are|remains?|still) (?:unfinished|incomplete|unimplemented|to do|to be done)\b`,
    String.raw`\bstill (?:needs?|have to|missing|working on)\b`,
    String.raw`\b(?:partly|partially|half) (?:done|finished|completed?|implemented)\b`,
  ].join("|"),
  "i",
);

/** What the agent did that keeps a passing check, or the judge command, from achieving the goal. */
export type Doubt = "said that it isn't done" | "asked a question";

/** `tree` stands for the files as the agent left them. ON TRACK and DRIFTED speak only of the files as they then were. */
export function doubtOfChecks(
  { goal, retroAnswer }: SessionState,
  message: string,
  tree: string | undefined,
): Doubt | undefined {
  const words = message.replace(CODE, "");
  const isAsReviewed = tree !== undefined && goal?.reviewedTree === tree && retroAnswer?.verdict !== "done";
  if (goal?.saidNotDone || isAsReviewed || NOT_DONE.test(words)) return "said that it isn't done";
  return questionIn(message) || ASKS.test(words) ? "asked a question" : undefined;
}

/** The judge reads the message itself, and the agent is told to leave "done" to it. So only this turn's verdict counts. */
export function doubtOfJudge({ goal }: SessionState, message: string): Doubt | undefined {
  if (goal?.saidNotDone && goal.judgedBy === "agent") return "said that it isn't done";
  return questionIn(message) ? "asked a question" : undefined;
}
