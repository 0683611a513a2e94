import type { MissionEvent } from "@mission-ledger/core/event";
import { type Problem, problem } from "@mission-ledger/core/problem";
import { counted, listed } from "@mission-ledger/core/words";
import type { LineReader } from "@mission-ledger/store/line";
import { IN_UTF16 } from "@mission-ledger/store/line";
import { type LinkedLine, salvage } from "@mission-ledger/store/salvage";
import { named } from "./lost-events.ts";

/** A line of the file that the mended ledger leaves out. */
export interface Dropped {
  line: number;
  cause: string;
}

/** What a repair would do. */
export interface Mending {
  /** The mended ledger, in fold order. */
  lines: string[];
  /** How many of its events come from git. */
  restored: number;
  dropped: Dropped[];
  /** Set if good events would go, for want of an ancestor or the right encoding. Only a person may decide that. */
  loss: Problem | undefined;
  /** Set if a line is from a newer release, which this one must not judge. */
  upgrade: Problem | undefined;
}

export interface Copies {
  file: string[];
  head: Iterable<string>;
  /** Asked for only if a parent is in neither of the others. */
  history(): Iterable<string>;
}

const HASH_SHOWN = 12;

export function mend({ file, head, history }: Copies, readLine: LineReader<MissionEvent>): Mending {
  const present = salvage(file, readLine);
  const events = byHash([...salvage(head, readLine).kept, ...present.kept, ...present.orphans]);
  const missing = addAncestors(events, () => {
    const { kept, orphans } = salvage(history(), readLine);
    return byHash([...kept, ...orphans]);
  });
  const { kept, orphans } = salvage(
    Array.from(events.values(), ({ text }) => text),
    readLine,
  );

  const whole = byHash(kept);
  const inFile = byHash([...present.kept, ...present.orphans]);
  const unfit = present.orphans.filter(({ hash }) => !whole.has(hash));
  const hasWrongSeq = ({ prev }: LinkedLine): boolean => prev.every((parent) => whole.has(parent));
  const cutOff = unfit.filter((event) => !hasWrongSeq(event));
  const newer = present.bad.find(({ why }) => why.code === "upgrade");
  const misencoded = present.bad.find(({ why }) => why.message === IN_UTF16);
  const dropped = [
    ...present.bad.map(({ line, why }) => ({ line, cause: why.message })),
    ...unfit.map((event) => ({
      line: event.line,
      cause: hasWrongSeq(event) ? "its seq is not what its parents make it" : "an ancestor of its event is missing",
    })),
  ];
  const gone = [...missing, ...orphans.filter(hasWrongSeq).map(({ hash }) => hash)];
  return {
    lines: kept.map(({ text }) => text),
    restored: kept.filter(({ hash }) => !inFile.has(hash)).length,
    dropped: dropped.sort((one, other) => one.line - other.line),
    loss: misencoded ? encodingProblem(misencoded.line) : lossProblem(gone, cutOff),
    upgrade: newer?.why.at(newer.line),
  };
}

function byHash(events: LinkedLine[]): Map<string, LinkedLine> {
  return new Map(events.map((event) => [event.hash, event]));
}

/** Adds the ancestors that `search` can supply, and returns the hashes of those that it can't. */
function addAncestors(events: Map<string, LinkedLine>, search: () => Map<string, LinkedLine>): Set<string> {
  const missing = new Set<string>();
  let found: Map<string, LinkedLine> | undefined;
  // A map's iterator also visits what is added on the way.
  for (const { prev } of events.values()) {
    for (const hash of prev.filter((parent) => !events.has(parent))) {
      found ??= search();
      const parent = found.get(hash);
      if (parent) events.set(hash, parent);
      else missing.add(hash);
    }
  }
  return missing;
}

function encodingProblem(line: number): Problem {
  const message = `Cannot repair the ledger at line ${line}: ${IN_UTF16}. Convert it, or \`mission repair --drop\` sets those lines aside.`;
  return problem("ledger-damaged", message);
}

function lossProblem(gone: string[], cutOff: LinkedLine[]): (Problem & { lines: number[] }) | undefined {
  if (cutOff.length === 0) return undefined;
  const lines = cutOff.map(({ line }) => line).sort((one, other) => one - other);
  const hashes = listed(gone.map((hash) => hash.slice(0, HASH_SHOWN)));
  const message = [
    `Cannot repair the ledger: neither the file nor git's history has a valid copy of ${counted(gone.length, "event")} (hash ${hashes}).`,
    "If another clone has one, fetch from it and repair again.",
    `Otherwise \`mission repair --drop\` sets aside what descends from there: ${lines.length === 1 ? "line" : "lines"} ${ranges(lines)} (${named(cutOff)}).`,
  ].join(" ");
  return { code: "missing-events", message, hint: "mission repair --drop", lines };
}

function ranges(sorted: number[]): string {
  const firsts = sorted.filter((line, index) => sorted[index - 1] !== line - 1);
  const lasts = sorted.filter((line, index) => sorted[index + 1] !== line + 1);
  return listed(firsts.map((first, index) => (first === lasts[index] ? `${first}` : `${first} to ${lasts[index]}`)));
}
