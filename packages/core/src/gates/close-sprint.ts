import { withoutStanding } from "../abridged.ts";
import { unknownProblem } from "../goal.ts";
import { lessonsToKeep } from "../lessons.ts";
import { firstNames, MAX_NAME_LENGTH, MAX_NOTE_LENGTH } from "../limits.ts";
import { kindOf } from "../method.ts";
import { problem, refuse } from "../problem.ts";
import { resultsOf } from "../results.ts";
import { isDecisive, isHarm, outcomeOf } from "../rollback.ts";
import { harmWith, isRuling } from "../ruling.ts";
import { isSame } from "../same.ts";
import type { CommandOf, Reading } from "../schema/commands.ts";
import type { Result } from "../schema/events.ts";
import type { Finding, FindingKind } from "../schema/finding.ts";
import { readInstant } from "../schema/typed-time.ts";
import type { MissionState } from "../state.ts";
import { cut, listed, shortId } from "../words.ts";
import { accept, type Decision, type GateContext, present, SUPERVISOR } from "./gate.ts";
import { ruled } from "./ruled.ts";

const MAX_FINDINGS = 16;
const SPRINT_OWNED = problem(
  "sprint-owned",
  "The runner closes this sprint when you exit. Write your outcome to $MISSION_RESULT.",
);

export function closeSprint(
  state: MissionState,
  command: CommandOf<"closeSprint">,
  { write, past, agent }: GateContext,
): Decision {
  const { sprint = state.sprints.at(-1)?.id, commits, candidate, landed, sandbox } = command;
  const claimed = command.outcome ?? (command.interrupted ? "aborted" : "done");
  if (command.retryAt !== undefined && claimed !== "aborted") {
    return refuse(problem("invalid-command", "A retry time goes with the outcome `aborted`."));
  }
  if (sprint === undefined) return refuse(problem("no-sprint", "No sprint is open.", "mission tick"));

  const open = state.sprints.find(({ id }) => id === sprint);
  const attempt = open ? undefined : state.attempts.find((one) => one.sprint === sprint);
  if (attempt && !attempt.landed && landed && command.checks && !agent) {
    // Someone else closed it as its work landed. What that did to the checks must still be known.
    const late = ruled(state, { id: sprint, gap: attempt.gap }, command);
    if ("code" in late) return refuse(late);
    return accept(
      write(SUPERVISOR, "sprint.closed", present({ sprint, outcome: attempt.outcome, commits, landed, ...late })),
    );
  }
  if (!open) {
    const closedAs = attempt?.outcome ?? past?.sprints.get(sprint);
    if (closedAs === undefined) return refuse(unknownProblem("sprint", sprint));
    // A retry of a close that got through is not an error.
    const found = (command.results || command.checks ? attempt?.findings : command.findings) ?? [];
    if (closedAs === outcomeOf(claimed, found)) return accept();
    return refuse(
      problem("sprint-closed", `Sprint ${shortId(sprint)} has already closed as ${closedAs}.`, "mission tick"),
    );
  }
  // Closed from inside, its cost and the guards' verdict would never be recorded.
  if (agent && (open.owner !== undefined || command.checks)) return refuse(SPRINT_OWNED);

  const ruling = ruled(state, open, command);
  if ("code" in ruling) return refuse(ruling);
  const harm = command.results && harmWith(state, open.gap, command.results, ruling.checks);
  if (harm && landed) {
    const why = `${harm.kind === "regressed" ? "breaks" : harm.kind === "worse" ? "makes worse" : "shows no gain in"} ${listed(harm.criteria ?? [])}`;
    return refuse(problem("must-not-land", `Sprint ${shortId(sprint)} can't land: by its own results it ${why}.`));
  }
  // With results at hand, harm is for the rule to find, whatever the caller says.
  const given = (command.findings ?? []).filter(
    ({ kind }) => !(command.results && (isHarm(kind) || kind === "no-gain")) && !(command.checks && isRuling(kind)),
  );
  const findings = fitted([ruling.finding, harm, ...given].filter((one) => one !== undefined));
  const outcome = outcomeOf(claimed, findings);
  const data = present({
    sprint,
    outcome,
    note: command.note ? cut(command.note, MAX_NOTE_LENGTH) : undefined,
    usage: command.usage && present(command.usage),
    commits,
    retryAt: outcome === "aborted" ? command.retryAt && readInstant(command.retryAt) : undefined,
    findings: findings.length > 0 ? findings : undefined,
    results: command.results && ownResults(state, command.results, landed),
    candidate: candidate && cut(candidate, MAX_NAME_LENGTH),
    landed,
    sandbox,
    interrupted: command.interrupted || undefined,
    unfinished: command.unfinished || undefined,
    changedFiles: command.changedFiles,
    learned: command.learned && lessonsToKeep(command.learned),
    question: cut(command.question?.trim() ?? "", MAX_NOTE_LENGTH).trim() || undefined,
    proposal: ruling.proposal,
    checks: ruling.checks,
    pins: ruling.pins,
  });
  return accept(write(SUPERVISOR, "sprint.closed", data));
}

/** The report that follows work which landed has the judge's reason, so it isn't stored twice. */
function ownResults(state: MissionState, readings: Reading[], landed: boolean | undefined): Result[] {
  const results = withoutStanding(resultsOf(state, readings));
  if (!landed) return results;
  const judged = new Set(state.baseline?.criteria.filter((one) => kindOf(one) === "judge").map(({ id }) => id));
  return results.map((result) => (judged.has(result.criterion) ? present({ ...result, cause: undefined }) : result));
}

/** Keeps a sprint open until a later run can land its work. */
export function waitToLand(
  state: MissionState,
  command: CommandOf<"waitToLand">,
  { write, agent }: GateContext,
): Decision {
  const open = state.sprints.find(({ id }) => id === command.sprint);
  if (!open) return refuse(problem("no-sprint", `Sprint ${shortId(command.sprint)} is not open.`, "mission tick"));
  if (agent) return refuse(SPRINT_OWNED);
  const waiting = { reason: cut(command.reason, MAX_NOTE_LENGTH), files: firstNames(command.files ?? []) };
  if (isSame(open.waiting, waiting)) return accept();
  return accept(write(SUPERVISOR, "sprint.waiting", { sprint: open.id, ...waiting }));
}

/** Findings first that decide an outcome, so that none of those is among what a line has no room for. */
function fitted(findings: Finding[]): Finding[] {
  const kept =
    findings.length > MAX_FINDINGS
      ? findings.toSorted((one, other) => Number(isDecisive(other)) - Number(isDecisive(one)))
      : findings;
  return kept.slice(0, MAX_FINDINGS).map(({ kind, detail, saved, more = 0, ...lists }) => {
    const [files, criteria, tests, commands] = [lists.files, lists.criteria, lists.tests, lists.commands].map(
      (names) => {
        const first = names && firstNames(names);
        more += (names?.length ?? 0) - (first?.length ?? 0);
        return first;
      },
    );
    return present({
      kind: cut(kind, MAX_NAME_LENGTH) as FindingKind,
      files,
      criteria,
      tests,
      commands,
      more: more || undefined,
      detail: detail && cut(detail, MAX_NOTE_LENGTH),
      saved: saved && cut(saved, MAX_NOTE_LENGTH),
    });
  });
}
