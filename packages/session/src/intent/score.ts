import { counted, cut, listed } from "@mission-ledger/core/words";
import type { ContractOutcome, Dimension, Intent } from "../events.ts";
import { type Completion, type Journal, readJournal, statedCompletion, valuesOf } from "./journal.ts";
import { type Pivot, pivotsIn } from "./route.ts";
import { categoryGroup, rounded } from "./stats.ts";
import { mentionsIn } from "./task-mention.ts";

export type Dimensions = ContractOutcome["dimensions"];

export const DIMENSIONS = ["task", "category", "completion", "commits", "route"] as const;

const WEIGHTS = { task: 0.2, category: 0.05, completion: 0.5, commits: 0.25 } as const;
const NOOP_CEILING = 0.3;
/** The most that work can get on the agent's word alone. */
const UNSUPPORTED_CEILING = 0.6;
const KEPT_AFTER_PIVOT = { explained: 0.8, unexplained: 0.55 };

const COMPLETION_SCORES: Record<Completion, number> = {
  completed_full: 1,
  completed_partial: 0.5,
  blocked: 0.2,
  noop: 0,
};

function routeScore(pivots: Pick<Pivot, "explained">[]): number {
  return pivots.reduce((score, { explained }) => score * KEPT_AFTER_PIVOT[explained ? "explained" : "unexplained"], 1);
}

/** The route multiplies the mean of the others. As one more term, it would pay a session for staying put and doing nothing. */
export function gradeOf(dimensions: Dimensions, state: Completion): number {
  let [earned, possible] = [0, 0];
  for (const [name, weight] of Object.entries(WEIGHTS)) {
    const { score } = dimensions[name as keyof typeof WEIGHTS];
    earned += weight * (score ?? 0);
    if (score !== null) possible += weight;
  }
  const mean = Math.min(earned / possible, state === "noop" ? NOOP_CEILING : 1);
  return rounded(mean * (dimensions.route.score ?? 1));
}

export type Plan = Pick<Intent, "task_id" | "category" | "target">;

export interface Commits {
  hashes: string[];
  paths: string[];
}

/** What a measurement or a goal's last state shows. It outranks the journal. */
export interface Known {
  completion: Completion;
  evidence: string;
  change: string;
  task?: Dimension;
  isOffTask?: boolean;
  /** Why nothing but the agent's word shows that the work was on the task. */
  unsupported?: string | undefined;
  /** The work went elsewhere, which is a change of route whether or not the journal tells of one. */
  strayed?: string;
}

export interface Evidence {
  journal: string | undefined;
  /** Undefined where there is no git to ask. */
  commits: Commits | undefined;
  known?: Known;
}

const QUOTE_LENGTH = 200;
const MOST_PATHS = 100;

/** Grades work against its plan. */
export function scoreContract(plan: Plan, { journal: text, commits, known }: Evidence): ContractOutcome {
  const journal = text?.trim() ? readJournal(text) : undefined;
  if (!journal && !known) return ungraded("there is no journal", commits);
  const told = journal ? pivotsIn(journal) : [];
  const pivots = known?.strayed && told.length === 0 ? [{ words: known.strayed, explained: false }] : told;
  const stated = journal && statedCompletion(journal);
  const state = known?.completion ?? stated?.completion ?? (commits?.hashes.length ? "completed_partial" : "noop");
  const dimensions: Dimensions = {
    task: known?.task ?? taskDimension(plan, journal, pivots, known !== undefined),
    category: categoryDimension(plan, journal),
    completion: completionDimension(known, stated),
    commits: commitsDimension(commits),
    route: journal || known?.strayed ? routeDimension(pivots) : noEvidence("there is no journal"),
  };
  const grade = Math.min(gradeOf(dimensions, state), known?.isOffTask ? UNSUPPORTED_CEILING : 1);
  const withheld = grade > UNSUPPORTED_CEILING ? known?.unsupported : undefined;
  if (withheld) dimensions.task = noEvidence(`no check proved it, and ${withheld}`);
  const change = known?.change ?? (journal && valuesOf(journal, "task state change", "task state", "task status")[0]);
  const description = stated?.words ?? journal?.sentences[0] ?? known?.evidence;
  return {
    state,
    description: description ? cut(description, QUOTE_LENGTH) : null,
    task_state_change: change ? cut(change, QUOTE_LENGTH) : null,
    ...deliverables(commits),
    grade: withheld ? null : grade,
    pivoted: pivots.length > 0,
    dimensions,
  };
}

/** An outcome that stays out of averages. */
export function ungraded(why: string, commits: Commits | undefined): ContractOutcome {
  const none = noEvidence(why);
  return {
    state: "no_journal",
    description: null,
    task_state_change: null,
    ...deliverables(commits),
    grade: null,
    pivoted: false,
    dimensions: { task: none, category: none, completion: none, commits: commitsDimension(commits), route: none },
  };
}

export function deliverables(
  commits: Commits | undefined,
): Pick<ContractOutcome, "deliverable_paths" | "lessons_updated"> {
  const paths = commits?.paths ?? [];
  return {
    deliverable_paths: paths.slice(0, MOST_PATHS),
    lessons_updated: paths.filter((path) => /(?:^|\/)lessons\//i.test(path)).slice(0, MOST_PATHS),
  };
}

/** A last message was not written to be graded, so its silence about the task counts for nothing either way. */
function taskDimension(plan: Plan, journal: Journal | undefined, pivots: Pivot[], isLastMessage: boolean): Dimension {
  const names = [plan.task_id, plan.target].filter((name) => name !== null);
  if (names.length === 0) return noEvidence("the contract names no task");
  if (!journal) return noEvidence("there is no journal");
  const mentions = mentionsIn(journal, names);
  const left = mentions.find(({ kind }) => kind === "left");
  const worked = mentions.find(({ kind }) => kind === "worked" || (kind === "named" && !left && pivots.length === 0));
  if (worked) return { score: 1, evidence: quote(worked.words) };
  const named = left ?? mentions[0];
  if (named) return { score: 0, evidence: `Named only as what was left: ${quote(named.words)}` };
  return { ...noEvidence("the journal doesn't speak of the task"), score: isLastMessage ? null : 0 };
}

function categoryDimension({ category }: Plan, journal: Journal | undefined): Dimension {
  if (category === null) return noEvidence("the contract names no category");
  const [stated] = journal ? valuesOf(journal, "category", "work category", "session category") : [];
  if (!stated) return noEvidence("the journal has no Category line");
  const matches = categoryGroup(stated) === categoryGroup(category);
  return { score: Number(matches), evidence: `Planned ${quote(category)}, and the journal says ${quote(stated)}.` };
}

/** A missing outcome scores zero. If it dropped out, leaving the line off would beat an honest "partial". */
function completionDimension(known: Known | undefined, stated: ReturnType<typeof statedCompletion>): Dimension {
  if (known) return { score: COMPLETION_SCORES[known.completion], evidence: known.evidence };
  if (stated) return { score: COMPLETION_SCORES[stated.completion], evidence: quote(stated.words) };
  return { ...noEvidence("the journal has no Outcome of productive, completed, partial, blocked or noop"), score: 0 };
}

function commitsDimension(commits: Commits | undefined): Dimension {
  if (!commits) return noEvidence("the work is not kept in git");
  const { hashes } = commits;
  if (hashes.length === 0) return { score: 0, evidence: "No commits since the contract was made." };
  const short = hashes.map((hash) => hash.slice(0, 7));
  return { score: 1, evidence: `${counted(hashes.length, "commit")}: ${listed(short, 5)}` };
}

function routeDimension(pivots: Pivot[]): Dimension {
  const [first] = pivots;
  if (!first) return { score: 1, evidence: "No change of route." };
  const unexplained = pivots.filter(({ explained }) => !explained);
  const count = counted(pivots.length, "change of route", "changes of route");
  return {
    score: rounded(routeScore(pivots)),
    evidence: `${count}, ${unexplained.length} without a reason: ${quote((unexplained[0] ?? first).words)}`,
  };
}

function noEvidence(why: string): Dimension {
  return { score: null, evidence: `No evidence: ${why}.` };
}

function quote(words: string): string {
  return `"${cut(words, QUOTE_LENGTH)}"`;
}
