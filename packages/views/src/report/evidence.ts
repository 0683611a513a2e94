import { isOfType } from "@mission-ledger/core/event";
import { counted } from "@mission-ledger/core/words";
import { gapOf, type History, type SprintRecord } from "../history/history.ts";
import { factsOf } from "../history/sprint-words.ts";
import { given } from "../values.ts";

// What git and the local logs add to the ledger. This package reads neither, so the caller gathers it, masked.

/** The counts are absent for a binary file. */
export interface FileChange {
  path: string;
  added?: number;
  removed?: number;
}

export interface Change {
  /** The largest few. The counts beside it are of all. */
  files: FileChange[];
  fileCount: number;
  added: number;
  removed: number;
}

export interface Commit extends Change {
  subject: string;
}

export interface Evidence {
  /** By id. One that git doesn't have is absent. */
  commits: Map<string, Commit>;
  /** All that changed between the two commits of `span`. */
  change: Change | undefined;
  /** By criterion: the change that a person is to review. */
  patches: Map<string, string>;
  /** By criterion: what its command last printed. */
  outputs: Map<string, string>;
  /** By sprint: what the first criterion that it harmed printed with its work. */
  brokenOutputs: Map<string, string>;
  /** By sprint: the end of what an agent printed before it failed. */
  lastWords: Map<string, string>;
  /** The person asked that no command's output be shown. */
  isOutputLeftOut: boolean;
  /** Hides secrets in the ledger's own words. */
  mask(text: string): string;
}

export const NO_EVIDENCE: Evidence = {
  commits: new Map(),
  change: undefined,
  patches: new Map(),
  outputs: new Map(),
  brokenOutputs: new Map(),
  lastWords: new Map(),
  isOutputLeftOut: false,
  mask: (text) => text,
};

export const MOST_GAPS = 50;
const MOST_NEWEST = 400;
const MOST_MARKED = 200;
const COMMIT_ID = /^[0-9a-f]{7,64}$/;

/** A ledger may hold any text where a commit belongs, and git must not take it for an option or a revision. */
export function isCommitId(text: string | undefined): text is string {
  return COMMIT_ID.test(text ?? "");
}

/** The sprints that a report has room for, newest first: the latest, and before those the ones that went wrong. */
export function sprintsShown({ sprints }: History): SprintRecord[] {
  const all = [...sprints.values()].filter(({ closed }) => closed?.data.outcome !== "skipped").reverse();
  const earlier = all.slice(MOST_NEWEST).filter((one) => one.broke.length > 0 || factsOf(one).findings?.length);
  return [...all.slice(0, MOST_NEWEST), ...earlier.slice(0, MOST_MARKED)];
}

/** The commits of the sprints that claimed a review, oldest first. */
export function commitsFor({ sprints }: History, criterion: string): string[] {
  const own = [...sprints.values()].filter((one) => gapOf(one) === criterion && one.closed?.data.landed !== false);
  return own.flatMap(({ closed }) => closed?.data.commits ?? []).filter(isCommitId);
}

/** The commit that was first measured, and the newest that the ledger knows to be on the branch. */
export function spanOf({ events }: History): [from: string, to: string] | undefined {
  const commits = events.flatMap((event) => {
    if (isOfType(event, "state.assessed")) return given([event.data.commit]);
    return isOfType(event, "sprint.closed") && event.data.landed !== false ? (event.data.commits ?? []) : [];
  });
  const [from, to] = [commits[0], commits.at(-1)];
  return isCommitId(from) && isCommitId(to) && from !== to ? [from, to] : undefined;
}

export function changeText({ fileCount, added, removed }: Change): string {
  return `${counted(fileCount, "file")}, +${added} −${removed}`;
}

/** The cause of a missing number may quote the command's output. */
export function withoutQuote(cause: string): string {
  return cause.startsWith("no number") ? "no number" : cause;
}
