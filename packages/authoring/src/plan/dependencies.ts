import { type Box, isBox, type Part, type ProseLine } from "./markdown.ts";
import { type Numbering, numbered, numberingOf, wordsOf } from "./steps.ts";

// The dependencies that a Markdown plan states, as in `(depends on T012, T013)`, `_Depends: 1.2_`, `Task 2 depends on
// Task 1`, `T004 blocks T005` or `Foundational (Phase 2): Depends on Setup`. A line is cut at such a phrase. What is named
// after it comes first. What is named before it waits, or else the box or the heading that the line belongs to. Order
// alone never makes a dependency, since one impossible task would then end the night. So `T001 → T002` and
// `T004 before T008` count only under a heading about dependencies.

const WAITS =
  /(?<![a-z]|\bno |\bnot |n't )(?:depend(?:s|ent)? on|depends ?on|depends|dependenc(?:y|ies)|deps?(?=\**:)|blocked by|prerequisites?|start after)(?![a-z])/i;
/** Ordinary words too, so they count only right before a numbered name. */
const MAY_WAIT =
  /(?<![a-z])(?:after|requires|needs|waits for)(?=[:*_]* (?:task|phase|step|T|US)s?[ -]?\d)|(?<=^|[(_*])(?:after|requires|needs)(?=[:*_]* #?\d[\d., #]*(?:[)_*]|$))/i;
const BLOCKS = /\bblocks(?=[:*_]* (?:task|phase|step|T|US)s?[ -]?\d)/i;
const THEN = /→|-+>|\bbefore\b/;
const ONLY_ADVICE = /\b(?:order|sequential\w*|recommend\w*|suggest\w*|priority|parallel|no|not)\b/i;
const NUMBERED_BULLET = /^\s*[-*+] (?=\W*(?:(?:task|phase|step|T|US)[ -]?\d|\d[\d.]*$))/i;
const END_OF_CLAUSE = /\b(?:none|no|not|but)\b|\s[–—-]\s(?!T?\d)|[.;]\s|;|\s\((?![^)]*\b(?:phase|task) \d)/i;
const KIND = "tasks?|phases?|steps?|stages?|milestones?|user stor(?:y|ies)|stor(?:y|ies)|us|t";
const NUMBERS = String.raw`#?\d+(?:\.\d+)*\+?(?:(?:\s*(?:[,&/–-]|, and|and|to|through)\s*)(?:(?:t|us)-?|#)?\d+(?:\.\d+)*)*`;
const NAMES_BY_NUMBER = new RegExp(String.raw`(?:\b(${KIND})[ -]?|^[\s:*_[]*)(${NUMBERS})(?![\p{L}\p{N}])`, "giu");
const SHORTEST_NAME = 4;

/** Pairs of a part that waits, and a part that it waits for. */
export function statedDependencies(boxes: Box[], prose: ProseLine[]): [later: Part, earlier: Part][] {
  const parts = [...new Set(boxes.flatMap((box) => [...box.under, box]))];
  const lines = [
    ...parts.flatMap((part) =>
      [part.text, ...(isBox(part) ? part.details : [])].map((text) => ({ text, owner: part, isOwn: true })),
    ),
    ...prose.flatMap(({ text, under, isCode }) =>
      isCode ? [] : { text, owner: under.findLast((one) => numberingOf(one.text)), isOwn: false },
    ),
  ];
  const stated = withListsSpelledOut(lines).flatMap(({ text, owner, isOwn }) => {
    const blocks = BLOCKS.exec(text);
    const phrase = WAITS.exec(text) ?? MAY_WAIT.exec(text) ?? blocks;
    if (!phrase) return [];
    const subjects = isOwn ? [] : namedIn(text.slice(0, phrase.index), parts);
    const [rest = ""] = text.slice(phrase.index + phrase[0].length).split(END_OF_CLAUSE);
    return (subjects.length > 0 || !owner ? subjects : [owner]).flatMap((subject) => {
      const objects = /\ball (?:the )?(?:previous|prior|earlier|above)\b/i.test(rest)
        ? parts.slice(0, parts.indexOf(subject))
        : namedIn(rest, parts);
      // A part that holds the subject would make every step in it come first.
      const others = objects.filter(
        (object) => !boxes.some((box) => [subject, object].every((one) => one === box || box.under.includes(one))),
      );
      return others.map((object): [Part, Part] => (phrase === blocks ? [object, subject] : [subject, object]));
    });
  });
  return [...stated, ...prose.flatMap((line) => chainIn(line, parts))];
}

/** Each bullet under a bare `Depends on:` is read as if it began with those words. */
function withListsSpelledOut<Line extends { text: string }>(lines: Line[]): Line[] {
  let isInList = false;
  return lines.map((line) => {
    const { text } = line;
    if (isInList && NUMBERED_BULLET.test(text) && !WAITS.test(text) && !BLOCKS.test(text))
      return { ...line, text: text.replace(NUMBERED_BULLET, "depends on ") };
    if (text.trim() !== "") isInList = WAITS.test(text) && !/[\p{L}\p{N}]/u.test(text.replace(WAITS, ""));
    return line;
  });
}

/** Some people point an arrow at what must come first, so only one that follows the plan's order counts. */
function chainIn({ text, under }: ProseLine, parts: Part[]): [later: Part, earlier: Part][] {
  if (!/dependenc/i.test(under.at(-1)?.text ?? "") || WAITS.test(text) || ONLY_ADVICE.test(text)) return [];
  const links = text.split(THEN).map((link) => namedByNumber(link, parts));
  return links.flatMap((link, at) =>
    link.flatMap((later) =>
      (links[at - 1] ?? [])
        .filter((earlier) => parts.indexOf(earlier) < parts.indexOf(later))
        .map((earlier): [Part, Part] => [later, earlier]),
    ),
  );
}

function namedByNumber(text: string, parts: Part[]): Part[] {
  return [...text.replace(/^\s*\d+[.)]\s+(?=\D)/, "").matchAll(NAMES_BY_NUMBER)].flatMap(
    ([, kind = "", numbers = ""]) => numberedParts(numbered(kind, "").kind, numbers, parts),
  );
}

function namedIn(text: string, parts: Part[]): Part[] {
  if (/\ball (?:\w+ )?user stories\b/i.test(text))
    return parts.filter((part) => numbersOf(part).some(({ kind }) => kind === "story"));
  const byNumber = namedByNumber(text, parts);
  if (byNumber.length > 0) return byNumber;
  const words = ` ${spaced(text)} `;
  return parts.filter((part) => {
    const name = spaced(wordsOf(part.text).split(/[(&:]| [–—-] /)[0] ?? "");
    return name.length >= SHORTEST_NAME && (isBox(part) || numberingOf(part.text)) && words.includes(` ${name} `);
  });
}

/** `Task 3` may be a heading of that name, or one that is only numbered `3.` */
function numberedParts(kind: string, numbers: string, parts: Part[]): Part[] {
  const ranges = numbers.split(/[,&/]|and/).flatMap((range) => {
    const [from, to = range.includes("+") ? undefined : from] = range.match(/\d+(?:\.\d+)*/g) ?? [];
    return from === undefined ? [] : [{ from, to }];
  });
  const compare = (one: string, other: string): number => one.localeCompare(other, "en", { numeric: true });
  const isAmong = (number: string): boolean =>
    ranges.some(({ from, to = number }) => compare(from, number) <= 0 && compare(number, to) <= 0);
  const ofKind = (wanted: (own: string) => boolean): Part[] =>
    parts.filter((part) => numbersOf(part).some((own) => wanted(own.kind) && isAmong(own.number)));
  const exact = ofKind((own) => own === kind);
  if (exact.length > 0) return exact;
  const alike = ofKind((own) => [own, kind].includes("") || [own, kind].every((one) => /^t(?:ask)?$/.test(one)));
  if (alike.length > 0) return alike;
  // A list's own numbers name nothing if several lists have them.
  const listed = parts.filter(isBox).filter(({ listNumber }) => listNumber !== undefined && isAmong(listNumber));
  return new Set(listed.map(({ listNumber }) => listNumber)).size === listed.length ? listed : [];
}

/** `Phase 3: User Story 1` has two. */
function numbersOf(part: Part): Numbering[] {
  const story = isBox(part) ? undefined : /\buser story (\d+)/i.exec(part.text)?.[1];
  return [numberingOf(part.text) ?? [], story === undefined ? [] : numbered("story", story)].flat();
}

function spaced(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}
