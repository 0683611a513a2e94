import type { RunContext, Workspace } from "@mission-ledger/engine/workspace";
import type { Home } from "./home.ts";
import { InPlace } from "./in-place.ts";

/** The workspace that a mission's folder calls for. `isOneSprint` is for `sprint exec`. */
export async function openWorkspace(home: Home, context: RunContext, isOneSprint = false): Promise<Workspace> {
  return new InPlace(home, context, isOneSprint);
}
