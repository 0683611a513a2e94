import { appendFileSync } from "node:fs";
import { isMissionRecord } from "@mission-ledger/git/own-files";
import type { Commits } from "@mission-ledger/session/intent/score";
import type { SessionState } from "@mission-ledger/session/state";
import { askGit, checkoutOf, headOf } from "@mission-ledger/system/git";
import { callTimes } from "../calls.ts";
import { listSessions } from "../resolve.ts";
import { fileKey, openSession, type Session } from "../session.ts";

const MOST_COMMITS = 200;
/** Shared by the project's sessions: a line for each commit that one was seen to make. No session's key has a dot. */
const CLAIMS = ".commits";
/** How far from a commit a tool call is still a sign of who made it. */
const NEAR_MS = { watched: 15 * 60_000, unwatched: 60_000 };

export interface Span {
  since: string;
  /** HEAD at that time, if it is known. Git keeps whole seconds, and this tells before from after within one. */
  head: string | null | undefined;
  /** Files about the work, from the checkout's top. A commit of nothing else is not work. */
  paperwork?: string[];
  /** Whose commits are wanted. Without it, anybody's. */
  of?: { session: Session; state: SessionState };
}

/** Undefined outside git. */
export async function commitsSince(
  root: string,
  { since, head, paperwork = [], of }: Span,
): Promise<(Commits & { othersPaths: string[] }) | undefined> {
  const top = await checkoutOf(root);
  if (top === undefined) return undefined;
  const second = Math.floor(Date.parse(since) / 1000);
  const isWork = (path: string): boolean => !isMissionRecord(path) && !paperwork.includes(path);
  const all: Logged[] = [];
  for (const commit of await log(top, [`--max-age=${Math.max(second, 0)}`, "HEAD"])) {
    const { hash, time, paths } = commit;
    const isLater =
      head === undefined || time > second ? time * 1000 >= Date.parse(since) : !(await isWithin(top, hash, head));
    if (isLater && (paths.length === 0 || paths.some(isWork))) all.push(commit);
  }
  const own = of && all.length > 0 ? all.filter(await ownership(of.session, of.state, since)) : all;
  const pathsOf = (commits: Logged[]): string[] =>
    [...new Set(commits.flatMap(({ paths }) => paths))].filter(isWork).sort();
  const othersPaths = pathsOf(all.filter((commit) => !own.includes(commit)));
  return { hashes: own.map(({ hash }) => hash), paths: pathsOf(own), othersPaths };
}

/** Call it after a tool call that ran `git commit`. A session with no goal claims its commits too, or an idle one would get them. */
export async function claimHead({ root, folder, key }: Session): Promise<void> {
  const head = await headIn(root);
  if (head) appendFileSync(folder.place(CLAIMS), `${head} ${key}\n`);
}

/**
 * Git doesn't say which session made a commit. It is that of the first to claim it; else of the one with the nearest
 * tool call; else of those that have had a turn; else, unless hooks show it idle, of the one that asks.
 */
async function ownership(session: Session, state: SessionState, since: string): Promise<(commit: Logged) => boolean> {
  const { root, folder, id, now } = session;
  const { goal, host, retroAnswer } = state;
  const ownIds = [id, ...(goal?.movedFrom ?? [])];
  const claims = (folder.read(CLAIMS) ?? "").split("\n").map((line) => line.split(" "));
  const { sessions } = await listSessions(root);
  const seen = sessions.map((other) => ({
    isOwn: ownIds.includes(other.id),
    openedAt: Date.parse(other.state.openedAt ?? ""),
    lastTurnAt: Date.parse(other.state.goal?.lastTurnAt ?? ""),
    calls: callTimes(openSession(root, other.id, now), since),
  }));
  const hasWorked = !goal || goal.lastTurnAt !== null || seen.some(({ isOwn, calls }) => isOwn && calls.length > 0);
  const reach = goal ? NEAR_MS.watched : NEAR_MS.unwatched;
  return ({ hash, time }) => {
    const claim = claims.find(([claimed]) => claimed === hash)?.[1];
    if (claim !== undefined) return ownIds.some((own) => fileKey(own) === claim);
    const [start, end] = [time * 1000, time * 1000 + 1000];
    const present = seen.filter(({ isOwn, openedAt }) => isOwn || openedAt < end);
    // A call is noted when it ends, so one that was noted before the commit didn't make it, and ranks behind all others.
    const distance = (at: number): number => Math.abs(at - end) + (at < start ? reach : 0);
    const near = present.flatMap(({ isOwn, calls }) =>
      calls.filter((at) => Math.abs(at - end) <= reach).map((at) => ({ isOwn, distance: distance(at) })),
    );
    const [nearest] = near.sort(
      (one, other) => one.distance - other.distance || Number(other.isOwn) - Number(one.isOwn),
    );
    if (nearest) return nearest.isOwn;
    if (hasWorked) return true;
    if (present.some(({ isOwn, lastTurnAt }) => !isOwn && lastTurnAt >= Date.parse(since))) return false;
    return host === null || goal.judgedBy !== null || retroAnswer !== null;
  };
}

/** None if git no longer has these commits. */
export async function pathsChangedBy(root: string, hashes: string[]): Promise<string[]> {
  const revisions = hashes.filter((hash) => /^[0-9a-f]+$/.test(hash));
  const commits = revisions.length === 0 ? [] : await log(root, ["--no-walk", ...revisions]);
  return [...new Set(commits.flatMap(({ paths }) => paths))].filter((path) => !isMissionRecord(path)).sort();
}

export async function headIn(root: string): Promise<string | undefined> {
  return (await checkoutOf(root)) === undefined ? undefined : headOf(root);
}

interface Logged {
  hash: string;
  time: number;
  paths: string[];
}

async function log(top: string, revisions: string[]): Promise<Logged[]> {
  const options = ["--no-merges", "--no-renames", "--no-show-signature", "--root", "--name-only", "-z"];
  const range = [`--max-count=${MOST_COMMITS}`, ...revisions, "--"];
  // No path begins with a slash, so one marks the start of a commit. Before the first commit there is no answer.
  const output = (await askGit(top, ["log", "--format=%x00/%H %ct", ...options, ...range])) ?? "";
  return output
    .split("\0/")
    .slice(1)
    .map((entry) => {
      const [header = "", ...paths] = entry.replace("\0\n", "\0").split("\0").filter(Boolean);
      const [hash = "", time] = header.split(" ");
      return { hash, time: Number(time), paths };
    });
}

async function isWithin(top: string, hash: string, head: string | null): Promise<boolean> {
  return (
    head !== null && (hash === head || (await askGit(top, ["merge-base", "--is-ancestor", hash, head])) !== undefined)
  );
}
