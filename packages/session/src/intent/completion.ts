import { type Journal, valuesOf } from "./journal.ts";

/** From worst to best. */
export const COMPLETIONS = ["noop", "blocked", "completed_partial", "completed_full"] as const;
export type Completion = (typeof COMPLETIONS)[number];

/** Where two match at the same place, the first wins. */
const WORDS: [Completion, RegExp][] = [
  ["noop", /\b(?:no ?op|nothing|none|idle|(?:un|non ?|not )productive|no (?:changes?|work|progress))\b/],
  ["blocked", /\b(?<!not |longer )(?:blocked|stuck|failed|failure|abandoned|(?:un|not )successful)\b/],
  [
    "completed_partial",
    /\b(?:partial(?:ly)?|partly|mostly|half|almost|nearly|incomplete|unfinished|wip|in progress|(?:completed?|done|productive) (?:partial(?:ly)?|partly|in part)|(?:not|never|\w+n't)(?: \w+){0,2} (?:completed?|done|finish(?:ed)?|fixed|achieved|shipped))\b/,
  ],
  ["completed_full", /\b(?:productive|completed?|done|finished|success(?:ful)?|succeeded|shipped|achieved|fixed)\b/],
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
  return found.filter(({ at }) => at >= 0).sort((one, other) => one.at - other.at)[0]?.completion;
}
