import { Workspace } from "@mission-ledger/workspace/workspace";
import type { Call } from "./call.ts";

export function workspaceOf({ cwd, now }: Call): Workspace {
  return new Workspace({
    cwd,
    now,
    isAgent: process.env.MISSION_AGENT !== undefined,
    idSeed: process.env.MISSION_ID_SEED,
  });
}
