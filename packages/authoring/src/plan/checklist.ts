import { oneLine } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";

// Read line by line, since people's lists are often not quite Markdown: `•`, `a)`, `- []`, or indented like code.

const BOX =
  /^((?:[-*+•◦‣▪–—·○●■◆➤→]|o(?=\s)|#{1,6}|\(?(?:[a-z]|[ivxlc]{1,6})[.)]|\(?\d+(?:\.\d+)*(?!\.?\d)[.):]?)\s*){0,3}(?:\\?\[\s?([x✓✔~/?!>o-]?)\s?\\?\](?!(?<!\[\s\])[([:])|([☐☑☒✅⬜])\uFE0F?)\s*(.*)$/iu;
const BULLET = /^(?:[-*+•◦‣▪–—·○●■◆➤→]|\d+[.)])\s+/;
/** A line such as `**Phase 2**` or `Phase 2:`, which people use for a heading. */
const LABEL = /^\*\*[^*]+\*\*$|:$/;
/** A label holds the items at its own depth. */
const LABEL_OUTDENT = 0.5;
const QUOTE = /^(?:\s*>(?!=))+ ?/;
const HEADING = /^(#{1,6})\s+(.*)$/;
const FENCE = /^(?:[-*+]\s+)?(`{3,}(?!.*`)|~{3,})/;
const UNDERLINE = /^(?:=+|-{2,})$/;
const RULE = /^([-*_])(?:\s*\1){2,}$/;
/** Any other mark, such as `~` for begun or `?` for in doubt, leaves its item open. */
const CLOSED_MARK = /[x✓✔☑☒✅-]/i;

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
    throw invalid(`is not valid JSON: ${oneLine((error as SyntaxError).message)}`);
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

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

function readMarkdown(source: string): Checklist {
  const text = source.replace(/\r\n?/g, "\n").replace(/^---\n(?:\w+:.*\n)(?:.*\n)*?---\n/, "");
  const [items, prose]: [Item[], string[]] = [[], []];
  let headings: { level: number; text: string }[] = [];
  let title: string | undefined;
  let headingInProse: string | undefined;
  /** The items that the present line may belong to. One written as a heading holds all up to the next heading. */
  let open: { item: Item; indent: number }[] = [];
  /** The items, plain bullets and labels that an item here would stand under. */
  let above: { of: { text: string }; indent: number }[] = [];
  let fence: { mark: string; indent: number; isQuoted: boolean } | undefined;
  let isInComment = false;
  let isAfterBlank = true;
  const written = text.replaceAll("\t", "    ").split("\n");
  // A list may stand in a quotation. Under an item, a `>` is its text.
  const lines = written.map((line) => {
    const bare = line.replace(QUOTE, "");
    return line.startsWith(">") || BOX.test(bare.trim()) ? bare : line;
  });
  for (const at of lines.keys()) {
    const raw = (fence?.isQuoted === false ? written : lines)[at] ?? "";
    const [line, indent] = [raw.trim(), indentOf(raw)];
    const keep = (): unknown => {
      const holder = open.at(-1);
      if (!holder) return prose.push(raw.trimEnd());
      return holder.item.acceptance.push(raw.slice(Math.min(indent, fence?.indent ?? holder.indent + 2)).trimEnd());
    };
    const isContinuation = !isAfterBlank;
    isAfterBlank = line === "";
    if (fence !== undefined) {
      keep();
      if (line.startsWith(fence.mark) && /^(.)\1*$/.test(line)) fence = undefined;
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
    const fenceMark = FENCE.exec(line)?.[1];
    fence = fenceMark === undefined ? undefined : { mark: fenceMark, indent, isQuoted: raw !== written[at] };
    const isListed = box !== null || BULLET.test(line);
    const next = (lines[at + 1]?.trim() ? lines[at + 1] : lines[at + 2]) ?? "";
    const isLabel = !isListed && LABEL.test(line) && BOX.test(next.trim()) && indentOf(next) <= indent;
    // A wrapped line, or an item's example, is often left at the margin.
    const isWrapped = isContinuation && !isListed && !isLabel && !/^<\/?(?:details|summary|div)\b/.test(line);
    if (heading || isUnderlined) [open, above] = [[], []];
    else if (!isWrapped) {
      open = open.filter((one) => one.indent < indent);
      above = above.filter((one) => one.indent < (isListed ? indent : indent - LABEL_OUTDENT));
    }

    if (box) {
      const [, , mark, symbol, words = ""] = box;
      const under = [...headings.map((one) => one.text), ...above.map(({ of }) => of.text)].filter(Boolean);
      const item: Item = { text: words, acceptance: [], under, isOpen: !CLOSED_MARK.test(mark ?? symbol ?? "") };
      items.push(item);
      open.push({ item, indent: heading ? -1 : indent });
      above.push({ of: item, indent: heading ? -1 : indent });
    } else if (heading || isUnderlined) {
      const level = heading?.[1]?.length ?? (lines[at + 1]?.includes("=") ? 1 : 2);
      const words = (heading?.[2] ?? line).replace(/ #+$/, "");
      if (title === undefined && level === 1 && items.length === 0) title = words;
      else headings = [...headings.filter((one) => one.level < level), { level, text: words }];
    } else {
      const name = line.replace(BULLET, "").replaceAll("**", "").replace(/:$/, "");
      if (isListed || isLabel) above.push({ of: { text: name }, indent: isLabel ? indent - LABEL_OUTDENT : indent });
      const [item, heading] = [open.at(-1)?.item, headings.at(-1)?.text];
      if (!item && heading !== undefined && heading !== headingInProse) {
        prose.push(`## ${heading}`, "");
        headingInProse = heading;
      }
      if (item && isWrapped && !fence && item.acceptance.length === 0) item.text = `${item.text} ${line}`.trim();
      else keep();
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
