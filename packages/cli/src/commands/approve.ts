import { oneLine } from "@mission-ledger/core/plain";
import { appended } from "../appended.ts";
import type { Call } from "../call.ts";
import { folderOf } from "../open.ts";
import { warn } from "../output.ts";
import { personOf } from "../person.ts";
import type { Answer } from "../spec.ts";

export async function approve(call: Call, type: "approve" | "newBaseline"): Promise<Answer> {
  const by = await personOf(call);
  const { events, changes, warnings } = await folderOf(call).approve({
    newBaseline: type === "newBaseline",
    by,
    reason: call.text("reason"),
    resetBudget: call.flag("reset-budget") || undefined,
  });
  warnings.forEach(warn);
  const shown =
    changes.length > 0 ? ["Changed since the last approval:", ...changes.map((change) => `  ${oneLine(change)}`)] : [];
  return {
    json: { events, changes, warnings },
    text: [...shown, appended(events).text].join("\n"),
  };
}
