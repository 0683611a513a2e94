import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RefusalError } from "@mission-ledger/core/problem";
import { Checkout } from "./git/checkout.ts";
import type { Watch } from "./progress.ts";
import { SHARED_FOLDER, Shift } from "./shift.ts";
import { COPIES } from "./sprint/guard-files.ts";
import { readRecord } from "./sprint/record.ts";
import { recover } from "./sprint/recover.ts";
import { spareLeftOut } from "./unignored.ts";
import type { Workspace } from "./workspace.ts";

/** Does some work as the only runner in the checkout, after clearing up behind one that died. */
export async function onShift<Value>(
  workspace: Workspace,
  watch: Watch,
  work: (shift: Shift) => Promise<Value>,
): Promise<Value> {
  const shift = new Shift(workspace, watch);
  let isClean = false;
  try {
    spareLeftOut(shift);
    await recover(shift);
    shift.takeOver();
    const value = await work(shift).catch((error: unknown) => {
      isClean = error instanceof RefusalError && !readRecord(shift.safe);
      throw error;
    });
    isClean = true;
    return value;
  } finally {
    if (isClean) rmSync(join(shift.safe.path, COPIES), { recursive: true, force: true });
    shift.end(isClean);
  }
}

/** A killed run's agent may have removed the mission and its ledger, and then only git's folder knows of them. */
export function mayHaveRun({ root, file }: Workspace): boolean {
  return existsSync(file.path) || existsSync(join(Checkout.of(root)?.gitDir ?? root, SHARED_FOLDER));
}
