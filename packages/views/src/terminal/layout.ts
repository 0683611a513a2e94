import { oneLine } from "@mission-ledger/core/plain";
import type { Tone } from "../values.ts";

/** The room that a view has, and how it may be coloured. Colour never carries anything that the words don't. */
export interface Screen {
  width: number;
  height: number;
  paint(tone: Tone, text: string): string;
}

/** 80 by 24, less a line for the prompt. */
export const PLAIN_SCREEN: Screen = { width: 80, height: 23, paint: (_tone, text) => text };

// Scripts before Hangul, then punctuation, arrows, mathematics and box drawing.
const NARROW = /[ -\u10ff\u1e00-\u22ff\u2500-\u259f]/;
const COMBINING = /[\u0300-\u036f]/;

/**
 * The most columns that text can take. A rare character counts as two, so a line may come out short and never long.
 * string-width is exact, but the Intl.Segmenter that it sets up would take a large share of a warm `status`.
 */
export function columns(text: string): number {
  let total = 0;
  for (const character of text) total += COMBINING.test(character) ? 0 : NARROW.test(character) ? 1 : 2;
  return total;
}

function start(text: string, width: number): string {
  let [used, end] = [0, 0];
  for (const character of text) {
    used += columns(character);
    if (used > width) break;
    end += character.length;
  }
  return text.slice(0, end);
}

/** One plain line of at most `width` columns. */
export function clipped(text: string, width: number): string {
  const line = oneLine(text);
  return columns(line) <= width ? line : `${start(line, width - 1)}…`;
}

export function padEnd(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - columns(text)));
}

/** Plain lines of at most `width` columns. What doesn't fit in `most` lines is cut, and the last line shows that. */
export function wrapped(text: string, width: number, most = Number.POSITIVE_INFINITY): string[] {
  const lines: string[] = [];
  for (let rest = oneLine(text); rest !== ""; ) {
    if (lines.length + 1 >= most) return [...lines, clipped(rest, width)];
    const fits = start(rest, Math.max(width, 2));
    const space = fits.length === rest.length ? -1 : breakIn(rest, fits.length, width);
    const afterSlash = fits.length < rest.length ? fits.lastIndexOf("/") + 1 : 0;
    const line = space > 0 ? rest.slice(0, space) : fits.slice(0, afterSlash > 1 ? afterSlash : undefined);
    lines.push(line);
    rest = rest.slice(line.length).trimStart();
  }
  return lines;
}

/** The last space up to `end`. Code in backticks is there to be copied, so it moves down whole if a line can hold it. */
function breakIn(text: string, end: number, width: number): number {
  const space = text.lastIndexOf(" ", end);
  const code = [...text.slice(0, end + width).matchAll(/`[^`]*`\S*/g)].findLast(({ index }) => index < space);
  const isSplit = code && code.index + code[0].length > space && columns(code[0]) <= width;
  const before = isSplit ? text.lastIndexOf(" ", code.index) : -1;
  return before > 0 ? before : space;
}

/** A label, and lines that hang beside it. */
export function hanging(label: string, indent: number, lines: string[]): string[] {
  return lines.map((line, index) => (index === 0 ? label : " ".repeat(indent)) + line);
}

/** Blocks of lines, with a blank line between those that have any. */
export function paragraphs(...blocks: string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
