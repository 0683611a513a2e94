import { type Problem, problem } from "./problem.ts";
import type { CheckChange, CheckReview } from "./schema/check-change.ts";
import type { Result } from "./schema/events.ts";
import type { MissionState, Proposal } from "./state.ts";
import { counted, listed, shortId } from "./words.ts";

// What becomes of a proposal once it has landed. It waits until a person accepts it, and DONE waits with it. One that
// is rejected is taken back in a commit, before anything more is measured. If that conflicts with later work, its
// criterion fails until a sprint has taken it back.

export function proposalsThatAre(state: MissionState, standing: Proposal["standing"]): Proposal[] {
  return state.proposals?.filter((one) => one.standing === standing) ?? [];
}

export function proposalOf(state: MissionState, sprint: string | undefined): Proposal | undefined {
  return state.proposals?.find((one) => one.sprint === sprint);
}

/** What a person is asked about: the weakenings, and the edits if no judge agreed to them or there is nothing else. */
export function proposedChanges({ weakenings = [], edits = [], verdict }: CheckReview): CheckChange[] {
  return weakenings.length > 0 && verdict?.agrees ? weakenings : [...weakenings, ...edits];
}

/** The files that a rejection takes back. Undefined if they aren't all known, and it takes back the whole commit. */
export function proposedFiles(checks: CheckReview): string[] | undefined {
  const changes = proposedChanges(checks);
  if (changes.some(({ files, more }) => files.length === 0 || more)) return undefined;
  return [...new Set(changes.flatMap(({ files }) => files))];
}

/** For a mission in which everything else passes. `reviews` are the criteria that wait for a person too. */
export function proposalsProblem(state: MissionState, reviews: string[]): Problem | undefined {
  const waiting = proposalsThatAre(state, "waiting").map(({ sprint }) => shortId(sprint));
  if (waiting.length === 0) return undefined;
  const others = reviews.length > 0 ? `, and the work on ${listed(reviews)}` : "";
  const message = `Everything else passes. A person must accept or reject ${counted(waiting.length, "proposal")} to change the checks (${listed(waiting)})${others}.`;
  return problem("needs-review", message, `mission accept ${waiting.length === 1 ? waiting[0] : "--all"}`);
}

/** The rejected proposal that a sprint on this gap must take back. If its own criterion is gone, it falls to the first. */
export function toTakeBack(state: MissionState, gap: string | null): Proposal | undefined {
  const isCriterion = (id: string | null): boolean => state.criteria.some((one) => one.id === id);
  return proposalsThatAre(state, "conflict").find(
    (one) => (isCriterion(one.gap) ? one.gap : state.criteria[0]?.id) === gap,
  );
}

/** A report's line, which can't be a pass while a rejected change is still in the code. */
export function unlessRejected(state: MissionState, result: Result): Result {
  const rejected = toTakeBack(state, result.criterion);
  if (!rejected || !result.passed) return result;
  const { standing: _asked, ...measured } = result;
  const cause = `a person rejected the proposal of sprint ${shortId(rejected.sprint)}, and it is still in the code`;
  return { ...measured, passed: false, cause };
}
