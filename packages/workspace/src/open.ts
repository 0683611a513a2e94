import type { RunContext, Workspace } from "@mission-ledger/engine/workspace";
import { bringLedgerHome } from "./checkouts/ledger.ts";
import { privateCheckouts } from "./checkouts/workspace.ts";
import { requireRecentGit } from "./git-version.ts";
import type { Home } from "./home.ts";
import { InPlace } from "./in-place/workspace.ts";

/** The workspace that a mission's folder calls for. `isOneSprint` is for `sprint exec`. */
export async function openWorkspace(home: Home, context: RunContext, isOneSprint = false): Promise<Workspace> {
  await requireRecentGit(home.root);
  const read = await context.ledger.read();
  if ("value" in read) {
    if (await home.usesCheckouts(read.value.approval?.mission)) return privateCheckouts(home, context);
    await bringLedgerHome(home);
  }
  return new InPlace(home, context, isOneSprint);
}
