import type { Commits } from "@mission-ledger/session/intent/score";
import { askGitSync, checkoutOfSync, headOfSync } from "@mission-ledger/system/git";

const MOST_COMMITS = 200;
const LEDGER_FOLDER = /(?:^|\/)\.mission\//;

export interface Span {
  since: string;
  /** HEAD at that time, if it is known. Git keeps whole seconds, and this tells before from after within one. */
  head: string | null | undefined;
  /** Files about the work, from the checkout's top. A commit of nothing else is not work. */
  paperwork?: string[];
}

/** Undefined outside git. */
export function commitsSince(root: string, { since, head, paperwork = [] }: Span): Commits | undefined {
  const top = checkoutOfSync(root);
  if (top === undefined) return undefined;
  const second = Math.floor(Date.parse(since) / 1000);
  const isWork = (path: string): boolean => !LEDGER_FOLDER.test(path) && !paperwork.includes(path);
  const isLater = ({ hash, time }: Logged): boolean =>
    head === undefined || time > second ? time * 1000 >= Date.parse(since) : !isWithin(top, hash, head);
  const commits = log(top, [`--max-age=${Math.max(second, 0)}`, "HEAD"]).filter(
    (commit) => isLater(commit) && (commit.paths.length === 0 || commit.paths.some(isWork)),
  );
  return {
    hashes: commits.map(({ hash }) => hash),
    paths: [...new Set(commits.flatMap(({ paths }) => paths))].filter(isWork).sort(),
  };
}

/** None if git no longer has these commits. */
export function pathsChangedBy(root: string, hashes: string[]): string[] {
  const revisions = hashes.filter((hash) => /^[0-9a-f]+$/.test(hash));
  const paths = revisions.length === 0 ? [] : log(root, ["--no-walk", ...revisions]).flatMap((commit) => commit.paths);
  return [...new Set(paths)].filter((path) => !LEDGER_FOLDER.test(path)).sort();
}

export function headIn(root: string): string | undefined {
  return checkoutOfSync(root) === undefined ? undefined : headOfSync(root);
}

interface Logged {
  hash: string;
  time: number;
  paths: string[];
}

function log(top: string, revisions: string[]): Logged[] {
  const options = ["--no-merges", "--no-renames", "--no-show-signature", "--root", "--name-only", "-z"];
  const range = [`--max-count=${MOST_COMMITS}`, ...revisions, "--"];
  // No path begins with a slash, so one marks the start of a commit. Before the first commit there is no answer.
  const output = askGitSync(top, ["log", "--format=%x00/%H %ct", ...options, ...range]) ?? "";
  return output
    .split("\0/")
    .slice(1)
    .map((entry) => {
      const [header = "", ...paths] = entry.replace("\0\n", "\0").split("\0").filter(Boolean);
      const [hash = "", time] = header.split(" ");
      return { hash, time: Number(time), paths };
    });
}

function isWithin(top: string, hash: string, head: string | null): boolean {
  return head !== null && (hash === head || askGitSync(top, ["merge-base", "--is-ancestor", hash, head]) !== undefined);
}
