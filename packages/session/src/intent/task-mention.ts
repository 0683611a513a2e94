import type { Journal } from "./journal.ts";

/** How a sentence names the task: as work done, as something left, or only by name. */
export interface Mention {
  kind: "worked" | "left" | "named";
  words: string;
}

const SMALL_WORDS = new Set("a an the and or of to in on for with is it be so that make fix add all".split(" "));
/** Most paths have one of these, whatever the work was. */
const COMMON_IN_PATHS = new Set("src lib app test tests spec index main code file files package packages".split(" "));
/** A shorter word is the start of too many others. */
const SHORTEST_PREFIX = 4;
const WORD = /[\p{L}\p{N}]+(?:[-_][\p{L}\p{N}]+)*/gu;
/** A character of a script that puts spaces between its words. */
const SPACED = String.raw`[\p{LC}\p{N}]`;
/** The share of a name's words that a sentence needs, to name it in other words. */
const ENOUGH_WORDS = 0.75;
const LOOK_AROUND = 200;

const WORKING =
  "work(?:ed|ing) on|fix(?:ed|ing)|finished|completed|implemented|resolved|solved|closed|shipped|landed|investigated|debugged|reproduced|started|began|continued|resumed|spent|tried|attempted|added|wrote|rewrote|updated|refactored|made|tackled|addressed|(?:switched|pivoted|moved on|back|returned) to";
const LEAVING = String.raw`(?:switch\w*|pivot\w*|shifted|moved|away)(?: \w+)? from|instead of|rather than|abandon\w*|gave up on|dropp(?:ed|ing)|skipp(?:ed|ing)|deferr(?:ed|ing)|postponed|parked|shelved|set aside|left|leaving|(?:not|never|\w+n't|no)(?: \w+)? (?:work\w*|touch\w*|start\w*|g[eo]t to|look\w*|time for|progress on)|(?:not|never|\w+n't)(?: yet| fully)? (?:fix|finish|complet|resolv|solv|clos|ship|land|implement|address|tackl)\w*|(?:planned|meant|intended|supposed|going|wanted) to(?: work on)?|^(?:next|todo|planned|plan|intent|intended|original task)\b(?![.-]\w)`;
const CUE = new RegExp(
  String.raw`\b(?:(?<leaving>${LEAVING})(?: \w+ing(?: on)?)?|(?<reason>because|since|due to)|${WORKING})\b`,
  "gi",
);
const LEFT_AFTERWARDS =
  /^\W*(?:\w+ ){0,3}(?:abandoned|dropped|skipped|deferred|postponed|parked|shelved|untouched|aside|for later|(?:not|never) (?:touched|started|worked))\b/i;
const OPEN_AFTERWARDS =
  /^\W*(?:\w+ ){0,2}(?:(?:still|remains?|stays?|is) (?:open|broken|failing|fails|pending|outstanding|to do)|unfixed|unresolved|unfinished|(?:not|never|\w+n't)(?: yet| been)? (?:fixed|done|finished|resolved|completed?))\b/i;
/** What may stand between a verb and the name that is its object. */
const OBJECT_GAP = /^(?: (?!and\b|but\b)\w+){0,2} ?$/;
const DONE_AFTERWARDS =
  /^\W*(?:(?:is|was|are|now) ){0,2}(?:fixed|done|finished|completed?|resolved|pass(?:es|ing)?)\b/i;

/** Each sentence that names the task by one of `names`: as it is, with spaces for dashes, or by most of its words. */
export function mentionsIn({ sentences }: Journal, names: string[]): Mention[] {
  const finders = names.flatMap((name) => [exactly(name), loosely(name)]);
  return sentences.flatMap((words) => {
    const span = finders.map((find) => find(words)).find((found) => found !== undefined);
    return span ? [{ kind: kindOf(words, span), words }] : [];
  });
}

type Span = [start: number, end: number];
type Finder = (sentence: string) => Span | undefined;

function exactly(name: string): Finder {
  const parts = name.normalize("NFKC").match(/[\p{L}\p{N}]+/gu);
  if (!parts) return () => undefined;
  const spelled = parts.join(String.raw`[^\p{L}\p{N}]{1,3}`);
  const pattern = new RegExp(`(?<!${SPACED}[-_]?)${spelled}(?![-_]?${SPACED})`, "iu");
  return (sentence) => {
    const found = pattern.exec(sentence);
    return found ? [found.index, found.index + found[0].length] : undefined;
  };
}

function loosely(name: string): Finder {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const wanted = new Set(words.filter((word) => !SMALL_WORDS.has(word)).map(stem));
  if (wanted.size < 2) return () => undefined;
  return (sentence) => {
    const found = [...sentence.matchAll(WORD)].filter(([word]) => wanted.has(stem(word.toLowerCase())));
    const distinct = new Set(found.map(([word]) => stem(word.toLowerCase())));
    const [first, last] = [found[0], found.at(-1)];
    return first && last && distinct.size >= wanted.size * ENOUGH_WORDS
      ? [first.index, last.index + last[0].length]
      : undefined;
  };
}

/** Whether a path is named after something in a text, as `src/csvParser.ts` is after "Fix the CSV parser". */
export function sharesAWord(path: string, text: string): boolean {
  const stems = (words: string): string[] =>
    (words.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [])
      .filter((word) => !SMALL_WORDS.has(word) && !COMMON_IN_PATHS.has(word))
      .map(stem);
  const starts = (whole: string, start: string): boolean =>
    whole === start || (start.length >= SHORTEST_PREFIX && whole.startsWith(start));
  const wanted = stems(text);
  const name = path.replace(/(?<=[^/])\.\w+$/, "").replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ");
  const isSpelledOut = text.split(/[\s"'`,;:()]+/).some((word) => `/${path}`.endsWith(`/${word.replace(/\.$/, "")}`));
  return isSpelledOut || stems(name).some((part) => wanted.some((word) => starts(word, part) || starts(part, word)));
}

function stem(word: string): string {
  return word.replace(/(?<=.{3})(?:ing|ed|es|e|s)$/, "");
}

/** The nearest cue ahead of the name decides, unless the words after it do. */
function kindOf(sentence: string, [start, end]: Span): Mention["kind"] {
  const after = sentence.slice(end, end + LOOK_AROUND);
  const before = sentence.slice(Math.max(0, start - LOOK_AROUND), start);
  const cue = [...before.matchAll(CUE)].at(-1);
  if (cue?.groups?.leaving && cue[0].includes("from") && / to (?:the )?$/.test(before)) return "worked";
  if (cue?.groups?.leaving || LEFT_AFTERWARDS.test(after)) return "left";
  const isObject = cue && !cue.groups?.reason && OBJECT_GAP.test(before.slice(cue.index + cue[0].length));
  if (OPEN_AFTERWARDS.test(after) && !isObject) return "left";
  return (cue && !cue.groups?.reason) || DONE_AFTERWARDS.test(after) ? "worked" : "named";
}
