import { totalUsage } from "@mission-ledger/core/budget";
import type { Usage } from "@mission-ledger/core/schema/fields";
import { counted, listed } from "@mission-ledger/core/words";
import type { Step } from "@mission-ledger/tick/step";
import { landedChanges } from "../check-changes.ts";
import { findingText } from "../findings.ts";
import {
  effectText,
  fateOf,
  findingsOf,
  hasFinding,
  type SprintFacts,
  sprintName,
  warningsOf,
} from "../sprint-facts.ts";
import { type CriterionStatus, type Local, type Status, status } from "../status.ts";
import { given, joined, showDuration, showUsage } from "../values.ts";
import { gapOf, type History, type Regression, type SprintRecord } from "./history.ts";

const TREND_LENGTH = 12;

export function factsOf(record: SprintRecord): SprintFacts {
  const { opened, closed, decider, before, after, broke, isUnchanged } = record;
  const { outcome = "open", landed, interrupted, unfinished, question, checks, proposal } = closed?.data ?? {};
  const findings = (closed && findingsOf(closed.data)) ?? [];
  const isEmptyClaim = decider === "person" && outcome === "done" && isUnchanged && findings.length === 0;
  return {
    ...{ sprint: opened.id, gap: gapOf(record), outcome, decider, before, after, broke },
    ...{
      landed,
      interrupted,
      unfinished,
      question,
      checks,
      proposal,
      findings: isEmptyClaim ? [{ kind: "no-change" }] : findings,
    },
  };
}

export function sprintText(record: SprintRecord): string {
  const facts = factsOf(record);
  return `Sprint ${sprintName(facts)}: ${joined([fateOf(facts), facts.unfinished && "unfinished", effectText(facts)], ", ")}.`;
}

export function sprintMs({ opened, closed }: SprintRecord): number {
  return closed ? Math.max(0, Date.parse(closed.ts) - Date.parse(opened.ts)) : 0;
}

/** Time and money. Empty for a skip. */
export function sprintCost(record: SprintRecord): string {
  if (record.number === undefined) return "";
  return joined([showDuration(sprintMs(record)), showUsage(record.closed?.data.usage)], ", ");
}

/** Its commits, or else the candidate that holds the work which didn't land. */
export function commitsOf({ closed }: SprintRecord): string[] {
  return closed?.data.commits?.length ? closed.data.commits : given([closed?.data.candidate]);
}

export function usageOf(sprints: SprintRecord[]): Usage {
  return totalUsage(sprints.map(({ closed }) => closed?.data.usage));
}

export function regressionText({ criterion, sprints, report, isJudged }: Regression): string {
  // A judge is not asked after every sprint, so none can be blamed.
  if (isJudged) return `The judge had passed ${criterion}, and said no when it was asked again.`;
  if (report.data.confirm && sprints.length === 0)
    return `${criterion} failed when measured again from nothing: it needs something that no commit holds, or is flaky.`;
  const names = listed(sprints.map(factsOf).map(sprintName), 4);
  if (sprints.length === 0)
    return `${criterion} broke outside any sprint: the files were edited, or its check is flaky.`;
  return sprints.length === 1
    ? `${criterion} broke in sprint ${names}.`
    : `${criterion} broke in one of these sprints, which were measured together: ${names}.`;
}

/** The sprints that ran on a gap, oldest first. */
export function triesAt({ sprints }: History, gap: string): SprintRecord[] {
  return [...sprints.values()].filter((one) => gapOf(one) === gap && one.number !== undefined);
}

/** What stood in the way of a gap that still fails: how its tries ended, and what the guards saw of the last. */
export function obstacleText(tries: SprintRecord[]): string | undefined {
  const all = tries.map(factsOf);
  const last = all.at(-1);
  if (!last) return undefined;
  const tally = new Map<string, number>();
  for (const ending of all.map(endingOf)) tally.set(ending, (tally.get(ending) ?? 0) + 1);
  const endings = [...tally].map(([ending, count]) => `${count} ${ending}`).join(", ");
  const seen = (last.findings ?? []).filter(({ kind }) => kind !== "no-change").slice(0, 3);
  const lastly = seen.length > 0 && `In sprint ${sprintName(last)}: ${seen.map(findingText).join(" ")}`;
  return joined([`Of ${counted(all.length, "try", "tries")}, ${endings}.`, lastly], " ");
}

function endingOf(facts: SprintFacts): string {
  if (hasFinding(facts, "denied")) return "had a command or a host denied";
  if (hasFinding(facts, "tampered")) return "changed protected files";
  if (hasFinding(facts, "weakened")) return "weakened a check";
  if (hasFinding(facts, "judge-refused")) return "had a change to the checks refused";
  const fate = fateOf(facts);
  const isMoved = facts.after !== undefined && facts.after !== facts.before;
  return ENDINGS.get(fate) ?? (isMoved ? "moved it" : "left it as it was");
}

const ENDINGS = new Map([
  ["interrupted", "got interrupted"],
  ["asked", "asked a question"],
  ["aborted", "never got to work"],
  ["no change", "changed no file"],
  ["not landed", "did not land"],
  ["rolled back", "got rolled back"],
]);

/** The state's readings start again at a new baseline. These go back for as long as a criterion has been the same. */
export function overWholeCourse({ courses }: History, criterion: CriterionStatus): CriterionStatus {
  const readings = (courses.get(criterion.id) ?? []).map(([, reading]) => reading);
  const [first] = readings;
  if (first === undefined) return criterion;
  return {
    ...criterion,
    first: typeof first === "number" ? first : null,
    firstPassed: typeof first === "boolean" ? first : null,
    trend: readings.slice(-TREND_LENGTH),
  };
}

/** The status, with what only the whole history knows. */
export function wholeStatus(history: History, step: Step, local?: Local): Status {
  const current = status(history.state, step, local);
  const criteria = current.criteria.map((criterion) => overWholeCourse(history, criterion));
  const sprints = [...history.sprints.values()].map(factsOf);
  const checkChanges = landedChanges(history.state, sprints);
  return {
    ...current,
    criteria,
    warnings: warningsOf(sprints, criteria),
    ...(checkChanges.length > 0 && { checkChanges }),
  };
}
