import { RefusalError } from "@mission-ledger/core/problem";
import { waitingProposals } from "@mission-ledger/views/check-changes";
import { criteriaStatus } from "@mission-ledger/views/status";
import { type Why, why, whyStep } from "@mission-ledger/views/why/why";
import { readHistory } from "./read-history.ts";
import { readDiffs, type Source } from "./source.ts";

/** Throws a `RefusalError` if `reference` names nothing, or several things. */
export async function readWhy(source: Source, reference: string | undefined): Promise<Why> {
  const history = await readHistory(source);
  const { state } = history;
  const answer =
    reference === undefined
      ? whyStep(history, (await source.next(state)).step, await source.local(state))
      : why(history, reference.trim());
  if ("code" in answer) throw new RefusalError(answer);
  const criterion = answer.kind === "gap" && criteriaStatus(state).find(({ id }) => id === answer.id);
  const isFailingCommand = criterion && criterion.passed === false && !criterion.decidedBy;
  const output = isFailingCommand ? await source.outputOf?.(criterion.id) : undefined;
  const proposals = waitingProposals(state, await readDiffs(source, state, "waiting")).filter(
    ({ sprint, gap }) => answer.kind === "step" || answer.id === (answer.kind === "gap" ? gap : sprint),
  );
  return JSON.parse(JSON.stringify({ ...answer, output, ...(proposals.length > 0 && { proposals }) }));
}
