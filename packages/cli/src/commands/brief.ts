import { problem, RefusalError } from "@mission-ledger/core/problem";
import { briefed, brief as briefText } from "@mission-ledger/engine/brief";
import { checkOutput } from "@mission-ledger/runner/read/check-output";
import type { Call } from "../call.ts";
import { readSource } from "../read-source.ts";
import type { Answer } from "../spec.ts";

export async function brief(call: Call): Promise<Answer> {
  const { ledger, home } = await readSource(call);
  const state = await (home ? home.approvedState() : ledger.state());
  const { sprint, gap } = briefed(state, call.args[0]);
  if (gap === undefined)
    throw new RefusalError(problem("no-work", "No sprint is open, and none is next.", "mission tick"));
  const text = briefText(state, {
    now: call.now(),
    sprint: sprint?.id,
    ...(home && { answerIn: "last-message", outputOf: (criterion) => checkOutput(home, criterion) }),
  });
  return { json: { gap, sprint: sprint?.id ?? null, brief: text }, text: text.trimEnd() };
}
