import { counted, listed } from "@mission-ledger/core/words";
import { type Checklist, type Item, MAX_ITEMS } from "./checklist.ts";
import { type Box, isBox, type Outline, type Part, type ProseLine, proseText, type Section } from "./markdown.ts";
import { isManual, isOptional, isRoutine, numberingOf, wordsOf } from "./steps.ts";
import { addWaiting } from "./waiting.ts";

// Gives a Markdown plan's boxes the shape that its author meant. Each open box goes to one task: its nearest numbered
// heading, or else the outermost box above it, or else itself. A task becomes one item. Steps for a person are tasks of
// their own, and optional steps and those that only run the checks are left out.

/** With `each`, every box is a task. */
export function tasksOf(outline: Outline, { each }: { each: boolean }): Checklist {
  const { title, boxes, prose } = outline;
  nestByNumber(boxes);
  const open = boxes.filter(({ isOpen }) => isOpen);
  const optional = open.filter((box) =>
    [...box.under, box].some((one) => (isBox(one) && one.isStarred) || isOptional(one.text)),
  );
  const routine = open.filter((box) => !optional.includes(box) && isOnlyRoutine(box, boxes));
  const tasks = new Map<Part, Box[]>();
  for (const box of open.filter((one) => !optional.includes(one) && !routine.includes(one))) {
    const task = taskOf(box, each);
    tasks.set(task, [...(tasks.get(task) ?? []), box]);
  }
  const ownerOf = ({ under }: ProseLine): Section | undefined => under.findLast((one) => tasks.has(one));
  const made = Array.from(tasks, ([part, own]) => {
    const about = prose.filter((line) => ownerOf(line) === part);
    return { part, boxes: own, item: itemOf(part, own, about) };
  });

  const ticked = boxes.length - open.length;
  const notes = [
    ticked > 0 && `${counted(ticked, "ticked item")} left out.`,
    routine.length > 0 && `${counted(routine.length, "step")} left out, since the run does the checks and commits.`,
    optional.length > 0 &&
      `Left out as optional: ${listed(
        optional.map(({ text }) => text),
        optional.length,
      )}.`,
    // A larger plan is refused, and its order would take long to work out.
    ...(made.length > MAX_ITEMS ? [] : addWaiting(made, outline)),
  ];
  const rest = proseText(prose.filter((line) => ownerOf(line) === undefined));
  return { title, prose: rest, items: made.map(({ item }) => item), notes: notes.filter((note) => note !== false) };
}

/** Kiro often writes `2.1` at the depth of `2.`, and means it to be under it. */
function nestByNumber(boxes: Box[]): void {
  const numberOf = ({ text }: Box): string | undefined => numberingOf(text)?.number;
  const newest = new Map<string, Box>();
  for (const box of boxes) {
    const number = numberOf(box);
    const parent =
      box.under.findLast(isBox) ?? (number?.includes(".") ? newest.get(number.replace(/\.\w+$/, "")) : undefined);
    if (parent) box.under = [...new Set([...parent.under, parent, ...box.under])];
    if (number !== undefined) newest.set(number, box);
  }
}

function isOnlyRoutine(box: Box, boxes: Box[]): boolean {
  if (!isRoutine(box.text)) return false;
  const lines = boxes
    .filter((one) => one === box || one.under.includes(box))
    .flatMap((one) => [one.text, ...one.details]);
  return lines.every((line) => isRoutine(line) || /^\W*(?:Requirements:|$)/.test(line));
}

function isForPerson(box: Box): boolean {
  return [...box.under, box].some(({ text }) => isManual(text) || /^post-completion\b/i.test(text));
}

function taskOf(box: Box, each: boolean): Part {
  const boxes = [...box.under.filter(isBox), box];
  if (each || box.isHeading) return box;
  if (isForPerson(box)) return boxes.find(isForPerson) ?? box;
  return box.under.findLast((one) => !isBox(one) && numberingOf(one.text)) ?? boxes[0] ?? box;
}

function itemOf(task: Part, boxes: Box[], prose: ProseLine[]): Item {
  const below = (box: Box): Part[] => (box === task ? [] : [...box.under.slice(box.under.indexOf(task) + 1), box]);
  const parts = new Map(boxes.flatMap((box) => below(box).map((part, depth) => [part, "  ".repeat(depth)])));
  const detailsOf = (part: Part): string[] => (isBox(part) && part.isOpen ? part.details : []);
  const lines = [...parts].flatMap(([part, indent]) => [
    `${indent}- ${part.text}`,
    ...detailsOf(part).map((line) => `${indent}  ${line}`),
  ]);
  const [{ under }] = boxes as [Box];
  const above = (under.includes(task) ? under.slice(0, under.indexOf(task)) : under).map(({ text }) => text);
  const about = [above.length > 0 ? `In the plan, this is under: ${above.join(" > ")}` : "", proseText(prose, task)];
  return {
    name: wordsOf(task.text),
    statement: [task.text, ...detailsOf(task), ...lines].join("\n"),
    description: about.join("\n\n").trim() || undefined,
    after: [],
    isManual: isBox(task) && isForPerson(task),
  };
}
