import {
  type ApprovedState,
  missionProblem,
  policyOf,
  stoppedProblem,
  unapprovedProblem,
} from "@mission-ledger/core/approval";
import { changedPinsOf, freshReport, voidProblem, whyStale } from "@mission-ledger/core/fresh";
import { isFalselyMet } from "@mission-ledger/core/gaps";
import { problem } from "@mission-ledger/core/problem";
import { proposalsThatAre } from "@mission-ledger/core/proposals";
import { expiredSprint, freeSlots } from "@mission-ledger/core/sprint";
import { goalInFlight, type MissionState, type OpenSprint } from "@mission-ledger/core/state";
import { after, earlier, hasReached } from "@mission-ledger/core/time";
import { counted, shortId } from "@mission-ledger/core/words";
import { environmentStep } from "./environment-rows.ts";
import { goalStep, isEvaluatedFor } from "./goal-rows.ts";
import { assess, evaluate, unlessFilesChanged } from "./measuring.ts";
import { missionStep } from "./mission-rows.ts";
import type { Observed } from "./observed.ts";
import { blocked, blockedIf, type Step, type Wait } from "./step.ts";
import { endingTheTuning } from "./tuning-rows.ts";

// The tick table. Each row is a function that gives a step or nothing, and the first that gives one decides. First
// comes what leaves no mission to run, then a broken environment, then the open sprints, then a stop. After those, a
// stale report is measured and a fresh one is evaluated. The rest is in `goal-rows.ts` if a goal is in flight, and
// otherwise in `mission-rows.ts`.

const MINUTE_MS = 60_000;
/** What may be done beside an open sprint. All else would judge work that isn't in yet. */
const BESIDE_A_SPRINT: readonly Step["action"][] = ["ASSESS", "EVALUATE", "DERIVE_GOAL", "SPRINT", "SKIP"];

/** The next step: the first row of the tick table that matches. Pure, and it asks the same rules as the gates. */
export function tick(state: MissionState, observed: Observed): Step {
  const step =
    blockedIf(observed.damage) ??
    blockedIf(missionProblem(state, observed.mission)) ??
    blockedIf(unapprovedProblem(state)) ??
    blockedIf(observed.branch) ??
    environmentStep(state as ApprovedState, observed) ??
    measureFinishedSprint(state as ApprovedState, observed) ??
    closeExpiredSprint(state, observed) ??
    waitToLand(state, observed) ??
    besideOpenSprints(state as ApprovedState, observed) ??
    blockedIf(stoppedProblem(state)) ??
    measuredStep(state as ApprovedState, observed);
  return unlessRepeated(state, observed, step);
}

function measureFinishedSprint(state: ApprovedState, { unmeasured }: Observed): Step | undefined {
  const sprint = state.sprints.find(({ id, waiting }) => !waiting && unmeasured?.includes(id));
  return (
    sprint &&
    assess(state, `Sprint ${shortId(sprint.id)} was interrupted after its agent had finished, and its work is kept.`)
  );
}

function waitToLand({ sprints }: MissionState, { attended }: Observed): Step | undefined {
  const waiting = sprints.find(({ id, waiting }) => waiting && !attended?.includes(id))?.waiting;
  return waiting && blocked(problem("checkout-busy", waiting.reason, "mission run"), { files: waiting.files });
}

function closeExpiredSprint(state: MissionState, { now, attended }: Observed): Step | undefined {
  const sprint = expiredSprint(state, now, attended);
  if (!sprint) return undefined;
  return {
    action: "CLOSE_SPRINT",
    role: "supervisor",
    reason: `Sprint ${shortId(sprint.id)} expired at ${sprint.expires}.`,
    sprint: sprint.id,
    argv: ["sprint", "close", sprint.id, "--outcome", "aborted"],
    command: { type: "closeSprint", sprint: sprint.id, outcome: "aborted" },
  };
}

function besideOpenSprints(state: ApprovedState, observed: Observed): Step | undefined {
  const [oldest] = state.sprints;
  const isStopped = state.stops.length > 0;
  if (!oldest) return undefined;
  const wait = waitForSprint(state, oldest, observed.now);
  if (isStopped || freeSlots(state) <= 0) return wait;
  const step = measuredStep(state, observed);
  if (step.action === "WAIT") return earlier(wait.until, step.until) === step.until ? step : wait;
  const isConfirmation = step.action === "ASSESS" && step.command.confirm;
  return BESIDE_A_SPRINT.includes(step.action) && !isConfirmation ? step : wait;
}

function waitForSprint(state: MissionState, oldest: OpenSprint, now: string): Wait {
  const open = state.sprints.find(({ expires }) => !hasReached(now, expires));
  const { id } = open ?? oldest;
  // An `until` in the past would make a hot loop. A whole minute keeps the step the same from one tick to the next.
  const until = open?.expires ?? after(now, MINUTE_MS - (Date.parse(now) % MINUTE_MS));
  const reason = `Sprint ${shortId(id)} ${open ? `is open until ${until}` : "is out of time, and its runner is closing it"}.`;
  return { action: "WAIT", role: "supervisor", reason, until, sprint: id };
}

/** Measures and evaluates, and goes on to the goal's rows or the mission's. */
function measuredStep(state: ApprovedState, observed: Observed): Step {
  const [rejected] = proposalsThatAre(state, "rejected");
  if (rejected) return assess(state, `The proposal of sprint ${shortId(rejected.sprint)} is first taken back.`);
  const report = freshReport(state);
  if (!report) return assess(state, whyStale(state).message);
  const voided = unlessFilesChanged(
    state,
    report,
    observed,
    blockedIf(voidProblem(state), { files: changedPinsOf(state) }),
  );
  if (voided) return voided;
  const goal = goalInFlight(state);
  const made = state.eval;
  if (!made || !isEvaluatedFor(goal, report, made) || isFalselyMet(state, made)) return evaluate(state, report);
  const step = goal ? goalStep(state, goal, report, made, observed) : missionStep(state, report, made, observed);
  return endingTheTuning(state, report, observed, step);
}

/** A loop that keeps asking and never acts would otherwise spin all night. */
function unlessRepeated(state: MissionState, { handouts }: Observed, step: Step): Step {
  const repeats = handouts?.repeats ?? 0;
  if (!("command" in step) || repeats < policyOf(state).maxHandouts) return step;
  const message = `${step.action} was handed out ${counted(repeats, "time")} and nothing was recorded. Run \`mission ${step.argv.slice(0, 2).join(" ")}\` yourself to see why.`;
  return blocked(problem("repeated", message, "mission tick --force --by NAME"));
}
