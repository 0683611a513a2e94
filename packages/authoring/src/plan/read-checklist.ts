import { MAX_NESTING, nestsTooDeep } from "@mission-ledger/core/limits";
import { oneLine } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { hasTasksElsewhere, withHeadingsAsBoxes } from "./boxless.ts";
import { type Checklist, inOrder, MAX_ITEMS } from "./checklist.ts";
import { readMarkdown } from "./markdown.ts";
import { tasksOf } from "./tasks.ts";
import { trackerItems, trackerList } from "./trackers.ts";

export interface Reading {
  /** Gives each box of a Markdown plan an item of its own. */
  each?: boolean | undefined;
  /** The tag that task-master is on. */
  tag?: string | undefined;
}

/** Undefined if the text is no checklist or tracker's file. Throws a `RefusalError` if it is broken, or too long. */
export function readChecklist(text: string, name: string, { each = false, tag }: Reading = {}): Checklist | undefined {
  const json = parsed(text, name);
  const list = json === undefined ? fromMarkdown(text, each) : fromTracker(json, name, tag);
  if (!list) return undefined;
  const open = list.items.length;
  if (open > MAX_ITEMS) {
    const why = `has ${open} open items, which is past the limit of ${MAX_ITEMS}. Split it into several missions`;
    throw invalidPlan(name, why);
  }
  const { items, notes } = inOrder(list.items);
  return { ...list, items, notes: [...list.notes, ...notes] };
}

function fromMarkdown(text: string, each: boolean): Checklist | undefined {
  const written = readMarkdown(text);
  if (written.boxes.length === 0) return undefined;
  const outline = withHeadingsAsBoxes(written);
  return hasTasksElsewhere(outline) ? undefined : tasksOf(outline, { each });
}

function fromTracker(json: unknown, name: string, tag: string | undefined): Checklist | undefined {
  const list = trackerList(json, tag);
  if (!list) return undefined;
  if (nestsTooDeep(json)) throw invalidPlan(name, `nests deeper than the limit of ${MAX_NESTING} levels`);
  const read = trackerItems(list.entries);
  if (typeof read === "string") throw invalidPlan(name, read);
  return { title: list.title, prose: "", items: read.items, notes: [...list.notes, ...read.notes] };
}

/** Undefined if it is not JSON, and isn't meant to be. */
function parsed(text: string, name: string): unknown {
  const parse = (part: string, where: string): unknown => {
    try {
      return JSON.parse(part);
    } catch (error) {
      if (!/\.jsonl?$/i.test(name) && !/^\s*\{.*"userStories"/s.test(text)) return undefined;
      throw invalidPlan(name, `is not valid JSON${where}: ${oneLine((error as SyntaxError).message)}`);
    }
  };
  if (!/\.jsonl$/i.test(name)) return parse(text, "");
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() === "" ? [] : [parse(line, ` on line ${index + 1}`)]));
}

export function invalidPlan(name: string, why: string): RefusalError {
  return new RefusalError(problem("invalid-plan", `${name} ${why}.`));
}
