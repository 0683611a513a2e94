import { activeGoal, goalState } from "@mission-ledger/core/goal";
import { type Problem, RefusalError } from "@mission-ledger/core/problem";
import { needsPast, resolveReferences } from "@mission-ledger/core/references";
import { retireProblems } from "@mission-ledger/core/retire";
import type { Goal, MissionState } from "@mission-ledger/core/state";
import { nextWork } from "@mission-ledger/core/work";
import { pastOf } from "./execute.ts";
import type { Source } from "./source.ts";

type GoalState = NonNullable<ReturnType<typeof goalState>>;

/** A goal in flight, or how one ended. */
export type CheckedGoal = { goal: string | undefined; state: GoalState } & (
  | { gaps: Pick<Goal["gaps"][number], "id" | "failing" | "tries" | "attempts">[]; retireProblems: Problem[] }
  | { ended: Problem }
);

export async function checkGoal(source: Source, reference: string | undefined): Promise<CheckedGoal> {
  const { state, goal, id, stands } = await lookUp(source, reference);
  if (!("code" in goal)) {
    const gaps = goal.gaps.map(({ id, failing, tries, attempts }) => ({ id, failing, tries, attempts }));
    return { goal: goal.id, state: goal.state, gaps, retireProblems: retireProblems(state) };
  }
  if (stands === undefined) throw new RefusalError(goal);
  return { goal: id, state: stands, ended: goal };
}

export async function nextInGoal(
  source: Source,
  reference: string | undefined,
): Promise<{ goal: string; next: NonNullable<ReturnType<typeof nextWork>> | null }> {
  const { state, goal } = await lookUp(source, reference);
  if ("code" in goal) throw new RefusalError(goal);
  return { goal: goal.id, next: nextWork(state, goal) ?? null };
}

async function lookUp(
  { ledger }: Source,
  reference: string | undefined,
): Promise<{ state: MissionState; goal: Goal | Problem; id: string | undefined; stands: GoalState | undefined }> {
  const state = await ledger.state();
  const named = { goal: reference };
  const past = needsPast(state, named) ? await pastOf(ledger) : undefined;
  const references = resolveReferences(state, named, past);
  if ("problem" in references) throw new RefusalError(references.problem);
  const id = references.resolved.goal ?? state.goal?.id;
  return { state, goal: activeGoal(state, id, past), id, stands: goalState(state, id, past) };
}
