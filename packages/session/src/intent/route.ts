import type { Journal } from "./journal.ts";

/** A change of route, in the journal's words. */
export interface Pivot {
  words: string;
  explained: boolean;
}

const TURNING =
  /\b(?:(?:switch(?:ed|ing)|pivot(?:ed|ing)?|shifted)(?: over| away| back| focus| tasks?| instead| gears)? (?:to|from)|pivoted|moved on to|changed (?:course|direction|tack|route|plans?))\b|^pivot: (?!no\b|none|n\/a|false)/i;
const LEAVING = /\b(?:gave up on|(?:^|(?<=\b(?:i|we|then|so|and) ))abandoned(?= \S))\b/i;
const DENIED = /(?:\b(?:no|not|never|without|nor)|n't)(?: \w+)? $/i;
const OBSTACLE =
  /\b(?<!not )(?:blocked (?:by|on)|(?:was|is|were|got) blocked|waiting (?:on|for)|depends on|stuck on|(?:was|is|were) (?:down|unavailable)|kept failing)\b/i;
const BECAUSE = new RegExp(
  [
    String.raw`\b(?:because|due to|owing to|thanks to|on account of|as a result of|since(?! \d| then)|as (?:it|the|there|(?:\S+ ){1,3}(?:was|were|is|had|asked))|reason ?(?::|was|is|being))|, so\b`,
    // What it was done on: "per diversity signal", "at Ada's request", "after the build failed".
    String.raw`\b(?:(?:as )?per(?![ -](?:se|second|minute|hour|day|week|month|cent)\b|-)|(?<!the )given|based on|according to|in (?:response to|light of|view of|line with)|(?:prompted|triggered|driven|suggested|recommended|requested|directed) by|as (?:requested|asked|instructed|directed|suggested|advised|recommended))\b`,
    String.raw`\b(?:at|(?<!working )on|following) (?:\S+ ){0,3}(?:request|advice|suggestion|recommendation|instructions?|signal|warning|feedback)\b`,
    String.raw`\b(?:after|when) (?:\S+ ){1,6}(?:failed|broke|crashed|went down|timed out|turned out|proved|showed|flagged|asked)\b`,
    String.raw`\b(?:after|on) (?:finding|seeing|noticing|discovering|reali[sz]ing)\b`,
    String.raw`\b(?:in order to|so that|so as to|to (?:avoid|unblock|keep)|for (?:the sake of|diversity|variety))\b`,
  ].join("|"),
  "i",
);
const FOLLOWING_REASON = /^(?:reason|why|because|(?:this|that|it) (?:was|is) (?:because|due to)|the reason)\b/i;

const FILLER = /^(?:the|a|an|it|instead)$/;
/** Keeps a huge journal quick to score. */
const MOST_COMPARED = 20;

export function pivotsIn({ sentences }: Journal): Pivot[] {
  const pivots: Pivot[] = [];
  for (const [index, words] of sentences.entries()) {
    if (!isPivot(words)) continue;
    const [before = "", after = ""] = [sentences[index - 1], sentences[index + 1]];
    const explained =
      BECAUSE.test(words) ||
      OBSTACLE.test(words) ||
      (!isPivot(before) && OBSTACLE.test(before)) ||
      (!isPivot(after) && (FOLLOWING_REASON.test(after) || OBSTACLE.test(after)));
    // "Gave up on A. Switched to B." is one change.
    const begun = isPivot(before) && !arrives(before) && arrives(words) ? pivots.pop() : undefined;
    pivots.push({ words, explained: explained || begun?.explained === true });
  }
  return withoutRepeats(pivots);
}

/** A summary and the details often tell of the same change. A reason in either will do. */
function withoutRepeats(pivots: Pivot[]): Pivot[] {
  const distinct: (Pivot & Ends)[] = [];
  for (const pivot of pivots) {
    const ends = endsOf(pivot.words);
    const same = distinct
      .slice(-MOST_COMPARED)
      .find((other) => other.words === pivot.words || isSameChange(other, ends));
    if (same) same.explained ||= pivot.explained;
    else distinct.push({ ...pivot, ...ends });
  }
  return distinct;
}

/** The words for what was left and for what was taken up. Either may be empty. */
type Ends = Record<"from" | "to", string[]>;

function endsOf(sentence: string): Ends {
  const change = sentence.slice(Math.max(0, sentence.search(TURNING)));
  const [clause = ""] = (change.split(BECAUSE, 1)[0] ?? "")
    .toLowerCase()
    .split(/[,;(—–]| (?:and|after|when|which) /, 1);
  const named = (pattern: RegExp): string[] =>
    (pattern.exec(clause)?.[1]?.match(/[\p{L}\p{N}]+/gu) ?? [])
      .filter((word) => !FILLER.test(word))
      .slice(0, MOST_COMPARED);
  return { from: named(/\b(?:from|gave up on|abandoned) (.*?)(?: to |$)/), to: named(/\bto (.*?)(?: from |$)/) };
}

function isSameChange(one: Ends, other: Ends): boolean {
  const end = one.to.length > 0 && other.to.length > 0 ? "to" : "from";
  const isWithin = (part: string[], whole: string[]): boolean =>
    part.length > 0 && part.every((word) => whole.includes(word));
  return isWithin(one[end], other[end]) || isWithin(other[end], one[end]);
}

function isPivot(sentence: string): boolean {
  const at = [TURNING, LEAVING].map((pattern) => sentence.search(pattern)).find((index) => index >= 0);
  return at !== undefined && !DENIED.test(sentence.slice(Math.max(0, at - 30), at));
}

function arrives(sentence: string): boolean {
  return TURNING.test(sentence) && /\bto\b/i.test(sentence.split(BECAUSE, 1)[0] ?? "");
}
