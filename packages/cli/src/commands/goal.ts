import { activeGoal, goalState } from "@mission-ledger/core/goal";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { RefusalError } from "@mission-ledger/core/problem";
import { resolveReferences } from "@mission-ledger/core/references";
import { retireProblems } from "@mission-ledger/core/retire";
import type { Goal, MissionState } from "@mission-ledger/core/state";
import { counted, shortId } from "@mission-ledger/core/words";
import { nextWork } from "@mission-ledger/core/work";
import { pastFor } from "@mission-ledger/engine/execute";
import type { Call } from "../call.ts";
import { say } from "../output.ts";
import { readSource } from "../read-source.ts";
import { type Answer, EXIT } from "../spec.ts";

async function lookUp(call: Call): Promise<{
  state: MissionState;
  goal: ReturnType<typeof activeGoal>;
  id: string | undefined;
  stands: ReturnType<typeof goalState>;
}> {
  const { ledger } = await readSource(call);
  const state = await ledger.state();
  const named = { goal: call.args[0] };
  const past = await pastFor(ledger, state, named);
  const references = resolveReferences(state, named, past);
  if ("problem" in references) throw new RefusalError(references.problem);
  const id = references.resolved.goal ?? state.goal?.id;
  return { state, goal: activeGoal(state, id, past), id, stands: goalState(state, id, past) };
}

export async function checkGoal(call: Call): Promise<Answer> {
  const { state, goal, id, stands } = await lookUp(call);
  if (!("code" in goal)) return describe(state, goal);
  if (stands === undefined) throw new RefusalError(goal);
  // How a goal ended is an answer. Only one that was given up is a refusal too, so that a script stops working on it.
  if (stands === "met") return { json: { goal: id, state: stands }, text: plain(goal.message) };
  if (!call.json) say(`${goal.message} [${goal.code}]`);
  return { json: { goal: id, state: stands, problems: [goal] }, exit: EXIT.refused };
}

function describe(state: MissionState, goal: Goal): Answer {
  const gaps = goal.gaps.map(({ id, failing, tries, attempts }) => ({ id, failing, tries, attempts }));
  const rows = gaps.map(
    ({ id, failing, tries }) =>
      `  ${oneLine(id)} ${failing ? "fails" : "passes"} after ${counted(tries, "try", "tries")}`,
  );
  const json = { goal: goal.id, state: goal.state, gaps, retireProblems: retireProblems(state) };
  return { json, text: [`Goal ${shortId(goal.id)} is in flight.`, ...rows].join("\n") };
}

export async function nextInGoal(call: Call): Promise<Answer> {
  const { state, goal } = await lookUp(call);
  if ("code" in goal) throw new RefusalError(goal);
  const work = nextWork(state, goal);
  if (!work)
    return { json: { goal: goal.id, next: null }, text: `Goal ${shortId(goal.id)} has no work left.\nmission tick` };
  const text =
    work.kind === "skip"
      ? `Skip ${oneLine(work.gap)}, which passes.\nmission sprint skip`
      : `A sprint on ${oneLine(work.gap)}.\nmission sprint start`;
  return { json: { goal: goal.id, next: work }, text };
}
