import { counted, listed } from "@mission-ledger/core/words";
import { findingText } from "../findings.ts";
import type { SprintRecord } from "../history/history.ts";
import { earlierFindings } from "../history/judge-findings.ts";
import { commitsOf, factsOf, regressionText, sprintCost } from "../history/sprint-words.ts";
import { readingsText } from "../readings.ts";
import { effectText, fateOf, sprintName } from "../sprint-facts.ts";
import type { CriterionStatus } from "../status.ts";
import {
  byUrgency,
  firstAndNow,
  flagsOf,
  measuredText,
  nowText,
  passingText,
  resultOf,
  spentText,
} from "../status-words.ts";
import { sparkline } from "../terminal/criteria-table.ts";
import { given, joined, OPINION, showDuration, showUsage, titleOf } from "../values.ts";
import { changeText, isCommitId, sprintsShown } from "./evidence.ts";
import { checksText } from "./markdown-checks.ts";
import { bullets, code, fenced, folded, table, text } from "./markdown-text.ts";
import { atLeast, definitionOf, type OpenGap, type Rendered, type Report, trustText } from "./report.ts";
import { gradedTasks, gradesOf, type Sessions, verdictsByTask } from "./sessions.ts";
import { type Limit, SizeBudget, URGENT } from "./size-budget.ts";

const MOST_CRITERIA = 50;
const newest = (what: string, most: number, bytes: number): Limit => ({ what, kept: "the newest", most, bytes });

/** The limits of its parts add up to less than the 65,536 characters of a pull request's description. */
export function markdown(report: Report): Rendered {
  const { status, verdict, history, audit, total, sessions, evidence } = report;
  const size = new SizeBudget();
  const asked = size.fit(
    status.questions ?? [],
    newest("questions", 5, 3000),
    (one) => `**Question on ${text(one.gap, 64)}:** ${text(one.text)}`,
  );
  const checks = checksText(report, size);
  const cautions = size.fit(report.cautions, { what: "warnings", kept: "the gravest", most: 10, bytes: 4000 }, (one) =>
    text(one),
  );
  const criteria = size.fit(
    status.criteria.length > MOST_CRITERIA ? byUrgency(status.criteria) : status.criteria,
    { what: "criteria", kept: URGENT, most: MOST_CRITERIA, bytes: 8000 },
    criterionRow,
  );
  const gapLimit = { what: "open criteria in detail", kept: URGENT, most: 10, bytes: 11_000 };
  const gaps = size.fit(report.gaps.shown, gapLimit, (gap) => gapText(report, gap), report.gaps.count);
  const judged = judgedItems(report, size, gaps.length > 0 ? 6000 : 17_000);
  const landed = landedItems(report, size);
  const hints = size.fit((status.hints ?? []).toReversed(), newest("hints", 5, 2000), (one) =>
    text(joined([one.gap, one.text], ": "), 300),
  );
  const regressions = size.fit(history.regressions.toReversed(), newest("regressions", 5, 2000), (one) =>
    text(regressionText(one)),
  );
  const files = size.fit(
    evidence.change?.files ?? [],
    { what: "changed files", kept: "the largest", most: 20, bytes: 2000 },
    ({ path, added, removed }) => `${text(path, 120)} | ${added === undefined ? "binary" : `+${added} −${removed}`}`,
    evidence.change?.fileCount,
  );
  const all = total.sprints + history.state.sprints.length;
  const sprints = size.fit(
    sprintsShown(history),
    newest("sprints", 30, 9000 - (checks.waiting + checks.landed).length / 2),
    (one) => sprintRow(report, one),
    all,
  );
  const cost = (total.usage.usd === undefined ? "" : atLeast(total)) + showUsage(total.usage) || "cost not reported";
  const facts = [
    status.report && `**Criteria:** ${passingText(status.criteria)} pass, measured ${measuredText(status.report)}`,
    evidence.change && `**Changed:** ${changeText(evidence.change)}`,
    total.sprints > 0 &&
      `**The whole ledger:** ${text(joined([counted(total.sprints, "sprint"), showDuration(total.ms), cost]))}`,
    status.budget && `**Against the budget, since it was last reset:** ${text(spentText(status))}`,
    status.unpinned.length > 0 && `**Not pinned:** ${text(listed(status.unpinned))}`,
    `**Audit:** ${trustText(audit)}`,
  ];
  const blocks = [
    `## ${text(titleOf(status.mission ?? "No approved mission"), 200)}`,
    `**${verdict.headline}.** ${verdict.code ? `(${code(verdict.code)}) ` : ""}${text(verdict.reason)}`,
    ...asked,
    checks.waiting,
    bullets(cautions),
    verdict.tone !== "good" && joined([verdict.advice, verdict.next && `Next: ${code(verdict.next)}`], " "),
    table(["Result", "Criterion", "First", "Now", "Target", "Trend"], criteria),
    bullets(given(facts)),
    checks.landed,
    judged.length > 0 && `### What a model judged\n\nEach is ${OPINION}, not a measurement.\n\n${bullets(judged)}`,
    landed.length > 0 && `### What landed\n\n${bullets(landed)}`,
    gaps.length > 0 && `### What is left\n\n${gaps.join("\n\n")}`,
    hints.length > 0 && `### Hints in force\n\n${bullets(hints)}`,
    regressions.length > 0 && `### Regressions\n\n${bullets(regressions)}`,
    folded("Files", table(["File", "Lines"], files)),
    folded("Sprints", table(["Sprint", "Outcome", "Effect", "Change", "Cost", "Note of the agent"], sprints)),
    sessions && folded("Agent sessions", sessionTables(sessions, size)),
    size.summarised.length > 0 && `Summarised to fit. ${size.summarised.join(" ")}`,
  ];
  return { content: `${joined(blocks, "\n\n")}\n`, summarised: size.summarised };
}

function criterionRow(criterion: CriterionStatus): string {
  const { id, target } = criterion;
  const result = joined([resultOf(criterion).replace("fail", "**fail**"), ...flagsOf(criterion)], ", ");
  const [first, now] = firstAndNow(criterion);
  return [
    result,
    text(id, 64),
    first,
    joined([now, readingsText(criterion.readings)], ", "),
    text(target ?? "", 60),
    sparkline(criterion),
  ].join(" | ");
}

function judgedItems({ history, status }: Report, size: SizeBudget, bytes: number): string[] {
  const statements = new Map(history.state.baseline?.criteria.map(({ id, judge }) => [id, judge]));
  const judged = status.criteria.filter(({ decidedBy }) => decidedBy === "model");
  return size.fit(judged, { what: "judged criteria", kept: "the first", most: 100, bytes }, (one) => {
    const verdict = `**${text(one.id, 64)}** (${resultOf(one)}): ${text(statements.get(one.id) ?? "", 300)}`;
    const earlier = earlierFindings(history, one.id);
    return joined([
      verdict,
      one.cause && !one.findings && `The judge: “${text(one.cause, 200)}”`,
      ...earlier.map((found) => `It earlier found: “${text(found, 600)}”`),
    ]);
  });
}

/** Oldest first, as a branch's commits are read. */
function landedItems({ history, evidence }: Report, size: SizeBudget): string[] {
  const landed = [...history.sprints.values()].filter(({ closed }) => closed?.data.landed).reverse();
  const item = (sprint: SprintRecord): string => {
    const [facts, id] = [factsOf(sprint), commitsOf(sprint).at(-1)];
    const subject = evidence.commits.get(id ?? "")?.subject ?? sprint.closed?.data.note?.trim().split("\n")[0];
    const commit = joined([isCommitId(id) && id.slice(0, 7), subject && text(subject, 100)], " ");
    return joined([commit, text(`${facts.gap}: ${effectText(facts)}`, 160)]);
  };
  return size.fit(landed, newest("landed sprints", 60, 5000), item).reverse();
}

function gapText({ evidence }: Report, { status, criterion, tries, reasons, commands }: OpenGap): string {
  const note = tries.findLast(({ closed }) => closed?.data.note)?.closed?.data.note;
  const [printed, patch] = [evidence.outputs.get(status.id), evidence.patches.get(status.id)];
  const facts = [
    ...definitionOf(criterion).map(([key, value]) => `${key}: ${status.decidedBy ? text(value, 300) : code(value)}`),
    !status.awaitingReview && `now: ${text(nowText(status), 300)}`,
    status.findings && `The judge: “${text(status.findings, 2000)}”`,
    note && `The agent's last note: “${text(note, 300)}”`,
    commands.length > 0 && `Next: ${commands.map(code).join(" or ")}`,
  ];
  return joined(
    [
      `**${text(status.id, 64)}.** ${text(joined([criterion.description ?? criterion.title, ...reasons], " "), 1200)}`.trimEnd(),
      bullets(given(facts)),
      printed && folded("Output", fenced(printed, 1200)),
      patch && folded("The change", fenced(patch, 3000)),
    ],
    "\n\n",
  );
}

function sprintRow({ evidence }: Report, sprint: SprintRecord): string {
  const facts = factsOf(sprint);
  const commits = given(commitsOf(sprint).map((id) => evidence.commits.get(id))).slice(-3);
  const findings = (facts.findings ?? [])
    .map(findingText)
    .map((one, at, all) => (at < all.length - 1 ? one.replace(/\.$/, "") : one));
  const cells = [
    sprintName(facts),
    joined([fateOf(facts), facts.unfinished && "unfinished", ...findings], ". "),
    effectText(facts),
    commits.map((commit) => `${commit.subject} (${changeText(commit)})`).join("; "),
    joined([sprintCost(sprint), sprint.agent], ", "),
    sprint.closed?.data.note ?? "",
  ];
  return cells.map((cell) => text(cell, 240)).join(" | ");
}

function sessionTables(sessions: Sessions, size: SizeBudget): string {
  const limit = { what: "graded tasks", kept: "the lowest mean first", most: 15, bytes: 2500 };
  const grades = size.fit(gradedTasks(sessions), limit, (task) => {
    const recent = gradesOf(task)
      .slice(-8)
      .map((grade) => grade.toFixed(2));
    const mean = `${task.mean?.toFixed(2)}${task.flagged ? ", flagged" : ""}`;
    return [text(task.task_id, 80), task.graded, mean, recent.join(" → ")].join(" | ");
  });
  const drifts = size.fit(verdictsByTask(sessions.verdicts), newest("tasks with verdicts", 10, 3000), ([task, own]) => {
    const recent = own.slice(-8).map(({ verdict }) => verdict);
    const cause = own.findLast(({ verdict }) => verdict === "drifted")?.cause;
    return [text(task, 80), recent.join(" → "), text(cause ?? "", 160)].join(" | ");
  });
  const tables = [
    grades.length > 0 &&
      "A grade, from 0 to 1, is how far an agent's session in this checkout did what it set out to do.",
    table(["Task", "Graded", "Mean", "Newest intent grades"], grades),
    table(["Task", "Newest drift verdicts", "Last cause of drift"], drifts),
    bullets(sessions.unread.slice(0, 3).map((cause) => `Could not be read: ${text(cause, 200)}`)),
  ];
  return joined(tables, "\n\n");
}
