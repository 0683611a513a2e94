import type { ApprovedState } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { CommandOf, Reading } from "@mission-ledger/core/schema/commands";
import type { Watch } from "@mission-ledger/engine/workspace";
import { checkoutOf, headOf } from "@mission-ledger/system/git";
import { fingerprint } from "../fingerprint.ts";
import type { Home } from "../home.ts";
import { keepMeasuredFiles } from "../outdated.ts";
import { checkPins } from "../pins.ts";
import { logFolder } from "./check-log.ts";
import { measureCriteria } from "./criteria.ts";
import { checkOutFrom } from "./history.ts";
import type { MeasureContext, Measured } from "./site.ts";

/** Enough to name the trouble, and few enough to fit a ledger line. */
const MOST_PATHS_RECORDED = 200;

export type Measurement = CommandOf<"assess"> & { results: Reading[]; seen: number };

export interface Measuring extends Watch, Pick<MeasureContext, "agents"> {
  mark?: string | undefined;
}

/** Runs every check, and gives the command that would record them. Undefined if it was interrupted. */
export async function measure(
  home: Home,
  state: ApprovedState,
  { signal, tell, mark, agents }: Measuring,
): Promise<Measurement | undefined> {
  const site = { directory: home.root, logs: logFolder(home, "checks"), signal, tell, mark };
  const checkOut = checkOutFrom(home, state.approval.mission, site);
  const history = { home, memory: home.local, state, agents, checkOut };
  const measurement = await withEvidence(home, state, () => measureCriteria(state.baseline.criteria, site, history));
  return signal.aborted ? undefined : measurement;
}

export async function assess(home: Home, measuring: Measuring): Promise<LedgerEvent[]> {
  const state = await home.approvedState();
  const isJudged = state.baseline.criteria.some(({ judge }) => judge !== undefined);
  const agents = isJudged ? (await import("@mission-ledger/agents/command-agents")).commandAgents() : undefined;
  const measurement = await measure(home, state, { ...measuring, agents });
  return measurement ? home.execute(measurement) : [];
}

/** Records results from elsewhere. The pins and the fingerprint are still taken here. */
export async function assessSupplied(home: Home, results: Reading[]): Promise<LedgerEvent[]> {
  const state = await home.approvedState();
  const measurement = (await home.usesCheckouts(state.approval.mission))
    ? { ...(await (await import("../checkouts/tip.ts")).evidenceOfTip(home.root, state)), results }
    : await withEvidence(home, state, async () => ({ readings: results }));
  return home.execute({ ...measurement, supplied: true });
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
  const changedPins = [...new Set([...changed, ...checkPins(root, baseline).changed])].slice(0, MOST_PATHS_RECORDED);
  if (files) keepMeasuredFiles(local, files);
  const added = unpinned.length > 0 ? unpinned.slice(0, MOST_PATHS_RECORDED) : undefined;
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
