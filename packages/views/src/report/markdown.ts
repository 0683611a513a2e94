import { counted, listed, shortId } from "@mission-ledger/core/words";
import { type GoalRecord, type SprintRecord, stateOf } from "../history/history.ts";
import { outcomeOf, regressionText, sprintCost, sprintEffect, sprintName, usageOf } from "../history/sprint-words.ts";
import type { CriterionStatus } from "../status.ts";
import { byUrgency, firstAndNow, flagsOf, measuredText, passingText, spentText } from "../status-words.ts";
import { sparkline } from "../terminal/criteria-table.ts";
import { given, joined, showDuration, showUsage } from "../values.ts";
import { bullets, code, folded, table, text } from "./markdown-text.ts";
import { type Hold, type Rendered, type Report, trustText } from "./report.ts";
import { gradedTasks, gradesOf, type Sessions, verdictsByTask } from "./sessions.ts";
import { type Limit, SizeBudget } from "./size-budget.ts";

const MOST_CRITERIA = 50;
const newest = (what: string, most: number, bytes: number): Limit => ({ what, kept: "the newest", most, bytes });

/** The limits of its parts add up to less than the 65,536 characters of a pull request's description. */
export function markdown(report: Report): Rendered {
  const { status, verdict, history, audit, total, sessions } = report;
  const size = new SizeBudget();
  const criteria = size.fit(
    status.criteria.length > MOST_CRITERIA ? byUrgency(status.criteria) : status.criteria,
    { what: "criteria", kept: "those that need a person first", most: MOST_CRITERIA, bytes: 10_000 },
    criterionRow,
  );
  const holds = size.fit(report.holds, { what: "held gaps", kept: "the first", most: 10, bytes: 6000 }, holdText);
  const regressions = size.fit(history.regressions.toReversed(), newest("regressions", 5, 3000), (one) =>
    text(regressionText(one)),
  );
  const goals = size.fit([...history.goals.values()].reverse(), newest("goals", 20, 5000), (goal) =>
    goalRow(report, goal),
  );
  const sprints = size.fit([...history.sprints.values()].reverse(), newest("sprints", 30, 12_000), sprintRow);
  const facts = [
    status.report && `**Criteria:** ${passingText(status.criteria)} pass, measured ${measuredText(status.report)}`,
    status.budget && `**Budget:** ${text(spentText(status))}`,
    total.sprints > 0 &&
      `**In all:** ${text(joined([counted(total.sprints, "sprint"), showDuration(total.ms), showUsage(total.usage)]))}`,
    status.unpinned.length > 0 && `**Not pinned:** ${text(listed(status.unpinned))}`,
    `**Audit:** ${trustText(audit)}`,
  ];
  const blocks = [
    `## ${text(status.mission ?? "No approved mission", 200)}`,
    `**${verdict.word}.** ${text(verdict.reason)}`,
    verdict.next && `Next: ${code(verdict.next)}`,
    table(["Result", "Criterion", "First", "Now", "Target", "Trend"], criteria),
    bullets(given(facts)),
    holds.length > 0 && `### Held\n\n${bullets(holds)}`,
    regressions.length > 0 && `### Regressions\n\n${bullets(regressions)}`,
    folded("Goals", table(["Goal", "Gaps", "State", "Sprints", "Cost"], goals)),
    folded("Sprints", table(["Sprint", "Outcome", "Effect", "Cost", "Note"], sprints)),
    sessions && folded("Agent sessions", sessionTables(sessions, size)),
    size.summarised.length > 0 && `Summarised to fit. ${size.summarised.join(" ")}`,
  ];
  return { content: `${joined(blocks, "\n\n")}\n`, summarised: size.summarised };
}

function criterionRow(criterion: CriterionStatus): string {
  const { id, passed, target, trend } = criterion;
  const result = joined([passed === null ? "unknown" : passed ? "pass" : "**fail**", ...flagsOf(criterion)], ", ");
  return [result, text(id, 64), ...firstAndNow(criterion), text(target ?? "", 40), sparkline(trend)].join(" | ");
}

function holdText({ gap, goal, sprints, lift }: Hold): string {
  const note = sprints.findLast(({ closed }) => closed?.data.note)?.closed?.data.note;
  const facts = `Goal ${goal} gave up on ${text(gap, 64)} after ${counted(sprints.length, "sprint")}. ${code(lift)} frees it.`;
  return note ? `${facts} The last note: “${text(note, 300)}”` : facts;
}

function goalRow({ history }: Report, goal: GoalRecord): string {
  const { id, data } = goal.derived;
  const ran = goal.sprints.filter(({ number }) => number !== undefined);
  const cost = text(showUsage(usageOf(ran)));
  return [shortId(id), text(listed(data.gaps), 200), stateOf(history, goal), ran.length, cost].join(" | ");
}

function sprintRow(sprint: SprintRecord): string {
  const cells = [sprintName(sprint), outcomeOf(sprint), sprintEffect(sprint), sprintCost(sprint)];
  return [...cells, sprint.closed?.data.note ?? ""].map((cell) => text(cell, 200)).join(" | ");
}

function sessionTables(sessions: Sessions, size: SizeBudget): string {
  const limit = { what: "graded tasks", kept: "the lowest mean first", most: 15, bytes: 3000 };
  const grades = size.fit(gradedTasks(sessions), limit, (task) => {
    const recent = gradesOf(task)
      .slice(-8)
      .map((grade) => grade.toFixed(2));
    const mean = `${task.mean?.toFixed(2)}${task.flagged ? ", flagged" : ""}`;
    return [text(task.task_id, 80), task.graded, mean, recent.join(" → ")].join(" | ");
  });
  const drifts = size.fit(verdictsByTask(sessions.verdicts), newest("tasks with verdicts", 10, 4000), ([task, own]) => {
    const recent = own.slice(-8).map(({ verdict }) => verdict);
    const cause = own.findLast(({ verdict }) => verdict === "drifted")?.cause;
    return [text(task, 80), recent.join(" → "), text(cause ?? "", 160)].join(" | ");
  });
  const tables = [
    table(["Task", "Graded", "Mean", "Newest intent grades"], grades),
    table(["Task", "Newest drift verdicts", "Last cause of drift"], drifts),
    bullets(sessions.unread.slice(0, 3).map((cause) => `Could not be read: ${text(cause, 200)}`)),
  ];
  return joined(tables, "\n\n");
}
