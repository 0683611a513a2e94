import { isBox, type Part, type ProseLine, type Section } from "./markdown.ts";
import { areNested, namedByNumber, namedIn } from "./names.ts";
import { numberingOf, taskNumberOf } from "./steps.ts";

// The dependencies that a Markdown plan states in words, as in `(depends on T012, T013)`, `_Depends: 1.2_`, `T004 blocks
// T005` or `Foundational (Phase 2): Depends on Setup`. A sentence is cut at such a phrase. What is named after it comes
// first. What is named before it waits, or else what its line began with, or the box or heading that the line belongs to.
// Order alone never makes a dependency, since one impossible task would then end the night. So ordinary words, such as
// `before` and `requires`, count for more under a heading about order. Arrows are read in `drawings.ts`.

const NUMBERED = String.raw`(?:task|phase|step|T|US)s?[ -]?\d`;
const WAITS =
  /(?<![a-z]|\bno |\bnot |n't )(?:depend(?:s|ent)?(?: only)? on|depends ?on|depende de|depends|dependenc(?:y|ies)(?=[*_ ]*(?:[^\w ]|$|(?:on|is|are)\b|(?:task|phase|T|US)s?[ -]?\d))|deps?(?=\**:)|blocked by|prerequisites?(?=[:*_|]|\s*$| (?:task|phase|T)s? ?\d| (?:is|are)\b)|start after)(?![a-z])|(?<![无無不需])依[赖賴]/i;
const ORDINARY = String.raw`(?<![a-z]|\bno |\bnot |n't )(?:after|requires?|needs?|waits? (?:for|on)|(?:start|begin) (?:until|once))`;
/** Elsewhere, ordinary words count only right before a numbered name. */
const MAY_WAIT = {
  aboutOrder: new RegExp(String.raw`${ORDINARY}\b(?!-)`, "i"),
  elsewhere: new RegExp(
    String.raw`${ORDINARY}(?=[:*_]* ${NUMBERED})|(?<=^|[(_*])(?:after|requires|needs)(?=[:*_]* #?\d[\d., #]*(?:[)_*]|$))`,
    "i",
  ),
};
const HOLDS_UP = String.raw`(?<!\bno |\bnot |n't )\b(?:(?:un)?blocks?|prerequisites? (?:for|of|to)|(?:required|needed) by)`;
const BLOCKS = {
  aboutOrder: new RegExp(String.raw`${HOLDS_UP}\b(?! on\b)`, "i"),
  elsewhere: new RegExp(`${HOLDS_UP}(?=[:*_]* (?:${NUMBERED}|all (?:user )?stor))`, "i"),
};
const EVERYTHING =
  /\ball (?:the )?(?:previous|prior|preceding|earlier|above|later|subsequent)\b|^\W*(?:everything(?: else)?|all(?: other)?(?: tasks| phases)?)\W*$/i;
const ABOUT_ORDER =
  /(?<!in)d[eé]pend[eêé]n|(?:execution|implementation|completion|build|task|story|phase) (?:order|sequence|graph)|^\W*(?:order|ordering|sequencing|waves)\W*(?::|$)|order of|critical path|依[赖賴存]|의존|зависим|abhängig/i;
const ONLY_ADVICE = /\b(?:recommend\w*|suggest\w*|priority order|or|no|not)\b/i;
const NUMBERED_BULLET = /^\s*[-*+] (?=\W*(?:(?:task|phase|step|T|US)[ -]?\d|\d[\d.]*$))/i;
/** Where a sentence about order is wrapped: the end of one line, or the start of the next. */
const WRAP = { before: /(?:,|\b(?:and|on|after|by))$/, after: /^\s*(?:and|on|after|by) /, next: /^\s*(?!\d+[.)] )\w/ };
const END_OF_SENTENCE =
  /(?<!^\s*\d+|\be\.g|\bi\.e)[.;]\s(?![^(]{0,300}\))|,(?= (?:and |but )?(?:T|US|Phase |Task )[\d.]+ (?:depends|cannot|can|requires|needs|waits|blocks)\b)(?<=\b(?:depends?|until|after|requires|needs|waits|blocks)\b.*)/;
const END_OF_CLAUSE =
  /\b(?:none|no|not|but|blocks|before|independent\w*|parallel\w*|alongside|while|even if|can|may)\b|, depends\b|\s[–—-]\s(?!T?\d)|[.;]\s|[;，。（)]/i;
const NAME_ALONE = String.raw`^((?:\W*\d+\.\s)?[^:→(]+(?:\([^)]*\))?)[*:→ ]*`;
const FIRST = new RegExp(`${NAME_ALONE}must (?:be )?(?:completed?|done|finish(?:ed)?) first`, "i");
const LAST = new RegExp(`${NAME_ALONE}(?:(?:runs|comes|goes) last|(?<=[:→] )final phase)`, "i");

export type Dependency = [later: Part, earlier: Part];

type Place = keyof typeof BLOCKS;

export function isAboutOrder(title: string): boolean {
  return ABOUT_ORDER.test(title);
}

/** `Task 2: Install dependencies` is not about order. */
export function isUnderOrder(headings: Section[]): boolean {
  return headings.some(({ text }) => isAboutOrder(text) && (!numberingOf(text) || /order|graph/i.test(text)));
}

export function statedDependencies(parts: Part[], prose: ProseLine[]): Dependency[] {
  const lines = [
    ...parts.flatMap((part) =>
      [part.text, ...(isBox(part) ? part.details : [])].map((text) => ({ text, owner: part, under: undefined })),
    ),
    ...withTablesSpelledOut(withOwnHeadings(prose.filter(({ fence }) => !fence))).map(({ text, under }) => ({
      text,
      owner: under.findLast((one) => numberingOf(one.text)),
      under,
    })),
  ];
  return withListsSpelledOut(unwrapped(lines)).flatMap(({ text, owner, under }) => {
    if (!under) return dependenciesIn(text, parts, [owner], "elsewhere");
    const place = isUnderOrder(under) ? "aboutOrder" : "elsewhere";
    let topic: Part[] | undefined;
    return text.split(END_OF_SENTENCE).flatMap((written) => {
      const sentence = place === "aboutOrder" ? plainly(written, parts) : written;
      const start = Math.min(...phrasesIn(sentence, place).map(({ found }) => found.index));
      const named = (words: string): Part[] =>
        namedIn(words.replace(/\b(?:once|when|if|with)\b.*/i, "").replace(/.*(?:→|->)(?=.*\d)/, ""), parts);
      const subjects = start === Number.POSITIVE_INFINITY ? [] : named(sentence.slice(0, start));
      topic ??= subjects.length > 0 ? subjects : named(/^[^:：]*(?=[:：])/.exec(sentence.slice(0, start))?.[0] ?? "");
      const about = [subjects, topic, owner ? [owner] : []].find(({ length }) => length > 0) ?? [];
      return [
        ...dependenciesIn(sentence, parts, about, place),
        ...(place === "aboutOrder" ? chainIn(sentence, parts) : []),
      ];
    });
  });
}

/** Says `After T001: T002 can start`, `Phase 1 must complete first` and `Phase 6 runs last` in the usual words. */
function plainly(sentence: string, parts: Part[]): string {
  const isArrowToPhase = /→ final phase/i.test(sentence) && namedByNumber("final phase", parts).length > 0;
  if (isArrowToPhase) return sentence;
  return sentence
    .replace(/^\W*(?:\d+\.\s\W*)?after ([^:(]+):([^(]*).*/i, "$2 depends on $1")
    .replace(FIRST, "$1 blocks everything;")
    .replace(LAST, "$1 depends on everything;");
}

function phrasesIn(text: string, place: Place): { found: RegExpExecArray; isBlocking: boolean }[] {
  // `Dependencies: T2 needs T1` is about T2.
  const bare = text.replace(
    /^[^:]*dependencies[*_]*:(?=.*\d.*\b(?:depends?|requires|needs|after|before|blocks)\b)/i,
    (caption) => (place === "aboutOrder" && !/\d/.test(caption) ? " ".repeat(caption.length) : caption),
  );
  const [waits, blocks] = [WAITS.exec(bare) ?? MAY_WAIT[place].exec(bare), BLOCKS[place].exec(bare)];
  return [waits, blocks].flatMap((found) => (found ? { found, isBlocking: found === blocks } : []));
}

/** What some words about `subjects` say that those wait for, or block. */
export function dependenciesIn(text: string, parts: Part[], subjects: Part[], place: Place): Dependency[] {
  if (subjects.length === 0) return [];
  return phrasesIn(text, place).flatMap(({ found, isBlocking }) => {
    const [rest = ""] = withoutAsides(text.slice(found.index + found[0].length)).split(END_OF_CLAUSE);
    const named = namedIn(rest, parts);
    return subjects.flatMap((subject) => {
      const at = parts.indexOf(subject);
      const objects = !EVERYTHING.test(rest) ? named : isBlocking ? parts.slice(at) : parts.slice(0, at);
      // A part that holds the subject would make every step in it come first.
      return objects
        .filter((object) => !subjects.includes(object) && !areNested(object, subject, parts))
        .map((object): Dependency => (isBlocking ? [object, subject] : [subject, object]));
    });
  });
}

/** Brackets that only name a task are kept: `the schema (T002)`. */
function withoutAsides(text: string): string {
  return text.replace(/\(([^()]*)\)/g, (_, aside: string) =>
    /\b(?:phase|task) \d|^(?:(?:T|US)\d+[a-z]?\b\W*(?:and )?)+$/i.test(aside) && !END_OF_CLAUSE.test(aside)
      ? ` ${aside} `
      : "",
  );
}

/** A cell in a column such as `Depends on` is read as a sentence about the first cell of its row. */
function withTablesSpelledOut(lines: ProseLine[]): ProseLine[] {
  let header: string[] | undefined;
  return lines.flatMap((line) => {
    const cells = line.text.split("|").map((cell) => cell.trim());
    if (cells.length < 3 || cells.shift() !== "") header = undefined;
    else header ??= cells;
    const spelled = (cell = ""): string =>
      /^\d/.test(cell) && /^phase$/i.test(header?.[0] ?? "") ? `Phase ${cell}` : cell;
    const sentences = (header === cells ? [] : (header ?? [])).flatMap((title, at) => {
      const verb = WAITS.test(title) ? "depends on" : /^\W*blocks\W*$/i.test(title) ? "blocks" : undefined;
      return verb && at > 0
        ? { ...line, text: `${spelled(cells[0]).replace(/\.\s/, ": ")} ${verb} ${spelled(cells[at])}` }
        : [];
    });
    return sentences.length > 0 ? sentences : line;
  });
}

/** Within a task, a heading such as `Dependencies` says what the label `Dependencies:` would. */
function withOwnHeadings(lines: ProseLine[]): ProseLine[] {
  return lines.flatMap((line, at) => {
    const [task, heading] = line.under.slice(-2);
    const isFirst = task && heading && taskNumberOf(task.text) && lines[at - 1]?.under !== line.under;
    return isFirst && !numberingOf(heading.text) ? [{ ...line, text: heading.text }, line] : line;
  });
}

function unwrapped<Line extends { text: string; owner: Part | undefined }>(lines: Line[]): Line[] {
  const joined: Line[] = [];
  for (const [at, line] of lines.entries()) {
    const [before, last] = [lines[at - 1], joined.at(-1)];
    const goesOn = before?.text && (WRAP.after.test(line.text) || WRAP.before.test(before.text));
    if (last && goesOn && last.owner === line.owner && WRAP.next.test(line.text)) last.text += ` ${line.text.trim()}`;
    else joined.push({ ...line });
  }
  return joined;
}

/** Each bullet under a bare `Depends on:` is read as if it began with those words. */
function withListsSpelledOut<Line extends { text: string }>(lines: Line[]): Line[] {
  let isInList = false;
  return lines.map((line) => {
    const { text } = line;
    if (isInList && NUMBERED_BULLET.test(text) && !WAITS.test(text) && !BLOCKS.elsewhere.test(text))
      return { ...line, text: text.replace(NUMBERED_BULLET, "depends on ") };
    if (text.trim() !== "") isInList = WAITS.test(text) && !/[\p{L}\p{N}]/u.test(text.replace(WAITS, ""));
    return line;
  });
}

/** `T004 before T008`. Such a sentence may name others too, so only a pair in the plan's order counts. */
function chainIn(sentence: string, parts: Part[]): Dependency[] {
  if (!/\bbefore\b/.test(sentence) || ONLY_ADVICE.test(withoutAsides(sentence))) return [];
  const links = withoutAsides(sentence)
    .replace(/^\s*\d+[.)]\s/, "")
    .split(/\bbefore\b/)
    .map((link) => (/\bstor(?:y|ies)\b/i.test(link) ? namedIn : namedByNumber)(link, parts));
  return links.flatMap((link, at) =>
    link.flatMap((later) =>
      (links[at - 1] ?? [])
        .filter((earlier) => parts.indexOf(earlier) < parts.indexOf(later) && !areNested(earlier, later, parts))
        .map((earlier): Dependency => [later, earlier]),
    ),
  );
}
