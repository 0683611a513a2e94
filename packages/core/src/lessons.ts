import { MAX_LESSON_LENGTH, MAX_LESSONS } from "./limits.ts";
import { oneLine } from "./plain.ts";
import type { Lesson } from "./state.ts";
import { cut } from "./words.ts";

/** Models dress a line in Markdown. One that starts with `>` quotes an earlier lesson. */
const LEARNED = /^[ \t#-]*(?:\* +|\d+\. +)?([*_`]*)LEARNED([*_`]*):(?:([*_`]+)(?=\s))?[ \t]*(\S.*)/gm;
const NOTHING = /^(?:none|nothing(?: new)?|n\/a)?\.?$/i;

/** The lines of an agent's message that start with `LEARNED:`. */
export function lessonsIn(message: string): string[] {
  return Array.from(message.matchAll(LEARNED), ([, opening, closing, closingLater, line = ""]) => {
    const text = line.trim();
    return opening && !closing && !closingLater && text.endsWith(opening) ? text.slice(0, -opening.length) : text;
  });
}

/** As a close records them: one short line each, and no more than a brief holds. */
export function lessonsToKeep(given: readonly string[]): string[] | undefined {
  const lines = given.map((text) => cut(oneLine(text).trim(), MAX_LESSON_LENGTH).trim());
  const kept = [...new Set(lines)].filter((text) => !NOTHING.test(text)).slice(-MAX_LESSONS);
  return kept.length > 0 ? kept : undefined;
}

/** One that is learned again moves to the end, so that repeats push no other out. */
export function withLessons(known: readonly Lesson[], sprint: string, learned: readonly string[]): Lesson[] {
  const others = known.filter(({ text }) => !learned.includes(text));
  return [...others, ...learned.map((text) => ({ text, sprint }))].slice(-MAX_LESSONS);
}
