import { join } from "node:path";
import { plain } from "@mission-ledger/core/plain";
import { cut, shortened } from "@mission-ledger/core/words";
import type { CheckOutput } from "@mission-ledger/engine/brief/page";
import type { Gathered } from "@mission-ledger/engine/source";
import { isMissionRecord } from "@mission-ledger/git/own-files";
import { sprintFile } from "@mission-ledger/landing/sprint-files";
import { outputIn } from "@mission-ledger/measure/check-log";
import type { Home } from "@mission-ledger/project/home/home";
import { askGit, gitTop } from "@mission-ledger/system/git";
import { endOfLog } from "@mission-ledger/system/output";
import { learnSecrets, maskSecrets } from "@mission-ledger/system/secrets";
import type { History } from "@mission-ledger/views/history/history";
import { commitsOf } from "@mission-ledger/views/history/sprint-words";
import {
  type Change,
  type Commit,
  commitsFor,
  type FileChange,
  isCommitId,
  MOST_GAPS,
  spanOf,
  sprintsShown,
} from "@mission-ledger/views/report/evidence";
import { unsettled } from "@mission-ledger/views/report/report";
import { hasFinding } from "@mission-ledger/views/sprint-facts";
import { criteriaStatus } from "@mission-ledger/views/status";
import { checkOutput } from "./check-output.ts";

const MOST_FILES = { commit: 20, change: 100 };
const MOST_COMMITS = { ofSprint: 10, ofReview: 5 };
const LONGEST = { output: 4000, patch: 24_000, lastWords: 600, line: 400 };
/** No program from the repository's settings runs, and a huge file is counted as binary instead of being read. */
const GIT = [
  "--literal-pathspecs",
  "-c",
  "core.bigFileThreshold=1m",
  "-c",
  "core.quotePath=false",
  "-c",
  "log.showSignature=false",
];
const DIFF = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-relative"];
const LOG = ["log", "--no-walk=unsorted", "--ignore-missing", "--root", "--encoding=UTF-8", ...DIFF];

/** What git and the local logs can add to a report: masked, since a report is sent to others, and bounded. */
export async function gatherEvidence(home: Home, history: History, withOutput: boolean): Promise<Gathered> {
  await learnSecrets(home.root, history.state.approval?.mission.carry);
  const top = gitTop(home.root);
  const sprints = sprintsShown(history);
  const gaps = unsettled(criteriaStatus(history.state)).slice(0, MOST_GAPS);
  const claims = gaps.flatMap(({ id, awaitingReview }): [string, string[]][] =>
    awaitingReview ? [[id, commitsFor(history, id).slice(-MOST_COMMITS.ofReview)]] : [],
  );
  const ids = [
    ...sprints.flatMap((one) => commitsOf(one).slice(-MOST_COMMITS.ofSprint)),
    ...claims.flatMap(([, own]) => own),
  ];
  const span = spanOf(history);
  const evidence: Gathered = {
    commits: top ? await readCommits(top, ids.filter(isCommitId)) : new Map(),
    change: top && span ? await readChange(top, span) : undefined,
    patches: new Map(),
    outputs: new Map(),
    brokenOutputs: new Map(),
    lastWords: new Map(),
  };
  for (const [id, own] of claims) {
    const patch = top && (await readPatch(top, own, evidence.commits));
    if (patch) evidence.patches.set(id, patch);
  }
  if (!withOutput) return evidence;
  for (const { id } of gaps) {
    const output = shownOutput(home, id);
    if (output !== undefined) evidence.outputs.set(id, output);
  }
  for (const { opened, closed } of sprints) {
    const broken =
      closed &&
      hasFinding(closed.data, "regressed", "worse") &&
      outputIn(join(home.local.path, sprintFile(opened.id, "broken.log")));
    if (broken) evidence.brokenOutputs.set(opened.id, bothEnds(broken));
    if (closed?.data.outcome !== "aborted" || hasFinding(closed.data, "agent-error", "cut-short")) continue;
    const end = endOfLog(join(home.local.path, sprintFile(opened.id, "output.log")), 32 * 1024);
    if (end) evidence.lastWords.set(opened.id, shareable(end).slice(-LONGEST.lastWords));
  }
  return evidence;
}

/** What a criterion's command last printed, masked and bounded. */
export function shownOutput(home: Home, criterion: string): string | undefined {
  const output = checkOutput(home, criterion);
  return output && bothEnds(output);
}

async function readCommits(top: string, ids: string[]): Promise<Map<string, Commit>> {
  if (ids.length === 0) return new Map();
  const args = [...GIT, ...LOG, "--stdin", "--numstat", "-z", "--format=%x00%x00%H %s"];
  const listing = (await askGit(top, args, { input: `${[...new Set(ids)].join("\n")}\n` })) ?? "";
  const found = listing.split(/\0{2,}(?=[0-9a-f]{40,64} )/).map((entry): [string, Commit] => {
    const [heading = "", ...files] = entry.split("\0");
    const [id = "", ...subject] = heading.split(" ");
    return [id, { subject: shareable(subject.join(" ")), ...changeOf(files, MOST_FILES.commit) }];
  });
  // A script may have recorded an abbreviation.
  const whole = new Map(found);
  return new Map(
    ids.flatMap((id): [string, Commit][] => {
      const commit = whole.get(id) ?? found.find(([full]) => full.startsWith(id))?.[1];
      return commit ? [[id, commit]] : [];
    }),
  );
}

async function readChange(top: string, [from, to]: [string, string]): Promise<Change | undefined> {
  const listing = await askGit(top, [...GIT, "diff", ...DIFF, "--numstat", "-z", from, to, "--"]);
  return listing === undefined ? undefined : changeOf(listing.split("\0"), MOST_FILES.change);
}

function changeOf(numstat: string[], most: number): Change {
  const files = numstat.flatMap((entry): FileChange[] => {
    const [, added, removed, path] = /^\n?(\d+|-)\t(\d+|-)\t(.+)$/s.exec(entry) ?? [];
    if (path === undefined || isMissionRecord(path)) return [];
    return [added === "-" ? { path } : { path, added: Number(added), removed: Number(removed) }];
  });
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const size = ({ added = 0, removed = 0 }: FileChange): number => added + removed;
  const largest = files.toSorted((one, other) => size(other) - size(one)).slice(0, most);
  return { files: largest, fileCount: files.length, added: sum("added"), removed: sum("removed") };
}

async function readPatch(top: string, ids: string[], commits: Map<string, Commit>): Promise<string> {
  const patches: string[] = [];
  for (const id of ids) {
    const paths = commits.get(id)?.files.map(({ path }) => path) ?? [];
    const args = [...GIT, ...LOG, "--patch", "--format=commit %h %s", id, "--", ...paths];
    if (paths.length > 0) patches.push((await askGit(top, args)) ?? "");
    const rest = (commits.get(id)?.fileCount ?? 0) - paths.length;
    if (rest > 0) patches.push(`[and ${rest} more files]`);
  }
  const whole = shortLines(shareable(patches.join("\n"))).join("\n");
  return whole.length <= LONGEST.patch
    ? whole
    : `${cut(whole, LONGEST.patch)}\n[the rest is left out: \`git show\` has it]`;
}

/** The first error and the summary, in whole lines. */
function bothEnds(output: CheckOutput): string {
  const lines = shortLines(shareable(output.start ? `${output.start}…\n${output.end}` : output.end));
  const taken = (some: string[]): string[] => {
    let used = 0;
    return some.slice(0, 15).filter((line) => {
      used += line.length + 1;
      return used <= LONGEST.output / 2;
    });
  };
  const [start, end] = [taken(lines), taken(lines.toReversed()).reverse()];
  return (start.length + end.length >= lines.length ? lines : [...start, "…", ...end]).join("\n");
}

function shortLines(text: string): string[] {
  return text.split("\n").map((line) => shortened(line, LONGEST.line));
}

/** Masked before it is cut, and after colour codes are gone, since part of a secret would not be found. */
function shareable(text: string): string {
  return maskSecrets(plain(text)).trimEnd();
}
