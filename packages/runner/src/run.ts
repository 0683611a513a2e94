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
import { assess } from "@mission-ledger/workspace/measure/assess";
import { nextStep, type Standing } from "@mission-ledger/workspace/next-step";
import { mayHaveRun, onShift } from "@mission-ledger/workspace/on-shift";
import type { Watch } from "@mission-ledger/workspace/progress";
import { lostEventsProblem } from "@mission-ledger/workspace/repair/lost-events";
import type { Shift } from "@mission-ledger/workspace/shift";
import { execSprint } from "@mission-ledger/workspace/sprint/exec";
import type { Workspace } from "@mission-ledger/workspace/workspace";

/** Blocks that leave no mission to run, or a person's word not to. */
const NOT_RUNNABLE = ["ledger-damaged", "upgrade", "no-mission", "mission-invalid", "unapproved", "stopped"];
/** Refusals that the next tick would only lead back to. */
const FATAL = ["no-agent", "agent-missing"];

/** Follows tick until DONE or BLOCKED, or until it is interrupted, and says where that leaves the mission. */
export async function run(workspace: Workspace, watch: Watch): Promise<Standing> {
  if (!mayHaveRun(workspace)) return firstLook(workspace);
  return onShift(workspace, watch, async (shift) => {
    writeHandouts(workspace.local, NO_HANDOUTS);
    const first = await firstLook(workspace);
    const mission = first.state.approval?.mission;
    if (!mission || (first.step.action === "BLOCKED" && NOT_RUNNABLE.includes(first.step.cause))) return first;

    const checkout = mission.commit ? shift.checkout : undefined;
    const dirty = checkout && dirtyTreeProblem(shift, checkout);
    if (dirty) throw new RefusalError(dirty);
    const warnings = [costWarning(mission), mission.rollback && !checkout && "Outside git nothing can be rolled back."];
    for (const warning of warnings) if (warning) shift.warn(warning);
    if (checkout) commitMissionFile(shift, checkout);
    try {
      if (mayBeOutdated(shift, first)) await attempt(shift, () => assess(workspace, shift));
      return await follow(shift, checkout !== undefined);
    } finally {
      if (checkout) {
        commitLedger(shift, checkout, "the end of a run");
        noteLeftovers(shift, checkout);
        warnOfUncommitted(shift, checkout);
      }
    }
  });
}

async function firstLook(workspace: Workspace): Promise<Standing> {
  const standing = await nextStep(workspace, { peek: true });
  const lost = await lostEventsProblem(workspace);
  return lost ? { ...standing, step: blocked(lost) } : standing;
}

/** Tick looks at the files only before a verdict. A run looks first, so that no sprint is spent on what a person has fixed. */
function mayBeOutdated({ workspace, checkout }: Shift, { state, step }: Standing): boolean {
  const report = freshReport(state);
  if (!report || step.action === "ASSESS" || state.sprints.length > 0) return false;
  return !checkout || report.tree !== fingerprint(workspace.root, state.baseline)?.tree;
}

async function follow(shift: Shift, commits: boolean): Promise<Standing> {
  const { workspace, signal } = shift;
  let waitingFor: string | undefined;
  for (;;) {
    const standing = await nextStep(workspace, { peek: signal.aborted });
    const { step } = standing;
    if (step.action === "DONE" || step.action === "BLOCKED" || signal.aborted) return standing;
    if (step.reason !== waitingFor) shift.tell({ type: "step", ...standing });
    waitingFor = step.action === "WAIT" ? step.reason : undefined;
    if (step.action === "WAIT") await pauseToward(step.until, workspace.now(), signal);
    else await attempt(shift, () => take(shift, step, commits));
  }
}

async function take(shift: Shift, step: Extract<Step, { command: unknown }>, commits: boolean): Promise<LedgerEvent[]> {
  const { workspace } = shift;
  if (step.action === "ASSESS") return assess(workspace, shift);
  if (step.action !== "SPRINT") return workspace.execute(step.command, { agent: false });
  const { measurement } = await execSprint(shift, { start: step.command, commits });
  if (!measurement) return [];
  // Only the sprint's own close came after it, and that changed no file. If anything else did, the gate refuses.
  return workspace.execute({ ...measurement, seen: measurement.seen + 1 });
}

/** A refusal means that someone else moved the mission on. If it keeps coming, tick blocks as `repeated`. */
async function attempt(shift: Shift, work: () => Promise<LedgerEvent[]>): Promise<void> {
  try {
    const events = await work();
    if (events.length > 0) await shift.tell({ type: "appended", events });
  } catch (error) {
    if (!(error instanceof RefusalError) || error.problems.some(({ code }) => FATAL.includes(code))) throw error;
    shift.warn(error.message);
  }
}
