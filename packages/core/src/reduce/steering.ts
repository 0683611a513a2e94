import type { EventOf } from "../event.ts";
import { MAX_HINTS } from "../limits.ts";
import { criterionState, type MissionState } from "../state.ts";
import { questionOf } from "../steering.ts";
import { freeStuckGaps, renewTries } from "./nowhere.ts";
import { recorded } from "./recorded.ts";

export function hintGiven(state: MissionState, event: EventOf<"hint.given">): void {
  const { gap } = event.data;
  const question = gap === undefined ? undefined : questionOf(state, gap);
  const hint = { ...recorded(event), ...(question && { answers: question.text }) };
  state.hints = [...state.hints, hint].slice(-MAX_HINTS);
  if (gap === undefined) freeStuckGaps(state);
  else freeGap(state, gap);
}

export function hintsCleared(state: MissionState, { data: { hints, learned = [] } }: EventOf<"hints.cleared">): void {
  state.hints = state.hints.filter(({ id }) => !hints.includes(id));
  if (state.lessons) state.lessons = state.lessons.filter(({ sprint }) => !learned.includes(sprint));
}

/** Ends a gap's question, skip and hold, and renews its tries and the patience. */
export function freeGap(state: MissionState, gapId: string): void {
  const record = criterionState(state, gapId);
  delete record?.question;
  delete record?.skipped;
  delete record?.nowhere;
  for (const retirement of state.retirements) retirement.open = retirement.open.filter((id) => id !== gapId);
  renewTries(state, gapId);
  state.sprintsWithoutProgress = 0;
}

/** A skip is the answer to the gap's question, if it has one. */
export function gapSkipped(state: MissionState, { data: { gap } }: EventOf<"gap.skipped">): void {
  const record = criterionState(state, gap);
  if (!record) return;
  record.skipped = true;
  delete record.question;
}
