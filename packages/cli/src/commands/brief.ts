import { problem, RefusalError } from "@mission-ledger/core/problem";
import { briefedGap } from "@mission-ledger/report/brief";
import { briefFor } from "@mission-ledger/runner/sprint/brief";
import type { Call } from "../call.ts";
import type { Answer } from "../spec.ts";
import { workspaceOf } from "../workspace.ts";

export async function brief(call: Call): Promise<Answer> {
  const workspace = workspaceOf(call);
  const state = await workspace.approvedState();
  const gap = briefedGap(state);
  if (gap === undefined)
    throw new RefusalError(problem("no-work", "No sprint is open, and none is next.", "mission tick"));
  const text = briefFor(workspace, state, "last-message");
  return { json: { gap, sprint: state.sprints.at(-1)?.id ?? null, brief: text }, text: text.trimEnd() };
}
