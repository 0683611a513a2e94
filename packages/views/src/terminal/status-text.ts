import { listed, shortId } from "@mission-ledger/core/words";
import type { Status } from "../status.ts";
import { effectText, goalText, measuredText, spentText } from "../status-words.ts";
import { stepLine, stepTone } from "../step-text.ts";
import { given, joined, type Optional, showTime } from "../values.ts";
import { criteriaTable } from "./criteria-table.ts";
import { clipped, hanging, PLAIN_SCREEN, paragraphs, type Screen, wrapped } from "./layout.ts";

const LABEL_WIDTH = 12;

export type Fact = [label: string, text: Optional<string>, mostLines?: number];

/** One screen: why it stopped, each criterion, the work in hand, spending, and last the command that continues. */
export function statusText(status: Status, screen: Screen = PLAIN_SCREEN, asOf?: string): string {
  const { mission, step, goal, sprint, lastSprint: last, report, unpinned, next } = status;
  const { width, paint } = screen;
  const top = [
    ...given([mission && paint("strong", clipped(mission, width)), asOf && paint("warn", clipped(asOf, width))]),
    ...wrapped(stepLine(step), width, 4).map((line) => paint(stepTone(step), line)),
  ];
  const facts = factLines(
    [
      ["Goal", goal && goalText(goal), 2],
      ["Sprint", sprint && `${shortId(sprint.id)} on ${sprint.gap ?? "an old goal"}, since ${showTime(sprint.ts)} UTC`],
      [
        "Last sprint",
        !sprint &&
          last &&
          joined([`${shortId(last.sprint)} on ${last.gap ?? "an old goal"}`, last.outcome, effectText(last)]),
      ],
      ["Measured", report && measuredText(report)],
      ["Not pinned", listed(unpinned, 3)],
      ["Spent", spentText(status), 2],
    ],
    screen,
  );
  const bottom = next === null ? [] : [paint("faint", asOf ? "Next, at that point:" : "Next:"), paint("strong", next)];
  const room = screen.height - top.length - facts.length - bottom.length - 3;
  return paragraphs(top, criteriaTable(status.criteria, room, screen), facts, bottom);
}

export function factLines(facts: Fact[], { width, paint }: Screen): string[] {
  return facts.flatMap(([label, text, most = 1]) =>
    hanging(paint("faint", label.padEnd(LABEL_WIDTH)), LABEL_WIDTH, wrapped(text || "", width - LABEL_WIDTH, most)),
  );
}
