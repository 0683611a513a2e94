import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { Watch } from "@mission-ledger/engine/workspace";
import { accessFrom } from "@mission-ledger/git/committed-files";
import { checkPins } from "@mission-ledger/git/pins";
import { DRY_RUN_LOGS } from "@mission-ledger/measure/check-log";
import { hasCommand, measureCriteria } from "@mission-ledger/measure/criteria";
import type { Site } from "@mission-ledger/measure/site";
import type { Home } from "@mission-ledger/project/home/home";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { checkOutFrom } from "./check-out.ts";

export interface MeasuredAgain {
  readings: Reading[];
  changedPins: string[];
}

/** For the audit: measures as the mission's runs do, with nothing that they kept, and asks no judge. */
export async function measureAgain(
  home: Home,
  state: ApprovedState,
  mission: ApprovedMission,
  watch: Watch,
): Promise<MeasuredAgain> {
  const { baseline } = state;
  const changedAtHome = checkPins(home.root, baseline).changed;
  const memory = new LocalFolder(mkdtempSync(join(tmpdir(), "mission-recheck-")));
  const measureIn = async ({
    directory,
    env,
    sandbox,
  }: Pick<Site, "directory" | "env" | "sandbox">): Promise<MeasuredAgain> => {
    // What `setup` did to a checkout is no change.
    const before = checkPins(directory, baseline).changed;
    const site = { ...watch, directory, env, sandbox, logs: home.local.place(DRY_RUN_LOGS) };
    const context = {
      ledger: home.ledger,
      now: home.now,
      memory,
      state,
      repository: accessFrom(home.root),
      checkOut: checkOutFrom(home, mission, watch),
    };
    const { readings } = await measureCriteria(baseline.criteria.filter(hasCommand), site, context);
    const changedByChecks = checkPins(directory, baseline).changed.filter((path) => !before.includes(path));
    return { readings, changedPins: [...new Set([...changedAtHome, ...changedByChecks])] };
  };
  try {
    if (!(await home.usesCheckouts(mission))) return await measureIn({ directory: home.root });
    const { lendCheckout } = await import("@mission-ledger/git/checkouts/cache");
    return await lendCheckout(home.root, { ...watch, mission }, measureIn);
  } finally {
    rmSync(memory.path, { recursive: true });
  }
}
