import { liftHint } from "./lift-hint.ts";
import { MAX_NAME_LENGTH } from "./limits.ts";
import { kindOf } from "./method.ts";
import { whatWaits } from "./order.ts";
import { oneLine } from "./plain.ts";
import { type Problem, problem } from "./problem.ts";
import type { EventData } from "./schema/events.ts";
import type { Finding } from "./schema/finding.ts";
import { criterionOf, criterionState, type MissionState } from "./state.ts";
import { cut, listed, shortened } from "./words.ts";

// A sprint goes nowhere if it leaves the files as it found them, or is refused as the one before was. Three in a row on a
// gap move it to the next agent. After the last agent the gap is stuck: it gets no sprint until other code lands or a
// person steps in, since until then a fresh agent would meet just what the last one did.

export const MOST_GOING_NOWHERE = 3;

const REFUSALS = ["tampered", "weakened", "too-large", "commit-refused"];
/** Luck has a part in these, so the same work may fare better next time. */
const UNLUCKY = ["no-gain", "judge-refused"];
const LAST_WORDS_LENGTH = 600;

type Closed = EventData<"sprint.closed">;

/** Whether a close bears on the count at all. Only a mission with files says whether a sprint changed any. */
export function canGoNowhere(state: MissionState, gapId: string, closed: Closed): boolean {
  const { changedFiles, outcome, question, findings = [] } = closed;
  if (changedFiles === undefined || outcome === "aborted" || question) return false;
  if (changedFiles) return true;
  return !findings.some(({ kind }) => UNLUCKY.includes(kind)) && !isJudgedAgain(state, gapId);
}

/** The agent finds the work that landed complete, and the judge may be the one who is wrong. */
function isJudgedAgain(state: MissionState, gapId: string): boolean {
  const isJudged = kindOf(criterionOf(state, gapId)) === "judge";
  return isJudged && state.attempts.some(({ gap, landed }) => gap === gapId && landed);
}

/** What a sprint was refused for, in a form that is equal when the refusal is the same. */
export function refusalsOf({ findings = [] }: Closed): string[] {
  return findings.filter(({ kind }) => REFUSALS.includes(kind)).map((one) => cut(subjectOf(one), MAX_NAME_LENGTH));
}

function subjectOf({ kind, files = [], tests = [], detail = "" }: Finding): string {
  // A hook's words differ in their times from run to run, and its finding lists every file of the commit.
  if (kind === "commit-refused") return `${kind} ${detail.replace(/[\d.]+ ?m?s\b|\d+:\d\d:\d\d/g, "")}`;
  return `${kind} ${[...files, ...tests].sort().join(" ")}`;
}

export function isStuck(state: MissionState, gapId: string): boolean {
  return (criterionState(state, gapId)?.nowhere?.sprints ?? 0) >= MOST_GOING_NOWHERE;
}

export function stuckGaps(state: MissionState): string[] {
  return state.criteria.map(({ id }) => id).filter((id) => isStuck(state, id));
}

/** For gaps that are all waiting. */
export function stuckProblem(state: MissionState, gaps: string[]): Problem | undefined {
  const stuck = gaps.filter((id) => isStuck(state, id) && !criterionState(state, id)?.skipped);
  const [first] = stuck;
  if (first === undefined) return undefined;
  const { note } = criterionState(state, first)?.nowhere ?? {};
  const words = note ? ` The agent's last words on ${first}: ${shortened(oneLine(note), LAST_WORDS_LENGTH)}` : "";
  const message = `${MOST_GOING_NOWHERE} sprints in a row on ${listed(stuck)} changed nothing, or were refused in the same way, and no other agent is left.${whatWaits(state, gaps)} Give a hint, or lift to try again.${words}`;
  return problem("stalled", message, liftHint(undefined));
}
