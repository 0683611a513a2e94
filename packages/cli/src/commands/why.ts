import { RefusalError } from "@mission-ledger/core/problem";
import { shownOutput } from "@mission-ledger/runner/read/evidence";
import { criteriaStatus } from "@mission-ledger/views/status";
import { why as whyOf, whyStep, whyText } from "@mission-ledger/views/why/why";
import type { Call } from "../call.ts";
import { readHistory } from "../read-history.ts";
import { readLocal, readSource } from "../read-source.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

export async function why(call: Call): Promise<Answer> {
  const source = await readSource(call);
  const history = await readHistory(source);
  const [reference] = call.args;
  const answer =
    reference === undefined
      ? whyStep(history, (await source.next(history.state)).step, await readLocal(source, history.state))
      : whyOf(history, reference.trim());
  if ("code" in answer) throw new RefusalError(answer);
  const criterion = answer.kind === "gap" && criteriaStatus(history.state).find(({ id }) => id === answer.id);
  if (source.home && criterion && criterion.passed === false && !criterion.decidedBy)
    answer.output = shownOutput(source.home, criterion.id);
  return call.json ? { json: answer } : { text: whyText(answer, await stdoutScreen()) };
}
