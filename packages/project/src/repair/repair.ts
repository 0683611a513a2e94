import { existsSync } from "node:fs";
import { relative } from "node:path";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { counted, listed } from "@mission-ledger/core/words";
import { writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import { contentsOf, linesOf, rewrite } from "@mission-ledger/store/file/rewrite";
import { IN_UTF16 } from "@mission-ledger/store/line";
import { missionFormat } from "@mission-ledger/store/mission-format";
import { type LinkedLine, type Salvage, salvage } from "@mission-ledger/store/salvage";
import type { Home } from "../home/home.ts";
import { checkedOut, fromLfs, linesAtRisk, linesEverCommitted } from "./committed.ts";
import { named } from "./lost-events.ts";
import { noMissionProblem, withoutGit } from "./verify.ts";

// A repair gathers every valid line: those of the file, those of HEAD's copy, and the missing parents that any commit
// still has. It keeps the events whose ancestors are all there, in fold order. If that would leave out a valid event,
// it refuses, unless a person has said to drop it. The old file is saved before the new one is written.

/** What a repair did. */
export interface Repaired {
  /** False if the ledger needed nothing, and was left byte for byte as it was. */
  repaired: boolean;
  /** How many it now holds. */
  events: number;
  /** How many were brought back from git. */
  restored: number;
  dropped: Dropped[];
  /** The copy of the file as it was, from the mission's root. */
  saved: string | null;
  warnings: string[];
}

/**
 * Keeps every valid line, brings back from git what is missing, and saves the old file first. Valid events whose
 * ancestor is gone for good are set aside only in the name of a person, `dropBy`. Otherwise it throws a `RefusalError`.
 */
export async function repair(home: Home, dropBy?: string): Promise<Repaired> {
  const { root, file, local } = home;
  const warnings: string[] = [];
  const head = await linesAtRisk(root).catch((error: Error) => withoutGit(error, warnings));
  const nothing = head ? undefined : noMissionProblem(home);
  if (nothing) throw new RefusalError(nothing);
  const copies = await copiesInGit(home, head ?? [], warnings);

  return file.whileLocked((): Repaired => {
    const before = contentsOf(file.path);
    const { lines, restored, dropped, loss, upgrade } = mend(before.lines, copies);
    if (upgrade) throw new RefusalError(upgrade);
    if (loss && dropBy === undefined)
      throw new RefusalError({ ...loss, message: [loss.message, ...warnings].join(" ") });
    if (before.isTorn) dropped.push({ line: before.lines.length + 1, cause: "it was cut short while being written" });

    const repaired = restored > 0 || dropped.length > 0;
    const saved = repaired && existsSync(file.path) ? relative(root, local.rescueFile(file.path)) : null;
    if (loss) {
      const record = { by: dropBy, ts: home.now(), saved, dropped };
      local.rescue("dropped.json", Buffer.from(`${JSON.stringify(record)}\n`));
    }
    if (repaired) rewrite(file, lines);
    if (lines.length > 0) writeGitAttributes(file.path);
    return { repaired, events: lines.length, restored, dropped, saved, warnings };
  });
}

/** Each version in LFS is a whole ledger, so the newest few hold all that is likely to be wanted. */
const LFS_VERSIONS_SEARCHED = 20;

/** Asks git before the lock is taken, since writers would have to wait for it. */
async function copiesInGit({ root, file }: Home, head: string[], warnings: string[]): Promise<Copies> {
  const lines = linesOf(file.path);
  const unreadable = sorted(lines).bad.map(({ text }) => text);
  const { lines: inLfs, missing } = await fromLfs(root, unreadable);
  const copies: Copies = { whole: [head, inLfs], history: [], missingFromLfs: missing };
  if (unreadable.length === 0 && sorted(lines.concat(head)).orphans.length === 0) return copies;

  const added =
    (await linesEverCommitted(root).catch((error) => withoutGit(error, warnings))) ?? new Map<string, string[]>();
  const isUnreadable = new Set(unreadable);
  for (const [commit, own] of added) {
    // A merge joins files as git stores them, so what a filter made of this commit's ledger may be in the file.
    if (own.length === 0 || !own.every((line) => isUnreadable.has(line))) continue;
    const copy = await checkedOut(root, commit);
    if (sorted(copy).bad.length === 0) copies.whole.push(copy);
  }
  copies.history = [...added.values()].flat();
  if (sorted(lines.concat(...copies.whole)).orphans.length === 0) return copies;
  const newest = [...added.values()].slice(0, LFS_VERSIONS_SEARCHED).flat();
  return { ...copies, history: copies.history.concat((await fromLfs(root, newest)).lines) };
}

function sorted(lines: string[]): Salvage {
  return salvage(lines, missionFormat.readLine);
}

/** A line of the file that the mended ledger leaves out. */
interface Dropped {
  line: number;
  cause: string;
}

/** What a repair would do. */
interface Mending {
  /** The mended ledger, in fold order. */
  lines: string[];
  /** How many of its events come from git. */
  restored: number;
  dropped: Dropped[];
  /** Set if good events may go, for want of an ancestor, an object in LFS or the right encoding. Only a person may decide that. */
  loss: Problem | undefined;
  /** Set if a line is from a newer release, which this one must not judge. */
  upgrade: Problem | undefined;
}

/** What git has of a ledger. */
interface Copies {
  /** Versions that the file should hold all of: HEAD's, and those that its unreadable lines stand for. */
  whole: string[][];
  /** Other lines, of which only missing parents are taken. */
  history: string[];
  missingFromLfs: string[];
}

const HASH_SHOWN = 12;
const NOTHING_LEFT = problem(
  "missing-events",
  "Cannot repair the ledger: no line of it is a valid event, and git has no copy that can be read. If a filter or an encoding changed it, undo that. Otherwise `mission repair --drop` sets the file aside, and the mission starts afresh.",
  "mission repair --drop",
);

function mend(file: string[], copies: Copies): Mending {
  const present = sorted(file);
  const inGit = copies.whole.map(sorted);
  const events = byHash([...inGit.flatMap(({ kept }) => kept), ...present.kept, ...present.orphans]);
  const missing = addAncestors(events, copies.history);
  const { kept, orphans } = sorted(Array.from(events.values(), ({ text }) => text));

  const whole = byHash(kept);
  const inFile = byHash([...present.kept, ...present.orphans]);
  const unfit = present.orphans.filter(({ hash }) => !whole.has(hash));
  const hasWrongSeq = ({ prev }: LinkedLine): boolean => prev.every((parent) => whole.has(parent));
  const cutOff = unfit.filter((event) => !hasWrongSeq(event));
  const newer = [present, ...inGit].flatMap(({ bad }) => bad).find(({ why }) => why.code === "upgrade");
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
    loss:
      (misencoded && encodingProblem(misencoded.line)) ??
      lfsProblem(copies.missingFromLfs) ??
      lossProblem(gone, cutOff) ??
      (kept.length === 0 && dropped.length > 0 ? NOTHING_LEFT : undefined),
    upgrade: newer?.why.at(newer.line),
  };
}

function byHash(events: LinkedLine[]): Map<string, LinkedLine> {
  return new Map(events.map((event) => [event.hash, event]));
}

/** Adds the ancestors that the history can supply, and returns the hashes of those that it can't. */
function addAncestors(events: Map<string, LinkedLine>, history: string[]): Set<string> {
  const missing = new Set<string>();
  const { kept, orphans } = sorted(history);
  const found = byHash([...kept, ...orphans]);
  // A map's iterator also visits what is added on the way.
  for (const { prev } of events.values()) {
    for (const hash of prev.filter((parent) => !events.has(parent))) {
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

function lfsProblem(missing: string[]): Problem | undefined {
  if (missing.length === 0) return undefined;
  const ids = listed(missing.map((id) => id.slice(0, HASH_SHOWN)));
  const message = `Cannot repair the ledger: it points to ${counted(missing.length, "object")} that Git LFS can't supply here (${ids}). Install git-lfs, run \`git lfs fetch --all\` and repair again. Otherwise \`mission repair --drop\` goes on without those events.`;
  return problem("missing-events", message, "git lfs fetch --all");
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

function ranges(lines: number[]): string {
  const firsts = lines.filter((line, index) => lines[index - 1] !== line - 1);
  const lasts = lines.filter((line, index) => lines[index + 1] !== line + 1);
  return listed(firsts.map((first, index) => (first === lasts[index] ? `${first}` : `${first} to ${lasts[index]}`)));
}
