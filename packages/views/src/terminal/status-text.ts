import { counted, listed } from "@mission-ledger/core/words";
import { checkChangeText, editedFiles, isEditToTests, landedText } from "../check-changes.ts";
import { findingLabel } from "../findings.ts";
import { effectText, fateOf, sprintName } from "../sprint-facts.ts";
import type { OpenSprintStatus, Status } from "../status.ts";
import { cautionsOf, goalText, measuredText, spentText, verdictOf } from "../status-words.ts";
import { hintCommand, stepLine, stepTone } from "../step-text.ts";
import { given, joined, type Optional, showDuration, showTime, titleOf } from "../values.ts";
import { criteriaTable } from "./criteria-table.ts";
import { clipped, hanging, PLAIN_SCREEN, paragraphs, type Screen, wrapped } from "./layout.ts";
import { proposalLines } from "./proposal-lines.ts";

const LABEL_WIDTH = 12;
const MOST_QUESTIONS = 5;
const MOST_CHANGES = 3;
/** A few criteria stay in view, however much there is to say above them. */
const LEAST_ROWS = 8;

type Fact = [label: string, text: Optional<string>, mostLines?: number];

/** Questions, why it stopped, each criterion, the work in hand, spending, and last the command that continues. */
export function statusText(status: Status, screen: Screen = PLAIN_SCREEN, asOf?: string): string {
  const { mission, step, goal, sprints = [], report, unpinned, run, hints = [], patience } = status;
  const { width, paint } = screen;
  const verdict = verdictOf(status);
  const isOfStep = verdict.word !== "Interrupted";
  const reason = run?.state === "alive" ? verdict.reason : step.reason;
  const top = [
    ...given([
      mission && paint("strong", clipped(titleOf(mission), width)),
      asOf && paint("warn", clipped(asOf, width)),
    ]),
    ...wrapped(isOfStep ? stepLine({ ...step, reason }) : `INTERRUPTED: ${verdict.reason}`, width, 8).map((line) =>
      paint(isOfStep ? stepTone(step) : "bad", line),
    ),
    ...cautionsOf(status).flatMap((text) => hanging(paint("warn", "! "), 2, wrapped(text, width - 2, 8))),
  ];
  const idle = { "Not started": "not started", "In progress": run && "none is at work here" }[verdict.word];
  const facts = factLines(
    [
      ["Run", run?.state === "alive" ? `alive, running since ${showTime(run.ts)} UTC` : status.seq > 0 && idle],
      ["Goal", goal && goalText(goal), 2],
      ...sprints.flatMap((sprint) => openSprintFacts(sprint, `since ${showTime(sprint.ts)} UTC`)),
      ["Last sprint", sprints.length === 0 && lastSprintText(status), 2],
      ["Hints", hints.length > 0 && `${counted(hints.length, "hint")}, lastly: ${hints.at(-1)?.text}`],
      ["Patience", step.action !== "DONE" && patienceText(patience)],
      ["Measured", report && measuredText(report), 2],
      ...findingFacts(status),
      ...checkFacts(status),
      ["Not pinned", listed(unpinned, 3)],
      ["Spent", spentText(status), 2],
    ],
    screen,
  );
  const bottom = given([
    ...wrapped(verdict.advice ?? "", width),
    verdict.next && paint("faint", asOf ? "Next, at that point:" : "Next:"),
    verdict.next && paint("strong", verdict.next),
  ]);
  const asked = questionLines(status, screen);
  const proposed = proposalLines(status.proposals ?? [], screen, { brief: true });
  const room = screen.height - proposed.flat().length - asked.length - top.length - facts.length - bottom.length - 3;
  return paragraphs(
    asked,
    ...proposed,
    top,
    criteriaTable(status.criteria, Math.max(LEAST_ROWS, room), screen),
    facts,
    bottom,
  );
}

/** The panel under a run's story, and in `watch`. `doing` is what only the run itself knows. */
export function liveText(status: Status, now: string, screen: Screen, doing?: string): string {
  const { mission, criteria, step, sprints = [], questions = [], proposals = [], run } = status;
  const since = (ts: string): string => showDuration(Math.max(1000, Date.parse(now) - Date.parse(ts)));
  // The agents share a third of the screen.
  const actions = Math.max(1, Math.floor(screen.height / 3 / sprints.length));
  const waiting = step.action === "WAIT" ? `waiting until ${showTime(step.until)} UTC` : step.reason;
  const facts = factLines(
    [
      ...questions.slice(-MOST_QUESTIONS).map(({ gap, text }): Fact => ["Question", `${gap}: ${text}`]),
      ...proposals.slice(-MOST_QUESTIONS).map((one): Fact => ["Proposal", joined([sprintName(one), one.reason], ": ")]),
      ...sprints.flatMap((sprint) => openSprintFacts(sprint, since(sprint.ts), actions)),
      ["Now", doing ?? (sprints.length === 0 && waiting)],
      ["Patience", patienceText(status.patience)],
      ["Spent", spentText(status), 2],
      run?.state === "alive"
        ? ["Running", `${since(run.ts)} · \`mission stop\` ends it once open sprints close`]
        : ["Run", run && "none is at work here. Waiting for one; Ctrl-C ends the watch."],
    ],
    screen,
  );
  // A panel that is taller than the terminal can't be erased.
  return [
    screen.paint("faint", "─".repeat(screen.width)),
    screen.paint("strong", clipped(titleOf(mission ?? ""), screen.width)),
    ...criteriaTable(criteria, screen.height - facts.length - 6, screen),
    "",
    ...facts,
  ]
    .slice(-screen.height)
    .join("\n");
}

function findingFacts({ criteria }: Status): Fact[] {
  return criteria
    .filter(({ findings }) => findings)
    .slice(0, MOST_CHANGES)
    .map(({ id, passed, findings }): Fact => [passed ? "Can't tell" : "Findings", `${id}: ${findings}`, 6]);
}

function checkFacts({ checkChanges = [] }: Status): Fact[] {
  const others = checkChanges.filter((change) => !isEditToTests(change));
  const edited = listed(editedFiles(checkChanges));
  return [
    ["Test edits", edited && `${edited}, which the judge agreed to`, 3],
    ...others
      .slice(-MOST_CHANGES)
      .map(
        (change, index): Fact => [index === 0 ? "Checks" : "", `${checkChangeText(change)} ${landedText(change)}.`, 2],
      ),
    ["", others.length > MOST_CHANGES && `and ${others.length - MOST_CHANGES} earlier, which \`mission why\` lists`],
  ];
}

function patienceText(patience: Status["patience"]): Optional<string> {
  if (!patience || patience.left === patience.allowed) return undefined;
  return `${patience.allowed - patience.left} of ${patience.allowed} sprints in a row with nothing new`;
}

function questionLines({ questions = [] }: Status, { width, paint }: Screen): string[] {
  const rest = questions.slice(MOST_QUESTIONS).map(({ gap }) => gap);
  return [
    ...questions
      .slice(0, MOST_QUESTIONS)
      .flatMap(({ gap, text }) => [
        ...wrapped(`QUESTION on ${gap}: ${text}`, width, 8).map((line) => paint("warn", line)),
        paint("faint", `Answer with: ${hintCommand(gap)}`),
      ]),
    ...wrapped(rest.length > 0 ? `More questions, on ${listed(rest)}: \`mission why GAP\` shows one.` : "", width),
  ];
}

function openSprintFacts(sprint: OpenSprintStatus, time: string, mostActions = 1): Fact[] {
  const { id, gap, agent, recentActivity = [], waiting } = sprint;
  const doing = recentActivity.slice(-mostActions).map((action): Fact => ["", action]);
  return [
    ["Sprint", joined([sprintName({ sprint: id, gap }), time, agent])],
    ...(waiting ? [["", `waiting to land: ${waiting}`, 3] satisfies Fact] : doing),
  ];
}

function lastSprintText({ lastSprint: last, criteria }: Status): Optional<string> {
  if (!last) return undefined;
  const decider = criteria.find(({ id }) => id === last.gap)?.decidedBy;
  const marks = (last.findings ?? []).map(findingLabel);
  // The state credits each sprint with the next report, which is not of work that didn't land.
  const effect = last.landed !== false && effectText({ ...last, decider });
  return joined([...new Set([sprintName(last), fateOf(last), last.unfinished && "unfinished", effect, ...marks])]);
}

function factLines(facts: Fact[], { width, paint }: Screen): string[] {
  return facts.flatMap(([label, text, most = 1]) =>
    hanging(paint("faint", label.padEnd(LABEL_WIDTH)), LABEL_WIDTH, wrapped(text || "", width - LABEL_WIDTH, most)),
  );
}
