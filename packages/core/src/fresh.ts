import { disputedPins } from "./moved-pins.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState, Report } from "./state.ts";
import { listed } from "./words.ts";

export const ASSESS = "mission assess";
export const EVALUATE = "mission evaluate";

/** Counting, unlike timestamps or fold order, notices work that a merge slipped in before the report. */
export function freshReport(state: MissionState): Report | undefined {
  const { report } = state;
  return report && report.baseline === state.baseline?.id && state.seen === report.seen + 1 ? report : undefined;
}

export function isVoid(report: Pick<Report, "changedPins">): boolean {
  return report.changedPins.length > 0;
}

/** Whether the next report would confirm one in which everything passed. It must then be measured from nothing. */
export function isConfirming(state: MissionState): boolean {
  const report = freshReport(state);
  return report !== undefined && !isVoid(report) && report.results.every(({ passed }) => passed);
}

export function staleProblem(state: MissionState): Problem | undefined {
  return freshReport(state) ? undefined : whyStale(state);
}

/** For a state that has no fresh report. */
export function whyStale(state: MissionState): Problem {
  if (!state.report) return problem("state-stale", "Nothing has been measured yet.", ASSESS);
  const since = state.report.baseline === state.baseline?.id ? "Work was recorded" : "The baseline has changed";
  return problem("state-stale", `${since} since the newest measurement began.`, ASSESS);
}

export function pinsProblem(changedPins: readonly string[]): Problem | undefined {
  if (changedPins.length === 0) return undefined;
  return problem(
    "pins-changed",
    `Protected files differ from the baseline: ${listed(changedPins)}. Put them back, or accept them as they are.`,
    "mission baseline new",
  );
}

export function voidProblem(state: MissionState): Problem | undefined {
  return pinsProblem(changedPinsOf(state));
}

/** Those that the newest report found changed, and those that a merge has moved in two ways. */
export function changedPinsOf({ report, baseline }: MissionState): string[] {
  const paths = (report?.changedPins ?? []).concat(disputedPins(baseline));
  return paths.length > 1 ? [...new Set(paths)] : paths;
}
