import { isBox, type Part } from "./markdown.ts";
import { type Numbering, numbered, numberingOf, withEnglishPhases, wordsOf } from "./steps.ts";

// Which parts of a plan some words name: `T004-T007`, `Phases 3, 4`, `US1`, `2.1`, `Setup` or `all user stories`.

const KIND = "tasks?|phases?|steps?|stages?|milestones?|user stor(?:y|ies)|stor(?:y|ies)|us|t";
const NUMBER = String.raw`\d+(?:\.\d+)*[a-z]?`;
const NUMBERS = String.raw`#?${NUMBER}(?:\+(?!\w))?(?:(?:\s*(?:[,&/+~〜～…–-]|\.{2,3}|, and|and|to|through)\s*)(?:(?:t|us)-?|#)?${NUMBER})*`;
const NAMES_BY_NUMBER = new RegExp(String.raw`(?:\b(${KIND})[ -]?|^[\s:*_[]*)(${NUMBERS})(?![a-z]|\.?\d)`, "gi");
const UNIT = /^ ?(?:%|(?:h|hrs?|hours?|mins?|minutes?|days?|weeks?|tasks)\b)/i;
const FOLDER = /\b(?:phase|task|step)\d+[/_]\S*/g;
const ALL_STORIES =
  /\b(?:all|any|desired) (?:\w+ )?(?:user )?stor(?:ies|y)\b(?! \d)|^\W*(?:the )?(?:user )?stor(?:ies|y phases)\b/i;
const FINAL_PHASE = {
  alone: /\b(?:(?:final|last) phase|phase final)\b|^\W*final\W*$/i,
  inList: /(?:[,&+]|\band) (?:the )?(?:final|last) phase\b/i,
};
const SHORTEST_NAME = 4;
const BRACKETS = /\((?:[^()]|\([^()]*\))*\)|\[[^[\]]*\]/g;
/** What follows these words is about another task. */
const REMARK =
  /\b(?:depend\w*|needs|requires?|after|before|blocks?|blocked|while|with|from|uses|reuses|extends|see)\b/i;
const NAME_COMES_FIRST = /^\s*(?:[a-z]+[ &+,/]+){0,2}[a-z]*[-#]?\d|^\D*$/i;
const PAUSE = /:|;|\s[–—-]\s(?!T?\d)/;
const byNumber = new Intl.Collator("en", { numeric: true }).compare;

/** Whether one is the other, or stands under it. */
export function areNested(one: Part, other: Part, parts: Part[]): boolean {
  const holds = (outer: Part, box: Part): boolean => box === outer || (isBox(box) && box.under.includes(outer));
  if (isBox(one) || isBox(other)) return holds(one, other) || holds(other, one);
  return parts.some((box) => holds(one, box) && holds(other, box));
}

export function namedByNumber(text: string, parts: Part[]): Part[] {
  const words = withEnglishPhases(text).replace(FOLDER, "");
  const named = [...words.matchAll(NAMES_BY_NUMBER)].flatMap(({ 0: name, 1: kind, 2: numbers = "", index }) => {
    const rest = words.slice(index + name.length);
    if (kind === undefined && UNIT.test(rest)) return [];
    const found = numberedParts(numbered(kind ?? "", "").kind, numbers, parts);
    // `2 models` may be task `2.`, but is no way to name `Phase 2` or `T002`.
    const mayBeCount = kind === undefined && /^ \p{Ll}/u.test(rest);
    return mayBeCount
      ? found.filter((part) => !/^(?:phase|t|story)$/.test(namesOf(part).numbers[0]?.kind ?? ""))
      : found;
  });
  // In `Phase 3: the final phase of the import`, those words are no name.
  const isFinal = (named.length === 0 ? FINAL_PHASE.alone : FINAL_PHASE.inList).test(words);
  return isFinal ? [...named, ...parts.filter((part) => namesOf(part).numbers[0]?.number === "final")] : named;
}

export function namedIn(text: string, parts: Part[]): Part[] {
  const found = namedByNumber(text.replace(/^\s*\d+[.)]\s+(?!\d)/, ""), parts);
  if (ALL_STORIES.test(text) && (found.length === 0 || /\ball\b/i.test(text)))
    return [...found, ...parts.filter((part) => namesOf(part).numbers.some(({ kind }) => kind === "story"))];
  if (found.length > 0) return found;
  const words = ` ${spaced(text)} `;
  return parts.filter((part) => {
    const { name } = namesOf(part);
    return name !== undefined && words.includes(` ${name} `);
  });
}

/**
 * What a label in a drawing stands for. `Phase 5: Profile (needs T004)` is phase 5, and `Models (T006-T007)` is those
 * two. One that starts a row may have a caption before it, as in `Phase 2: T003 → T004`.
 */
export function namedByLabel(label: string, parts: Part[], startsRow = false): Part[] {
  const bare = withEnglishPhases(label)
    .replace(/[*`"]/g, "")
    .replace(/^[^\p{L}\p{N}([]+/u, "")
    .replace(/^\d+[.)] (?=(?:phase |task |T|US)\d)/i, "");
  const outside = bare.replace(BRACKETS, " ").replace(/\(.*/, "");
  const [own = ""] = outside.split(REMARK);
  const pieces = startsRow
    ? outside
        .split(REMARK)
        .flatMap((one) => one.split(PAUSE))
        .reverse()
    : own.split(PAUSE);
  const inside = (bare.match(BRACKETS) ?? []).map((one) => one.slice(1, -1).split(REMARK)[0] ?? "");
  // A number may be a count, as in `Phase 2: 3 models`, and an arrow may lead to a sentence that names a task in passing.
  const short = pieces.filter((one) => !/^\s+\d+ +\p{L}/u.test(one) && (startsRow || NAME_COMES_FIRST.test(one)));
  const readings = [
    ...short.map((one) => () => namedByNumber(one, parts)),
    () => inside.flatMap((one) => (/^\d+\s*\p{L}/u.test(one) ? [] : namedByNumber(one, parts))),
    ...short.map((one) => () => namedIn(one, parts)),
    ...pieces.map((one) => () => namedByStart(one, parts)),
  ];
  return firstFound(readings);
}

function firstFound(readings: (() => Part[])[]): Part[] {
  for (const read of readings) {
    const found = read();
    if (found.length > 0) return [...new Set(found)];
  }
  return [];
}

/** `Foundation` for `Phase 2: Foundational`, or `M2` for `M2 Search`, if only one task is so called. */
function namedByStart(text: string, parts: Part[]): Part[] {
  const words = spaced(text);
  // A short name, or one that ends in a number, must be a whole word.
  const start = words.length < SHORTEST_NAME || /\d$/.test(words) ? `${words} ` : words;
  const found = /^\p{L}./u.test(words)
    ? parts.filter((part) => namesOf(part).titles.some((one) => one.startsWith(start)))
    : [];
  return found.length === 1 ? found : [];
}

/** `Task 3` may be a heading of that name, or one that is only numbered `3.` */
function numberedParts(kind: string, numbers: string, parts: Part[]): Part[] {
  const ranges = numbers.split(/[,&/]|and|\+(?=\s*[\w#])/).flatMap((range) => {
    const [from, to = range.includes("+") ? undefined : from] = range.match(/\d+(?:\.\d+)*(?:[a-z]\b)?/gi) ?? [];
    return from === undefined ? [] : [{ from: from.toLowerCase(), to: to?.toLowerCase() }];
  });
  const isAmong = (number: string): boolean =>
    ranges.some(({ from, to = number }) => byNumber(from, number) <= 0 && byNumber(number, to) <= 0);
  const ofKind = (wanted: RegExp): Part[] =>
    withoutRepeats(
      parts.filter((part) => namesOf(part).numbers.some((own) => wanted.test(own.kind) && isAmong(own.number))),
    );
  const readings = [
    () => ofKind(new RegExp(`^${kind}$`)),
    () => (kind === "story" ? parts.filter(({ text }) => isAmong(/\[US(\d+)\]/.exec(text)?.[1] ?? "")) : []),
    () => ofKind(kind === "" ? /^(?:task|phase)$/ : /^t(?:ask)?$/.test(kind) ? /^(?:t|task|)$/ : /^$/),
    () => (kind === "" ? ofKind(/./) : []),
  ];
  const found = firstFound(readings);
  if (found.length > 0) return found;
  // A list's own numbers name nothing if several lists have them.
  const listed = parts.filter(isBox).filter(({ listNumber }) => listNumber !== undefined && isAmong(listNumber));
  return new Set(listed.map(({ listNumber }) => listNumber)).size === listed.length ? listed : [];
}

/** A summary may repeat `Phase 1` or `User Story 1`, and the first is meant. Every task may have a `Step 1`, and none is. */
function withoutRepeats(found: Part[]): Part[] {
  const nameOf = (part: Part): string => Object.values(namesOf(part).numbers[0] ?? {}).join(" ");
  const phases = found.filter((part) => nameOf(part).startsWith("phase"));
  const meant = phases.length > 0 && !found.some(isBox) ? phases : found;
  const names = meant.map(nameOf);
  return meant.filter(
    (part, at) =>
      names.indexOf(nameOf(part)) === at && !(nameOf(part).startsWith("step") && names.lastIndexOf(nameOf(part)) > at),
  );
}

interface Names {
  /** `Phase 3: User Story 1` has two. */
  numbers: Numbering[];
  /** The words that a sentence may call it by. */
  name: string | undefined;
  /** The words that a label may be the start of. */
  titles: string[];
}

const knownNames = new WeakMap<Part, Names>();

function namesOf(part: Part): Names {
  const known = knownNames.get(part);
  if (known) return known;
  const [own, words] = [numberingOf(part.text), wordsOf(part.text)];
  const stories = isBox(part) ? [] : [...part.text.matchAll(/\b(?:user story |US-?)(\d+)/gi)];
  const name = spaced(words.split(/[(（&:]| [–—-] /)[0] ?? "");
  const isStep = isBox(part) && part.under.some((one) => numberingOf(one.text));
  const names = {
    numbers: [own ?? [], stories.map(([, number = ""]) => numbered("story", number))].flat(),
    name: name.length >= SHORTEST_NAME && (isBox(part) || own) ? name : undefined,
    titles: isStep ? [] : words.split(PAUSE).map((one) => `${spaced(one)} `),
  };
  knownNames.set(part, names);
  return names;
}

function spaced(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}
