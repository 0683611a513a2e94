import { isApproved } from "@mission-ledger/core/approval";
import { checkPins } from "@mission-ledger/git/pins";
import type { Home } from "../home/home.ts";
import { evidenceOfTip } from "./pin-tip.ts";

/** The protected files that differ from the baseline's, as after a merge. Only a new baseline accepts them. */
export async function pinsChangedAt(home: Home): Promise<string[]> {
  const state = await home.ledger.state();
  if (!isApproved(state)) return [];
  if (!(await home.usesCheckouts(state.approval.mission))) return checkPins(home.root, state.baseline).changed;
  return (await evidenceOfTip(home.root, state)).changedPins ?? [];
}
