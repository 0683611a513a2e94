import { problem, RefusalError } from "@mission-ledger/core/problem";

// Read line by line, since people's lists are often not quite Markdown: `•`, `a)`, `- []`, or indented like code.

const BOX =
  /^((?:[-*+•◦‣▪–—]|#{1,6}|\(?(?:\d+(?:\.\d+)*|[a-z]|[ivxlc]{1,6})[.)]|\d+(?:\.\d+)+)\s*){0,3}(?:\\?\[\s?([x✓✔~/-]?)\s?\\?\](?![([:])|([☐☑☒✅⬜])\uFE0F?)\s*(.*)$/iu;
const BULLET = /^(?:[-*+•◦‣▪–—]|\d+[.)])\s/;
const HEADING = /^(#{1,6})\s+(.*)$/;
const FENCE = /^(?:[-*+]\s+)?(`{3,}(?!.*`)|~{3,})/;
const UNDERLINE = /^(?:=+|-{2,})$/;
const RULE = /^([-*_])(?:\s*\1){2,}$/;
/** Empty, or marked as begun. */
const OPEN_MARKS = ["", "~", "/", "☐", "⬜"];

/** Something to be built. */
export interface Item {
  /** Its own name in the plan, if it has one. */
  id?: string | undefined;
  text: string;
  /** The lines that say when it is done. */
  acceptance: string[];
  /** The headings and items that it stands under, outermost first. */
  under: string[];
  isOpen: boolean;
}

export interface Checklist {
  title: string | undefined;
  /** What the plan says apart from its items. */
  prose: string;
  items: Item[];
}

/** Undefined if the text is neither a Markdown checklist nor a `prd.json`. Throws a `RefusalError` for broken JSON. */
export function readChecklist(text: string, name: string): Checklist | undefined {
  const list = /^\s*\{/.test(text) || /\.json$/i.test(name) ? readStories(text, name) : readMarkdown(text);
  return list && list.items.length > 0 ? list : undefined;
}

function readStories(text: string, name: string): Checklist | undefined {
  const invalid = (why: string): RefusalError => new RefusalError(problem("invalid-plan", `${name} ${why}.`));
  let prd: Record<string, unknown>;
  try {
    prd = JSON.parse(text) ?? {};
  } catch (error) {
    if (!/\.json$/i.test(name) && !text.includes('"userStories"')) return readMarkdown(text);
    throw invalid(`is not valid JSON: ${(error as SyntaxError).message}`);
  }
  if (prd.userStories === undefined) return undefined;
  if (!Array.isArray(prd.userStories) || prd.userStories.length === 0) throw invalid("lists nothing in userStories");
  const words = (value: unknown): string | undefined =>
    typeof value === "string" || typeof value === "number" ? String(value).trim() || undefined : undefined;
  const items = prd.userStories.map((given: unknown, index): Item => {
    const story = (typeof given === "object" && given !== null ? given : { title: given }) as Record<string, unknown>;
    const [title, description] = [words(story.title), words(story.description)];
    const criteria = [story.acceptanceCriteria ?? []]
      .flat()
      .flatMap((one) => words(one) ?? words(JSON.stringify(one)) ?? []);
    const text = title ?? description;
    if (text === undefined) throw invalid(`has a story, number ${index + 1}, with no title or description`);
    const acceptance = [...(title && description ? [description] : []), ...criteria.map((one) => `- ${one}`)];
    return { id: words(story.id), text, acceptance, under: [], isOpen: String(story.passes).toLowerCase() !== "true" };
  });
  return { title: words(prd.description) ?? words(prd.project), prose: "", items };
}

function readMarkdown(source: string): Checklist {
  const text = source.replace(/\r\n?/g, "\n").replace(/^---\n(?:\w+:.*\n)(?:.*\n)*?---\n/, "");
  const [items, prose]: [Item[], string[]] = [[], []];
  let headings: { level: number; text: string }[] = [];
  let title: string | undefined;
  /** The items that the present line may belong to. One written as a heading holds all up to the next heading. */
  let open: { item: Item; indent: number }[] = [];
  let fence: string | undefined;
  let isInComment = false;
  let isAfterBlank = true;
  const lines = text.split("\n").map((line) => line.replace(/^(?:\s*>)+ ?/, "").replaceAll("\t", "    "));
  for (const [at, raw] of lines.entries()) {
    const line = raw.trim();
    const indent = raw.length - raw.trimStart().length;
    const accept = (): unknown => {
      const holder = open.at(-1);
      return holder?.item.acceptance.push(raw.slice(Math.min(indent, Math.max(holder.indent + 2, 0))).trimEnd());
    };
    const isContinuation = !isAfterBlank;
    isAfterBlank = line === "";
    if (fence !== undefined) {
      if (line.startsWith(fence) && /^(.)\1*$/.test(line)) fence = undefined;
      accept();
      continue;
    }
    if (isInComment || line.startsWith("<!--")) {
      isInComment = !line.includes("-->");
      continue;
    }
    if (line === "" || UNDERLINE.test(line) || RULE.test(line)) {
      if (open.length === 0) prose.push("");
      continue;
    }

    const box = BOX.exec(line);
    const isUnderlined = !box && !BULLET.test(line) && !isContinuation && UNDERLINE.test(lines[at + 1]?.trim() ?? "");
    const heading = HEADING.exec(line);
    fence = FENCE.exec(line)?.[1];
    // A wrapped line is often left at the margin.
    const isWrapped = isContinuation && !box && !fence && !BULLET.test(line);
    if (heading || isUnderlined) open = [];
    else if (!isWrapped) open = open.filter((one) => one.indent < indent);

    if (box) {
      const [, , mark, symbol, words = ""] = box;
      const under = [...headings.map((one) => one.text), ...open.map(({ item }) => item.text)];
      const item: Item = { text: words, acceptance: [], under, isOpen: OPEN_MARKS.includes(mark ?? symbol ?? "") };
      items.push(item);
      open.push({ item, indent: heading ? -1 : indent });
    } else if (heading || isUnderlined) {
      const level = heading?.[1]?.length ?? (lines[at + 1]?.includes("=") ? 1 : 2);
      const words = (heading?.[2] ?? line).replace(/ #+$/, "");
      if (title === undefined && level === 1 && items.length === 0) title = words;
      else headings = [...headings.filter((one) => one.level < level), { level, text: words }];
    } else if (open.length > 0) {
      const { item } = open.at(-1) ?? {};
      if (item && isWrapped && item.acceptance.length === 0) item.text = `${item.text} ${line}`.trim();
      else accept();
    } else if (fence === undefined) {
      const heading = headings.at(-1)?.text;
      if (heading !== undefined && prose.findLast((one) => one.startsWith("## ")) !== `## ${heading}`)
        prose.push(`## ${heading}`, "");
      prose.push(raw.trimEnd());
    }
  }
  return {
    title,
    prose: prose
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim(),
    items: items.filter((item) => item.text !== ""),
  };
}
