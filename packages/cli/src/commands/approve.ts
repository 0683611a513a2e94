import { oneLine } from "@mission-ledger/core/plain";
import { approveFile } from "@mission-ledger/workspace/approve";
import { appended } from "../appended.ts";
import type { Call } from "../call.ts";
import { homeOf } from "../home.ts";
import { warn } from "../output.ts";
import { personOf } from "../person.ts";
import type { Answer } from "../spec.ts";

const ABOUT_VERSION_2 =
  "With `version: 2` in mission.yaml, sprints run in private checkouts, only measured commits land, and you can steer a run.";

export async function approve(call: Call, type: "approve" | "newBaseline"): Promise<Answer> {
  const by = await personOf(call);
  const { events, changes, warnings, version } = await approveFile(homeOf(call), {
    type,
    by,
    reason: call.text("reason"),
    resetBudget: call.flag("reset-budget") || undefined,
  });
  warnings.forEach(warn);
  const shown =
    changes.length > 0 ? ["Changed since the last approval:", ...changes.map((change) => `  ${oneLine(change)}`)] : [];
  return {
    json: { events, changes, warnings },
    text: [...shown, appended(events).text, ...(version === 2 ? [] : [ABOUT_VERSION_2])].join("\n"),
  };
}
