import { costWarning } from "@mission-ledger/agents/choose";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { freshReport } from "@mission-ledger/core/fresh";
import { RefusalError } from "@mission-ledger/core/problem";
import { pauseToward } from "@mission-ledger/system/pause";
import { blocked, type Step } from "@mission-ledger/tick/step";
import {
  commitLedger,
  commitMissionFile,
  dirtyTreeProblem,
  noteLeftovers,
  warnOfUncommitted,
} from "@mission-ledger/workspace/commits";
import { fingerprint } from "@mission-ledger/workspace/fingerprint";
import { NO_HANDOUTS, writeHandouts } from "@mission-ledger/workspace/handouts";
import type { Home } from "@mission-ledger/workspace/home";
import { assess } from "@mission-ledger/workspace/measure/assess";
import { nextStep, type Standing } from "@mission-ledger/workspace/next-step";
import { mayHaveRun, onShift } from "@mission-ledger/workspace/on-shift";
import type { Watch } from "@mission-ledger/workspace/progress";
import { lostEventsProblem } from "@mission-ledger/workspace/repair/lost-events";
import type { RunLease } from "@mission-ledger/workspace/run-lease";
import { execSprint } from "@mission-ledger/workspace/sprint/exec";

/** Blocks that leave no mission to run, or a person's word not to. */
const NOT_RUNNABLE = ["ledger-damaged", "upgrade", "no-mission", "mission-invalid", "unapproved", "stopped"];
/** Refusals that the next tick would only lead back to. */
const FATAL = ["no-agent", "agent-missing"];

/** Follows tick until DONE or BLOCKED, or until it is interrupted, and says where that leaves the mission. */
export async function run(home: Home, watch: Watch): Promise<Standing> {
  if (!mayHaveRun(home)) return firstLook(home);
  return onShift(home, watch, async (lease) => {
    writeHandouts(home.local, NO_HANDOUTS);
    const first = await firstLook(home);
    const mission = first.state.approval?.mission;
    if (!mission || (first.step.action === "BLOCKED" && NOT_RUNNABLE.includes(first.step.cause))) return first;

    const checkout = mission.commit ? lease.checkout : undefined;
    const dirty = checkout && dirtyTreeProblem(lease, checkout);
    if (dirty) throw new RefusalError(dirty);
    const warnings = [costWarning(mission), mission.rollback && !checkout && "Outside git nothing can be rolled back."];
    for (const warning of warnings) if (warning) lease.warn(warning);
    if (checkout) commitMissionFile(lease, checkout);
    try {
      if (mayBeOutdated(lease, first)) await attempt(lease, () => assess(home, lease));
      return await follow(lease, checkout !== undefined);
    } finally {
      if (checkout) {
        commitLedger(lease, checkout, "the end of a run");
        noteLeftovers(lease, checkout);
        warnOfUncommitted(lease, checkout);
      }
    }
  });
}

async function firstLook(home: Home): Promise<Standing> {
  const standing = await nextStep(home, { peek: true });
  const lost = await lostEventsProblem(home);
  return lost ? { ...standing, step: blocked(lost) } : standing;
}

/** Tick looks at the files only before a verdict. A run looks first, so that no sprint is spent on what a person has fixed. */
function mayBeOutdated({ home, checkout }: RunLease, { state, step }: Standing): boolean {
  const report = freshReport(state);
  if (!report || step.action === "ASSESS" || state.sprints.length > 0) return false;
  return !checkout || report.tree !== fingerprint(home.root, state.baseline)?.tree;
}

async function follow(lease: RunLease, commits: boolean): Promise<Standing> {
  const { home, signal } = lease;
  let waitingFor: string | undefined;
  for (;;) {
    const standing = await nextStep(home, { peek: signal.aborted });
    const { step } = standing;
    if (step.action === "DONE" || step.action === "BLOCKED" || signal.aborted) return standing;
    if (step.reason !== waitingFor) lease.tell({ type: "step", ...standing });
    waitingFor = step.action === "WAIT" ? step.reason : undefined;
    if (step.action === "WAIT") await pauseToward(step.until, home.now(), signal);
    else await attempt(lease, () => take(lease, step, commits));
  }
}

async function take(
  lease: RunLease,
  step: Extract<Step, { command: unknown }>,
  commits: boolean,
): Promise<LedgerEvent[]> {
  const { home } = lease;
  if (step.action === "ASSESS") return assess(home, lease);
  if (step.action !== "SPRINT") return home.execute(step.command, { agent: false });
  const { measurement } = await execSprint(lease, { start: step.command, commits });
  if (!measurement) return [];
  // Only the sprint's own close came after it, and that changed no file. If anything else did, the gate refuses.
  return home.execute({ ...measurement, seen: measurement.seen + 1 });
}

/** A refusal means that someone else moved the mission on. If it keeps coming, tick blocks as `repeated`. */
async function attempt(lease: RunLease, work: () => Promise<LedgerEvent[]>): Promise<void> {
  try {
    const events = await work();
    if (events.length > 0) await lease.tell({ type: "appended", events });
  } catch (error) {
    if (!(error instanceof RefusalError) || error.problems.some(({ code }) => FATAL.includes(code))) throw error;
    lease.warn(error.message);
  }
}
