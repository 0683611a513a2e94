/** A freely typed journal, with its markup gone. */
export interface Journal {
  /** Each `Name: value`, table row and heading with what follows it, in order. Names are in lower case. */
  fields: { name: string; value: string }[];
  /** Without those under a heading such as "Next steps", which tell of no work. */
  sentences: string[];
}

const FENCE = /^\s*(?:```|~~~)/;
const RULE = /^[\s|:=+-]*$/;
const HEADING = /^\s*(?:#{1,6}\s|\*\*[^*]+\*\*\s*$)/;
/** A heading, quote, bullet, number, tick box or table cell. */
const BLOCK_MARK = /^(?:\s*(?:#{1,6}(?=\s)|[>|•]|[-*+](?=\s)|\d{1,3}[.)](?=\s)|\[[ xX]\]))+/;
const EMPHASIS = /[*`"“”]|(?<![\p{L}\p{N}])_{1,3}|_{1,3}(?![\p{L}\p{N}])/gu;
const FIELD = /^[^\p{L}]{0,8}(\p{L}[\p{L}_ ]{0,24}?) ?(?:::?|=|\||[—–]| --? |$)(.*)$/u;
const LABEL = /^(?:[\p{L}_]+(?: \p{L}+)? ?[:=]|(?:outcome|category)\b)/iu;
/** Where a second field begins on one line, as in `Category: code | Outcome: partial`. */
const NEXT_FIELD = /(?<=[|,;.·(]) ?(?=(?:outcome|category):)/i;
const SENTENCE_END = /(?<=[.!?;]) |,? (?:and )?(?=(?:then|later) )/i;
/** The whole heading or its label, so that "Next.js login" and "Todo app" are not plans. */
const PLANS =
  /^(?:next|to.?dos?|follow.?ups?|later|deferred|not done|remaining)(?: (?:up|steps?|sessions?|sprint|time|actions?|tasks?|work|items?|issues|list|yet))*(?:\W*$| ?[:(/&,—–]| (?:-|for|and|to) )/i;
const COLUMN = /^(?:outcome|category)$/i;

export function readJournal(text: string): Journal {
  const written = blocksOf(text);
  const blocks = written.flatMap(({ words }) => words.split(NEXT_FIELD));
  const fields = blocks.flatMap((block, index) => {
    const [, name, value = ""] = FIELD.exec(block) ?? [];
    if (name === undefined) return [];
    const stated = value.replace(/^[ |>+-]+|[ |,;·]$/g, "").trim();
    return [{ name: name.toLowerCase().replaceAll("_", " "), value: stated || (blocks[index + 1] ?? "") }];
  });
  const past = written.filter(({ heading }) => !PLANS.test(heading));
  return { fields, sentences: past.flatMap(({ words }) => words.split(SENTENCE_END)) };
}

/** The values of the fields with these names: the first name's first, and a later one ahead of the one it corrects. */
export function valuesOf({ fields }: Journal, ...names: string[]): string[] {
  return names.flatMap((wanted) => fields.flatMap(({ name, value }) => (name === wanted ? [value] : [])).reverse());
}

/** Paragraphs, list items, headings and fields, each as one line. Code blocks are left out: they quote tools. */
function blocksOf(text: string): { heading: string; words: string }[] {
  const blocks: { heading: string; lines: string[] }[] = [];
  let heading = "";
  let isCode = false;
  let open: string[] | undefined;
  for (const line of withColumnsAsFields(text.normalize("NFKC").split(/\r\n?|\n/))) {
    if (FENCE.test(line)) isCode = !isCode;
    if (isCode || FENCE.test(line) || RULE.test(line)) {
      open = undefined;
      continue;
    }
    const bare = withoutMarkup(line);
    if (HEADING.test(line)) heading = bare;
    if (open && !BLOCK_MARK.test(line) && isWrapped(open.at(-1) ?? "", bare)) open.push(bare);
    else {
      open = [bare];
      blocks.push({ heading, lines: open });
    }
    if (HEADING.test(line)) open = undefined;
  }
  return blocks.map((block) => ({ heading: block.heading, words: block.lines.join(" ") }));
}

/** A table with names in its header and one row of values gains a `Name: value` line for each that is read. */
function withColumnsAsFields(lines: string[]): string[] {
  const cellsOf = (line = ""): string[] =>
    line.includes("|")
      ? line
          .trim()
          .replace(/^\||\|$/g, "")
          .split("|")
          .map(withoutMarkup)
      : [];
  return lines.flatMap((line, index) => {
    const rule = lines[index - 1] ?? "";
    if (!rule.includes("|") || !RULE.test(rule) || lines[index + 1]?.includes("|")) return [line];
    const values = cellsOf(line);
    if (COLUMN.test(values[0] ?? "")) return [line];
    const fields = cellsOf(lines[index - 2]).flatMap((name, column) =>
      COLUMN.test(name) && values[column] ? [`${name}: ${values[column]}`] : [],
    );
    return [line, ...fields];
  });
}

/** A wrapped sentence goes on in lower case, or after a small word. */
function isWrapped(before: string, line: string): boolean {
  if (LABEL.test(line) || /^(?:outcome|category)$/i.test(before)) return false;
  return /^\p{Ll}/u.test(line) || /\b(?:to|from|by|on|of|the|a|because)$/i.test(before);
}

function withoutMarkup(line: string): string {
  return line.replace(/\s+/g, " ").replace(BLOCK_MARK, "").replace(EMPHASIS, "").replaceAll("’", "'").trim();
}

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
