import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RefusalError } from "@mission-ledger/core/problem";
import { Checkout } from "./git/checkout.ts";
import type { Home } from "./home.ts";
import type { Watch } from "./progress.ts";
import { RunLease, SHARED_FOLDER } from "./run-lease.ts";
import { COPIES } from "./sprint/guard-files.ts";
import { readRecord } from "./sprint/record.ts";
import { recover } from "./sprint/recover.ts";
import { spareLeftOut } from "./unignored.ts";

/** Does some work as the only runner in the checkout, after clearing up behind one that died. */
export async function onShift<Value>(
  home: Home,
  watch: Watch,
  work: (lease: RunLease) => Promise<Value>,
): Promise<Value> {
  const lease = new RunLease(home, watch);
  let isClean = false;
  try {
    spareLeftOut(lease);
    await recover(lease);
    lease.takeOver();
    const value = await work(lease).catch((error: unknown) => {
      isClean = error instanceof RefusalError && !readRecord(lease.safe);
      throw error;
    });
    isClean = true;
    return value;
  } finally {
    if (isClean) rmSync(join(lease.safe.path, COPIES), { recursive: true, force: true });
    lease.end(isClean);
  }
}

/** A killed run's agent may have removed the mission and its ledger, and then only git's folder knows of them. */
export function mayHaveRun({ root, file }: Home): boolean {
  return existsSync(file.path) || existsSync(join(Checkout.of(root)?.gitDir ?? root, SHARED_FOLDER));
}
