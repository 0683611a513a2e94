import type { Criterion } from "@mission-ledger/core/schema/mission";
import { counted, shortened } from "@mission-ledger/core/words";

import { type CheckOutput, type Page, quoted } from "./page.ts";

const LONGEST_ROW = 200;

/** A compiler's first error and a test runner's summary matter most, so it is the middle that goes. */
export function output({ outputOf }: Page, criterion: Criterion, length: number): string[] {
  const found = outputOf?.(criterion);
  const [early = [], late = []] = [found?.start, found?.end].map((text) =>
    text?.trim() ? quoted(text, Number.POSITIVE_INFINITY).split("\n") : [],
  );
  if (!found || late.length === 0) return [];
  const first = linesWithin(early.length > 0 ? early : late.slice(0, -1), length / 2);
  const rest = early.length > 0 ? late : late.slice(first.length);
  const last = linesWithin(rest.toReversed(), length - first.join("\n").length).reverse();
  if (early.length === 0 && last.length === rest.length)
    return [`The output of ${criterion.id}:`, [...first, ...last].join("\n")];
  if (found.counts?.length) return byFile(criterion, found, first, length);
  return [
    `The start and end of ${criterion.id}'s output (all of it is in ${found.path}):`,
    [...first, "> […]", ...last].join("\n"),
  ];
}

/** The first few findings show what they are like, and the counts show where the work is. */
function byFile({ id }: Criterion, { counts = [], path }: CheckOutput, first: string[], length: number): string[] {
  const rows = counts.map(({ file, count }) => quoted(`${count} ${file}`, LONGEST_ROW));
  const shown = linesWithin(rows, length / 2);
  const rest = counts.slice(shown.length);
  const sum = rest.reduce((all, { count }) => all + count, 0);
  const more = rest.length > 0 ? [`> […] ${sum} more in ${counted(rest.length, "other file")}`] : [];
  return [
    `What ${id} counts, for each file (the whole log is ${path}):`,
    [...shown, ...more].join("\n"),
    "Its output starts:",
    linesWithin(first, length / 4).join("\n"),
  ];
}

/** The first lines that fit. Only a first line that is too long by itself is cut. */
function linesWithin(lines: string[], length: number): string[] {
  let used = 0;
  const over = lines.findIndex((line) => {
    used += line.length + 1;
    return used > length;
  });
  return over === 0 ? [shortened(lines[0] ?? "", Math.ceil(length))] : lines.slice(0, over < 0 ? undefined : over);
}
