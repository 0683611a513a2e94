// Finds the suppressions that a change adds, for the tools that the criteria run. A file's are counted before and after,
// so that editing a line which has one adds none. One that came from another file with the line that it covers has
// only moved.

import { oneLine } from "@mission-ledger/core/plain";
import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import { listed, shortened } from "@mission-ledger/core/words";
import { type Check, idsOf } from "./checks.ts";
import type { FileDiff } from "./diff.ts";
import type { Tool } from "./tools.ts";

interface Suppression {
  path: string;
  line: number;
  words: string;
  isWide: boolean;
  /** Its line or, if it stands alone there, the next. */
  covers: string;
}

const LONGEST_WORDS = 80;
const WORD = /[\w@/!-]+/g;

export function newSuppressions(diff: FileDiff[], checks: Check[]): Record<"weakenings" | "listed", CheckChange[]> {
  const found = new Map<string, { suppression: Suppression; checks: Check[] }>();
  for (const tool of new Set(checks.flatMap(({ tools }) => tools))) {
    for (const suppression of addedFor(tool, diff)) {
      const key = `${suppression.path}:${suppression.line}:${suppression.words}`;
      const running = checks.filter(({ tools }) => tools.includes(tool));
      found.set(key, { suppression, checks: [...(found.get(key)?.checks ?? []), ...running] });
    }
  }
  const summary = (areWeakenings: boolean): CheckChange[] => {
    const chosen = [...found.values()].filter(
      (one) => (one.suppression.isWide || one.checks.some(({ failsOnTip }) => failsOnTip)) === areWeakenings,
    );
    if (chosen.length === 0) return [];
    const places = chosen.map(
      ({ suppression: { words, path, line } }) => `${shortened(words, LONGEST_WORDS)} at ${path}:${line}`,
    );
    const files = [...new Set(chosen.map(({ suppression }) => suppression.path))];
    const criteria = idsOf(chosen.flatMap((one) => one.checks));
    return [{ kind: "suppression", files, criteria, detail: listed(places, 3) }];
  };
  return { weakenings: summary(true), listed: summary(false) };
}

function addedFor(tool: Tool, diff: FileDiff[]): Suppression[] {
  const [added, removed]: [Suppression[], Suppression[]] = [[], []];
  for (const { from, to, before, after, isCopy } of diff) {
    const isOld = from !== undefined && !isCopy;
    const [were, are] = [isOld ? inFile(tool, from, before, true) : [], inFile(tool, to, after, isOld)];
    // One that has gone to a line that was there without it hides something new.
    const isEdited = (one: Suppression, earlier: Suppression): boolean =>
      isNoWider(one, earlier) && (one.isWide || one.covers === earlier.covers || !before.includes(one.covers));
    const [gone, come] = unmatched(...unmatched(were, are, isSameLine), isEdited);
    removed.push(...gone);
    added.push(...come);
  }
  return unmatched(removed, added, isSameLine)[1];
}

/** It names the same rules as an earlier one, or fewer. */
function isNoWider({ words }: Suppression, earlier: Suppression): boolean {
  const [named, was] = [words.match(WORD) ?? [], earlier.words.match(WORD) ?? []];
  // One that only lost its end may name no rule any more, and so cover them all.
  const mayBeBare =
    named.length < was.length && earlier.words.startsWith(words) && !/^,/.test(earlier.words.slice(words.length));
  return !mayBeBare && named[0] === was[0] && named.every((word) => new Set<string>(was).has(word));
}

function isSameLine(one: Suppression, other: Suppression): boolean {
  return one.words === other.words && one.covers === other.covers;
}

/** What is left of two lists once those that match are paired off. */
function unmatched(
  were: Suppression[],
  are: Suppression[],
  matches: (one: Suppression, other: Suppression) => boolean,
): [Suppression[], Suppression[]] {
  const left = [...were];
  const added = are.filter((one) => {
    const index = left.findIndex((other) => one.isWide === other.isWide && matches(one, other));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
  return [left, added];
}

function inFile(tool: Tool, path: string | undefined, source: string, isOld: boolean): Suppression[] {
  // tsc reads JavaScript and declarations only if it is set to, and then these work there too.
  if (path === undefined || !(tool.reads.test(path) || tool.reads.test(path.replace(/(?:\.d)?\.[cm]?[jt]sx?$/, ".ts"))))
    return [];
  const wide = [...(tool.wide ?? []), ...(isOld ? (tool.wideInOldFile ?? []) : [])];
  const found = new Map<number, Suppression>();
  // Some patterns must start a line.
  const text = source.replace(/^\uFEFF/, "");
  let lines: string[] | undefined;
  for (const pattern of [...wide, ...(tool.narrow ?? [])]) {
    let [line, counted] = [1, 0];
    for (const { 0: match, index } of text.matchAll(pattern)) {
      lines ??= text.split("\n");
      line += text.slice(counted, index).split("\n").length - 1;
      counted = index;
      const own = lines[line - 1]?.trim() ?? "";
      const words = oneLine(match.replace(/^[\s/*<!-]+|\s--\s.*/g, "")).trim();
      const covers = own.startsWith(match.trim()) ? (lines[line]?.trim() ?? "") : own.replace(match.trim(), "").trim();
      const suppression = { path, line, words, isWide: wide.includes(pattern), covers };
      if (!found.has(index)) found.set(index, suppression);
    }
  }
  return [...found.values()];
}
