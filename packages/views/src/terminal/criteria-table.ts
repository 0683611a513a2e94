import { readingsText } from "../readings.ts";
import type { CriterionStatus } from "../status.ts";
import { byUrgency, firstAndNow, flagsOf, passingText, resultOf } from "../status-words.ts";
import { joined, type Tone } from "../values.ts";
import { clipped, columns, padEnd, type Screen } from "./layout.ts";

const BARS = "▁▂▃▄▅▆▇█";
const GUTTER = "  ";
const HEADINGS = ["", "criterion", "first → now", "target", "trend", ""];
const [ID, TREND] = [1, 4];
/** When the screen is too narrow, these columns give way in turn, each down to a width. */
const GIVING_WAY = [
  [ID, 20],
  [TREND, 6],
  [5, 15],
  [ID, 9],
  [3, 6],
  [5, 4],
  [2, 7],
] as const;

const MARKS = {
  pass: ["pass", "good"],
  fail: ["FAIL", "bad"],
  review: ["owed", "warn"],
  unknown: ["?", "faint"],
} as const;

/** A measure that gave no number is a gap in its line, and so is a claim that nobody has accepted. */
export function sparkline({ trend, awaitingReview, decidedBy, passed }: CriterionStatus): string {
  const values = trend.filter((reading) => typeof reading === "number");
  const isClaim = awaitingReview || (decidedBy === "person" && !passed);
  if (values.length === 0) return trend.map((one) => (one ? (isClaim ? "·" : "█") : "▁")).join("");
  // Halved, so that the range of two finite numbers is finite.
  const [low, high] = [Math.min(...values) / 2, Math.max(...values) / 2];
  const bar = (value: number): string =>
    BARS.charAt(high === low ? 3 : Math.round(((value / 2 - low) / (high - low)) * 7));
  return trend.map((reading) => (typeof reading === "number" ? bar(reading) : "·")).join("");
}

/** At most `height` lines. If not every criterion fits, those that need a person do. */
export function criteriaTable(criteria: CriterionStatus[], height: number, { width, paint }: Screen): string[] {
  if (criteria.length === 0) return [];
  const shown = criteria.length < height ? criteria : byUrgency(criteria).slice(0, Math.max(1, height - 2));
  const firstWidth = Math.max("first".length, ...shown.map((criterion) => firstAndNow(criterion)[0].length));
  const headings = HEADINGS.with(2, `${"first".padStart(firstWidth)} → now`);
  const rows = shown.map((criterion) => cellsOf(criterion, firstWidth));
  const widths = fitted([headings, ...rows], width);
  const line = (cells: string[], tones: (Tone | undefined)[]): string =>
    cells
      .map((cell, index) => {
        const room = widths[index] ?? 0;
        const text = index === TREND ? cell.slice(-room) : columns(cell) > room ? clipped(cell, room) : cell;
        const tone = tones[index];
        return (tone && text ? paint(tone, text) : text) + padEnd(text, room).slice(text.length);
      })
      .join(GUTTER)
      .trimEnd();
  const rest = `and ${criteria.length - shown.length} more. In all, ${passingText(criteria)} pass; --json lists each.`;
  return [
    paint("faint", line(headings, [])),
    ...shown.map((criterion, index) => {
      const [, tone] = MARKS[resultOf(criterion)];
      const isQuiet = criterion.passed && criterion.readings && flagsOf(criterion).length === 0;
      return line(rows[index] ?? [], [tone, undefined, undefined, undefined, tone, isQuiet ? "faint" : "warn"]);
    }),
    ...(shown.length < criteria.length ? [paint("faint", clipped(rest, width))] : []),
  ];
}

function cellsOf(criterion: CriterionStatus, firstWidth: number): string[] {
  const { id, target, cause } = criterion;
  const [first, now] = firstAndNow(criterion);
  const notes = joined([...flagsOf(criterion), readingsText(criterion.readings)], ", ");
  return [
    MARKS[resultOf(criterion)][0],
    clipped(id, 64),
    `${first.padStart(firstWidth)} → ${now}`,
    clipped(target ?? "", 24),
    sparkline(criterion),
    notes || clipped(cause ?? "", 24),
  ];
}

function fitted(rows: string[][], width: number): number[] {
  const widths = HEADINGS.map((_, index) => Math.max(...rows.map((cells) => columns(cells[index] ?? ""))));
  for (const [index, least] of GIVING_WAY) {
    const over = widths.reduce((sum, one) => sum + one + GUTTER.length, -GUTTER.length) - width;
    const now = widths[index] ?? 0;
    if (over > 0) widths[index] = Math.max(Math.min(least, now), now - over);
  }
  return widths;
}
