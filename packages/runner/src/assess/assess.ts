import type { ApprovedState } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { isConfirming } from "@mission-ledger/core/fresh";
import { firstNames } from "@mission-ledger/core/limits";
import { RefusalError } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import { beingTuned } from "@mission-ledger/core/tuning";
import type { Measurement, Watch } from "@mission-ledger/engine/workspace";
import { checkPins } from "@mission-ledger/git/pins";
import { fingerprint } from "@mission-ledger/git/working-files";
import { CHECK_LOGS } from "@mission-ledger/measure/check-log";
import { measureCriteria } from "@mission-ledger/measure/criteria";
import type { Measured } from "@mission-ledger/measure/site";
import type { Home } from "@mission-ledger/project/home/home";
import { checkoutOf, headOf } from "@mission-ledger/system/git";
import { nextStep } from "../step/next-step.ts";
import { keepMeasuredFiles } from "../step/outdated.ts";
import { checkOutFrom } from "./check-out.ts";

/** Measures the tip in a private checkout, or where there are none the folder as it is, and records that. */
export async function assess(home: Home, watch: Watch): Promise<LedgerEvent[]> {
  const { root, local, ledger, now } = home;
  const state = await home.approvedState();
  if (await home.usesCheckouts(state.approval.mission))
    return (await import("../night/run.ts")).assessOnce(home, watch);
  const isJudged = state.baseline.criteria.some(({ judge }) => judge !== undefined);
  const agents = isJudged ? (await import("@mission-ledger/agents/command-agents")).commandAgents() : undefined;
  const site = { ...watch, directory: root, logs: local.place(CHECK_LOGS) };
  const final = await isFinal(home, state);
  const context = {
    confirm: isConfirming(state),
    final,
    ledger,
    now,
    memory: local,
    state,
    agents,
    checkOut: checkOutFrom(home, state.approval.mission, watch),
  };
  const measurement = await withEvidence(home, state, () => measureCriteria(state.baseline.criteria, site, context));
  return watch.signal.aborted ? [] : home.execute({ ...measurement, final, sandbox: false });
}

/** Records results from elsewhere. The pins and the fingerprint are still taken here. */
export async function assessSupplied(home: Home, results: Reading[]): Promise<LedgerEvent[]> {
  await home.requirePerson().catchUp();
  const state = await home.approvedState();
  const diverged = await home.branchProblem(state);
  if (diverged) throw new RefusalError(diverged);
  const measurement = (await home.usesCheckouts(state.approval.mission))
    ? { ...(await (await import("@mission-ledger/project/approve/pin-tip")).evidenceOfTip(home.root, state)), results }
    : await withEvidence(home, state, async () => ({ readings: results }));
  return home.execute({ ...measurement, supplied: true, final: await isFinal(home, state) });
}

/** Whether tick asks for the report that ends the tuning. */
async function isFinal(home: Home, state: ApprovedState): Promise<boolean | undefined> {
  const step = beingTuned(state).length > 0 ? (await nextStep(home, { peek: true })).step : undefined;
  return step?.action === "ASSESS" ? step.command.final : undefined;
}

/** Notes what the results are results of: the files before the checks ran, and their pins both before and after. */
async function withEvidence(
  { root, local }: Home,
  { baseline, seen }: ApprovedState,
  read: () => Promise<Measured>,
): Promise<Measurement> {
  const files = await fingerprint(root, baseline);
  const commit = (await checkoutOf(root)) && (await headOf(root));
  const { changed, unpinned } = checkPins(root, baseline);
  const { readings: results, usage } = await read();
  const changedPins = firstNames([...new Set([...changed, ...checkPins(root, baseline).changed])]);
  if (files) keepMeasuredFiles(local, files);
  const added = unpinned.length > 0 ? firstNames(unpinned) : undefined;
  return {
    type: "assess",
    baseline: baseline.id,
    seen,
    results,
    changedPins,
    unpinned: added,
    tree: files?.tree,
    commit,
    usage,
  };
}
