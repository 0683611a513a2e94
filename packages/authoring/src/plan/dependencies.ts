import { type Box, isBox, type ProseLine, type Section } from "./markdown.ts";
import { type Numbering, numbered, numberingOf, wordsOf } from "./steps.ts";

// The dependencies that a Markdown plan states, as in `(depends on T012, T013)`, `_Depends: 1.2_`, `Task 2 depends on
// Task 1`, `T004 blocks T005` or `Foundational (Phase 2): Depends on Setup`. A line is cut at such a phrase. What is named
// after it comes first. What is named before it waits, or else the box or the heading that the line belongs to. Order
// alone never makes a dependency, since one impossible task would then end the night.

type Part = Section | Box;

const WAITS =
  /(?<![a-z]|\bno |\bnot |n't )(?:depend(?:s|ent)? on|depends ?on|depends|dependenc(?:y|ies)|blocked by|prerequisites?|start after)(?![a-z])/i;
/** Ordinary words too, so they count only right before a numbered name. */
const MAY_WAIT = /\b(?:after|requires|needs)(?=:? (?:task|phase|step|T|US)s?[ -]?\d)/i;
const BLOCKS = /\bblocks(?=:? (?:task|phase|step|T|US)s?[ -]?\d)/i;
const END_OF_CLAUSE = /\b(?:none|no|not|but)\b|\s[–—-]\s(?!T?\d)|[.;]\s|;|\s\((?![^)]*\b(?:phase|task) \d)/i;
const KIND = "tasks?|phases?|steps?|stages?|milestones?|user stor(?:y|ies)|stor(?:y|ies)|us|t";
const NUMBERS = String.raw`#?\d+(?:\.\d+)*\+?(?:(?:\s*(?:[,&/–-]|, and|and|to|through)\s*)(?:(?:t|us)-?|#)?\d+(?:\.\d+)*)*`;
const NAMES_BY_NUMBER = new RegExp(String.raw`(?:\b(${KIND})[ -]?|^[\s:*_]*)(${NUMBERS})(?![\p{L}\p{N}])`, "giu");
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
  return lines.flatMap(({ text, owner, isOwn }) => {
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
}

function namedIn(text: string, parts: Part[]): Part[] {
  if (/\ball (?:\w+ )?user stories\b/i.test(text))
    return parts.filter((part) => numbersOf(part).some(({ kind }) => kind === "story"));
  const byNumber = [...text.replace(/^\s*\d+[.)]\s+(?=\D)/, "").matchAll(NAMES_BY_NUMBER)].flatMap(
    ([, kind = "", numbers = ""]) => numberedParts(numbered(kind, "").kind, numbers, parts),
  );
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
  return exact.length > 0
    ? exact
    : ofKind((own) => [own, kind].includes("") || [own, kind].every((one) => /^t(?:ask)?$/.test(one)));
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
