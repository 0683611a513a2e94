import { type Journal, valuesOf } from "./journal.ts";

/** From worst to best. */
export const COMPLETIONS = ["noop", "blocked", "completed_partial", "completed_full"] as const;
export type Completion = (typeof COMPLETIONS)[number];

const SUCCESS = /\b(?:productive|completed?|done|finished|success(?:ful)?|succeeded|shipped|achieved|fixed)\b/;
const CLAUSE_END = /[,;:.!?—–]| --? |\b(?:but|so)\b/;
const IMPOSSIBLE = /\b(?:can ?not|can'?t|could ?not|couldn'?t|unable|impossible|not (?:able|possible)|no way)\b/;
const NEGATOR =
  /\b(?:no(?! longer (?:blocked|stuck))|not(?! only| blocked)|never|neither|nor|without|hardly|barely|scarcely|zero|little|(?:far|way) from|less than|short of|yet to|to be|to get|will be|(?:is|was|did|has|have)nt)\b|n't\b/;

/** Where two match at the same place, the first wins. */
const WORDS: [Completion, RegExp][] = [
  ["noop", /\b(?:no ?op|nothing|none|idle|(?:un|non ?|not )productive|no (?:changes?|work|progress))\b/],
  ["blocked", /\b(?<!not |longer )(?:blocked|stuck|failed|failure|abandoned|(?:un|not )successful)\b/],
  [
    "completed_partial",
    /\b(?:partial(?:ly)?|partly|mostly|half|almost|nearly|incomplete|unfinished|wip|in progress|(?:completed?|done|productive) (?:partial(?:ly)?|partly|in part)|(?:not|never|\w+n't)(?: (?!but\b)\w+){0,2} (?:completed?|done|finish(?:ed)?|fixed|achieved|shipped))\b/,
  ],
  ["completed_full", SUCCESS],
];
/** A template's list of choices, which nobody filled in. */
const CHOICES = /^\W*\w+ ?[|/] ?\w+ ?[|/] ?\w+/;

/** The outcome that the journal states, and the words that it does so in. */
export function statedCompletion(journal: Journal): { completion: Completion; words: string } | undefined {
  for (const words of valuesOf(
    journal,
    "outcome",
    "session outcome",
    "final outcome",
    "outcomes",
    "result",
    "status",
  )) {
    const completion = completionIn(words);
    if (completion) return { completion, words };
  }
  return undefined;
}

/** The first such word decides, so "productive, though blocked at first" is productive. */
function completionIn(words: string): Completion | undefined {
  if (CHOICES.test(words)) return undefined;
  const text = words.toLowerCase().replace(/[\p{Pd}_( ]+/gu, " ");
  const found = WORDS.map(([completion, pattern]) => ({ completion, at: text.search(pattern) }));
  const first = found.filter(({ at }) => at >= 0).sort((one, other) => one.at - other.at)[0]?.completion;
  return first === "completed_full" ? unlessDenied(words) : first;
}

/** A word of success means none after a negator in its own clause. */
function unlessDenied(words: string): Completion {
  const clauses = words.toLowerCase().replaceAll("_", " ").split(CLAUSE_END);
  const success = clauses.map((clause) => SUCCESS.exec(clause)).find((found) => found !== null);
  const before = success?.input.slice(0, success.index).replaceAll("-", " ") ?? "";
  if (IMPOSSIBLE.test(before)) return "blocked";
  if (!NEGATOR.test(before)) return "completed_full";
  return success?.[0].startsWith("succe") ? "blocked" : "completed_partial";
}
