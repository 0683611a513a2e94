import { oneLine, plain } from "@mission-ledger/core/plain";
import { counted, shortId } from "@mission-ledger/core/words";
import * as goals from "@mission-ledger/engine/read-goal";
import type { Call } from "../call.ts";
import { readerFor } from "../open.ts";
import { say } from "../output.ts";
import { type Answer, EXIT } from "../spec.ts";

export async function checkGoal(call: Call): Promise<Answer> {
  const checked = await goals.checkGoal((await readerFor(call)).source, call.args[0]);
  if ("gaps" in checked) {
    const rows = checked.gaps.map(
      ({ id, failing, tries }) =>
        `  ${oneLine(id)} ${failing ? "fails" : "passes"} after ${counted(tries, "try", "tries")}`,
    );
    return { json: checked, text: [`Goal ${shortId(checked.goal ?? "")} is in flight.`, ...rows].join("\n") };
  }
  const { ended, ...json } = checked;
  // How a goal ended is an answer. Only one that was given up is a refusal too, so that a script stops working on it.
  if (json.state === "met") return { json, text: plain(ended.message) };
  if (!call.json) say(`${ended.message} [${ended.code}]`);
  return { json: { ...json, problems: [ended] }, exit: EXIT.refused };
}

export async function nextInGoal(call: Call): Promise<Answer> {
  const json = await goals.nextInGoal((await readerFor(call)).source, call.args[0]);
  const { goal, next } = json;
  if (!next) return { json, text: `Goal ${shortId(goal)} has no work left.\nmission tick` };
  const text =
    next.kind === "skip"
      ? `Skip ${oneLine(next.gap)}, which passes.\nmission sprint skip`
      : `A sprint on ${oneLine(next.gap)}.\nmission sprint start`;
  return { json, text };
}
