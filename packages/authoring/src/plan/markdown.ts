// Finds the boxes of a Markdown plan, and what each stands under. It reads line by line,
// since people's lists are often not quite Markdown: `•`, `a)`, `- []`, or indented like code.

import { numberingOf } from "./steps.ts";

const BOX =
  /^((?:[-*+•◦‣▪–—·○●■◆➤→]|o(?=\s)|#{1,6}|\(?(?:[a-z]|[ivxlc]{1,6})[.)]|\(?\d+(?:\.\d+)*(?!\.?\d)[.):]?)\s*){0,3}(?:\\?\[\s?([x✓✔~/?!>o-]?)\s?\\?\](?!(?<!\[\s\])[([:])|([☐☑☒✅⬜])\uFE0F?)\s*(.*)$/iu;
/** `- T001 [ ] …` */
const BOX_AFTER_NAME = /^(\s*(?:[-*+]|#{1,6}) +)(\**(?:T|Task |US)-?\d[\d.]*[*:]*) (\[[ x]\])(?= )/i;
/** `<!-- id: 4 --> - [ ] …`, or with the bullet first. */
const COMMENT_BEFORE_BOX = /^(\s*(?:[-*+] +)?)<!--(?:(?!-->).)*--> */;
const BULLET = /^(?:[-*+•◦‣▪–—·○●■◆➤→]|\d+[.)])\s+/;
/** A line such as `**Phase 2**` or `Phase 2:`, which people use for a heading. */
const LABEL = /^\*\*[^*]+\*\*$|:$/;
/** A label holds the items at its own depth. */
const LABEL_OUTDENT = 0.5;
const QUOTE = /^(?:\s*>(?!=))+ ?/;
const HEADING = /^(#{1,6})\s+(.*)$/;
const FENCE = /^(?:[-*+]\s+)?(`{3,}(?!.*`)|~{3,})/;
const END_OF_FENCE = /^(?:`{3,}|~{3,})$/;
const UNDERLINE = /^(?:=+|-{2,})$/;
const RULE = /^([-*_])(?:\s*\1){2,}$/;
/** Any other mark, such as `~` for begun or `?` for in doubt, leaves its item open. */
const CLOSED_MARK = /[x✓✔☑☒✅-]/i;

/** A heading, a label or a plain bullet that boxes stand under. */
export interface Section {
  text: string;
}

export interface Box {
  text: string;
  /** The lines under it that are no boxes. */
  details: string[];
  /** Outermost first. */
  under: (Section | Box)[];
  isOpen: boolean;
  /** Kiro writes an optional step as `[ ]*`. */
  isStarred: boolean;
  /** A task that is only a heading, and so is no step of another. */
  isHeading?: boolean;
  /** The `2` of `2. [ ]`. */
  listNumber: string | undefined;
}

export type Part = Section | Box;

/** A line that belongs to no box. */
export interface ProseLine {
  text: string;
  /** The headings above it, outermost first. */
  under: Section[];
  /** The same for all lines of one fenced block. */
  fence?: { mark: string } | undefined;
}

export interface Heading {
  section: Section;
  /** The headings above it, outermost first. */
  under: Section[];
  boxesAbove: number;
}

export interface Outline {
  title: string | undefined;
  headings: Heading[];
  boxes: Box[];
  prose: ProseLine[];
}

export function isBox(part: Section | Box): part is Box {
  return "details" in part;
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

export function readMarkdown(source: string): Outline {
  const text = source.replace(/\r\n?/g, "\n").replace(/^---\n(?:\w+:.*\n)(?:.*\n)*?---\n/, "");
  const [boxes, prose, allHeadings]: [Box[], ProseLine[], Heading[]] = [[], [], []];
  let headings: { level: number; text: string }[] = [];
  let title: string | undefined;
  /** The items that the present line may belong to. One written as a heading holds all up to the next heading. */
  let open: { item: Box; indent: number }[] = [];
  /** The items, plain bullets and labels that an item here would stand under. */
  let above: { of: Section | Box; indent: number }[] = [];
  let fence: { mark: string; indent: number; isQuoted: boolean } | undefined;
  let isInComment = false;
  let isAfterBlank = true;
  const written = text.replaceAll("\t", "    ").replaceAll("\u00a0", " ").split("\n");
  // A list may stand in a quotation. Under an item, a `>` is its text.
  const lines = written.map((line) => {
    const bare = line.replace(QUOTE, "").replace(COMMENT_BEFORE_BOX, "$1").replace(BOX_AFTER_NAME, "$1$3 $2");
    return line.startsWith(">") || BOX.test(bare.trim()) ? bare : line;
  });
  // A fence or a comment that is never closed would hide the rest of the plan.
  const lastFenceEnd = lines.findLastIndex((line) => END_OF_FENCE.test(line.trim()));
  const lastCommentEnd = lines.findLastIndex((line) => line.includes("-->"));
  for (const at of lines.keys()) {
    const raw = (fence?.isQuoted === false ? written : lines)[at] ?? "";
    const [line, indent] = [raw.trim(), indentOf(raw)];
    const keep = (): unknown => {
      const holder = open.at(-1);
      if (!holder) return prose.push({ text: raw.trimEnd(), under: headings, fence });
      return holder.item.details.push(raw.slice(Math.min(indent, fence?.indent ?? holder.indent + 2)).trimEnd());
    };
    const isContinuation = !isAfterBlank;
    isAfterBlank = line === "";
    // An item's fence ends with the item.
    if (fence && indent < fence.indent && indent <= (open.at(-1)?.indent ?? -1) && BOX.test(line)) fence = undefined;
    if (fence !== undefined) {
      keep();
      if (line.startsWith(fence.mark) && END_OF_FENCE.test(line)) fence = undefined;
      continue;
    }
    if (isInComment || (line.startsWith("<!--") && at <= lastCommentEnd)) {
      isInComment = !line.includes("-->");
      continue;
    }
    if (line === "" || UNDERLINE.test(line) || RULE.test(line)) {
      if (open.length === 0) prose.push({ text: "", under: headings });
      continue;
    }

    const box = BOX.exec(line);
    const isUnderlined = !box && !BULLET.test(line) && !isContinuation && UNDERLINE.test(lines[at + 1]?.trim() ?? "");
    const heading = HEADING.exec(line);
    const fenceMark = at < lastFenceEnd ? FENCE.exec(line)?.[1] : undefined;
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
      if (heading) headings = headings.filter(({ level }) => level < (heading[1]?.length ?? 0));
      const [, , mark, symbol, words = ""] = box;
      const isStarred = /^[^\]]*\]\\?\*\s/.test(line);
      // Kiro, whose tasks are numbered, writes `[-]` for one that is begun. Other lists cross an item out with it.
      const isBegun = mark === "-" && numberingOf(words) !== undefined && !words.includes("~~");
      const isOpen = isBegun || !CLOSED_MARK.test(mark ?? symbol ?? "");
      const under = [...headings, ...above.map(({ of }) => of)].filter((one) => one.text !== "");
      const item: Box = {
        text: isStarred ? words.replace(/^\\?\*\s+/, "") : words,
        details: [],
        under,
        isOpen,
        isStarred,
        listNumber: /^\d+(?:\.\d+)*/.exec(line)?.[0],
      };
      boxes.push(item);
      open.push({ item, indent: heading ? -1 : indent });
      above.push({ of: item, indent: heading ? -1 : indent });
    } else if (heading || isUnderlined) {
      const level = heading?.[1]?.length ?? (lines[at + 1]?.includes("=") ? 1 : 2);
      const words = (heading?.[2] ?? line).replace(/ #+$/, "");
      if (title === undefined && level === 1 && boxes.length === 0) title = words;
      else {
        const [section, under] = [{ level, text: words }, headings.filter((one) => one.level < level)];
        allHeadings.push({ section, under, boxesAbove: boxes.length });
        headings = [...under, section];
      }
    } else {
      const name = line.replace(BULLET, "").replaceAll("**", "").replace(/:$/, "");
      if (isListed || isLabel) above.push({ of: { text: name }, indent: isLabel ? indent - LABEL_OUTDENT : indent });
      const item = open.at(-1)?.item;
      if (item && isWrapped && !fence && item.details.length === 0) item.text = `${item.text} ${line}`.trim();
      else keep();
    }
  }
  return { title, headings: allHeadings, prose, boxes: boxes.filter((box) => box.text !== "") };
}

/** Each run of lines comes under its heading, unless that is `known`. */
export function proseText(lines: ProseLine[], known?: Part): string {
  let last = known;
  const headed = lines.flatMap(({ text, under }) => {
    const heading = under.at(-1);
    if (text === "" || heading === undefined || heading === last) return text;
    last = heading;
    return ["", `## ${heading.text}`, "", text];
  });
  return headed
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
