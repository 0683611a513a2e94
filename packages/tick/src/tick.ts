import {
  type ApprovedState,
  missionProblem,
  policyOf,
  stoppedProblem,
  unapprovedProblem,
} from "@mission-ledger/core/approval";
import { freshReport, voidProblem, whyStale } from "@mission-ledger/core/fresh";
import { isFalselyMet } from "@mission-ledger/core/gaps";
import { problem } from "@mission-ledger/core/problem";
import { expiredSprint } from "@mission-ledger/core/sprint";
import { goalInFlight, type MissionState } from "@mission-ledger/core/state";
import { counted, shortId } from "@mission-ledger/core/words";
import { goalStep, isEvaluatedFor } from "./goal-rows.ts";
import { assess, evaluate, unlessFilesChanged } from "./measuring.ts";
import { missionStep } from "./mission-rows.ts";
import type { Observed } from "./observed.ts";
import { blocked, blockedIf, type Step } from "./step.ts";

/** The next step: the first row of the tick table that matches. Pure, and it asks the same rules as the gates. */
export function tick(state: MissionState, observed: Observed): Step {
  const step =
    blockedIf(observed.damage) ??
    blockedIf(missionProblem(state, observed.mission)) ??
    blockedIf(unapprovedProblem(state, observed.mission)) ??
    closeExpiredSprint(state, observed) ??
    waitToLand(state, observed) ??
    blockedIf(stoppedProblem(state)) ??
    waitForSprint(state) ??
    measuredStep(state as ApprovedState, observed);
  return unlessRepeated(state, observed, step);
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

function waitForSprint({ sprints: [open] }: MissionState): Step | undefined {
  if (!open) return undefined;
  const reason = `Sprint ${shortId(open.id)} is open until ${open.expires}.`;
  return { action: "WAIT", role: "supervisor", reason, until: open.expires, sprint: open.id };
}

/** Rows 7 to 9, and on to the goal's rows or the mission's. */
function measuredStep(state: ApprovedState, observed: Observed): Step {
  const report = freshReport(state);
  if (!report) return assess(state, whyStale(state).message);
  const voided = unlessFilesChanged(
    state,
    report,
    observed,
    blockedIf(voidProblem(state), { files: report.changedPins }),
  );
  if (voided) return voided;
  const goal = goalInFlight(state);
  const made = state.eval;
  if (!made || !isEvaluatedFor(goal, report, made) || isFalselyMet(state, made)) return evaluate(state, report);
  return goal ? goalStep(state, goal, made, observed.now) : missionStep(state, report, made, observed);
}

/** A loop that keeps asking and never acts would otherwise spin all night. */
function unlessRepeated(state: MissionState, { handouts }: Observed, step: Step): Step {
  const repeats = handouts?.repeats ?? 0;
  if (!("command" in step) || repeats < policyOf(state).maxHandouts) return step;
  const message = `${step.action} was handed out ${counted(repeats, "time")} and nothing was recorded. Run \`mission ${step.argv.slice(0, 2).join(" ")}\` yourself to see why.`;
  return blocked(problem("repeated", message, "mission tick --force --by NAME"));
}
