import { withoutStanding } from "../abridged.ts";
import type { ApprovedState } from "../approval.ts";
import { ASSESS, freshReport, isConfirming } from "../fresh.ts";
import { MAX_NOTE_LENGTH } from "../limits.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import { unlessRejected } from "../proposals.ts";
import { resultOf } from "../results.ts";
import type { CommandOf, Reading } from "../schema/commands.ts";
import type { Result } from "../schema/events.ts";
import { beingTuned, isTuningSpent } from "../tuning.ts";
import { cut, listed } from "../words.ts";
import { ASSESSOR, accept, type Decision, type GateContext, present } from "./gate.ts";

export function assess(
  state: ApprovedState,
  command: CommandOf<"assess">,
  { write, agent, now }: GateContext,
): Decision {
  // Recorded, whatever the sprint happened to fix would count as a regression once it is rolled back.
  if (agent && state.approval.mission.rollback && state.sprints.some(({ owner }) => owner !== undefined)) {
    return refuse(
      problem("sprint-owned", "The runner measures this sprint when you exit.", "mission assess --dry-run"),
    );
  }
  const { baseline = state.baseline.id, seen = state.seen, results: readings = [], changedPins = [] } = command;
  if (baseline !== state.baseline.id || seen !== state.seen) {
    return refuse(problem("state-stale", "The mission moved on while this was being measured.", ASSESS));
  }
  const byCriterion = new Map(readings.map((reading) => [reading.criterion, reading]));
  const occasion = { confirm: isConfirming(state) || undefined, final: isFinal(state, command, now) || undefined };
  const settled = state.baseline.criteria.map((criterion) =>
    resultOf(state, criterion, byCriterion.get(criterion.id), occasion),
  );
  const answered = state.baseline.criteria.filter(({ id }) => byCriterion.has(id)).length;
  if (answered < readings.length || !settled.every((result) => result !== undefined))
    return refuse(...readingProblems(state, readings, settled));

  const results = withoutStanding(settled.map((result) => unlessRejected(state, result)));
  const { tree, commit, unpinned, supplied, sandbox } = command;
  const pinsUnchecked = (command.changedPins === undefined && state.baseline.protect.length > 0) || undefined;
  const usage = command.usage && present(command.usage);
  const data = present({
    baseline,
    seen,
    results,
    changedPins,
    unpinned,
    tree,
    commit,
    supplied,
    pinsUnchecked,
    setupFailed: command.setupFailed || undefined,
    hookAccepts: command.hookAccepts || undefined,
    hookRefusal: command.hookRefusal && cut(command.hookRefusal, MAX_NOTE_LENGTH),
    confirm: occasion.confirm,
    final: occasion.final,
    sandbox,
    usage,
  });
  return accept(write(ASSESSOR, "state.assessed", data));
}

/** Tick knows of ends that the ledger doesn't, such as `--until`, and says so in its command. */
function isFinal(state: ApprovedState, { final }: CommandOf<"assess">, now: string): boolean {
  if (beingTuned(state).length === 0 || state.sprints.length > 0 || !freshReport(state)) return false;
  return final === true || isTuningSpent(state, now);
}

function readingProblems(state: ApprovedState, readings: Reading[], settled: (Result | undefined)[]): Problem[] {
  const ids = state.baseline.criteria.map(({ id }) => id);
  const known = new Set(ids);
  const unread = new Set(ids);
  const named = readings.map(({ criterion }) => criterion);
  const findings: [names: string[], what: string][] = [
    [
      ids.filter((_, index) => !settled[index]),
      "Each criterion needs a result with `passed`, or a `value` for its target. None for",
    ],
    [named.filter((id) => !known.has(id)), "These results are for no criterion of the mission"],
    [named.filter((id) => known.has(id) && !unread.delete(id)), "These criteria have more than one result"],
  ];
  return findings
    .filter(([names]) => names.length > 0)
    .map(([names, what]) => problem("invalid-results", `${what}: ${listed(names)}.`));
}
