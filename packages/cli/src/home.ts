import { enclosingSessions } from "@mission-ledger/hosts/environment";
import { Home } from "@mission-ledger/workspace/home";
import type { Call } from "./call.ts";

export function homeOf({ cwd, now }: Call): Home {
  return new Home({
    cwd,
    now,
    isAgent: process.env.MISSION_AGENT !== undefined,
    idSeed: process.env.MISSION_ID_SEED,
    via: enclosingSessions()[0],
  });
}
