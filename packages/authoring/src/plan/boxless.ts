import { isUnderOrder } from "./dependencies.ts";
import { type Box, type Heading, isBox, type Outline, type Part, type ProseLine, proseText } from "./markdown.ts";
import { isRoutine, numberingOf, taskNumberOf, wordsOf } from "./steps.ts";

// Some plans write their tasks with no box, and have boxes only in a list such as a definition of done. A heading such
// as `T001` or `Task 3` is surely a task, so it is read as a box. If the tasks are written in another way, only an agent
// can tell what they are.

/** A mark that ends its line, but for a date or a remark. In `Show ✓ beside done items`, neither is one. */
const FINISHED = String.raw`(?:done|completed?|finished|cancell?ed|skipped)(?:\W*$|\W+\d|\W*[([|])`;
const TICK = String.raw`(?:[✅✓✔☑]|\[x\])\W*(?:$|\d|[([]|${FINISHED})`;
const CLOSED_HEADING = new RegExp(
  String.raw`${TICK}|^\W*~~|~~$|^\S+(?: \d\S*)? (?:[✅✓✔☑]|\[x\])|(?:[[(]| [–—-] )\**${FINISHED}`,
  "i",
);
const CLOSED_STATUS = new RegExp(`^[-* ]*status[*: ]+(?:${TICK}|${FINISHED})`, "i");
const ABOUT_CHECKING = /^(?:final|run|verif|validat|check|test|lint|commit|wrap)/i;
const CLOSING_LIST = /checklist|criteria|\bdone\b|verif|validat|review|\btesting\b/i;
/** What comes before a task's name in a list or a table. */
const LEAD = /^[\s|]*(?:\d+[.)] |\[ ?\][\s|]*)?/;

/** The outline, in which the text under each such heading is a box of its own, or belongs to the box of its number. */
export function withHeadingsAsBoxes(outline: Outline): Outline {
  const written = byTaskNumber(outline.boxes);
  const tasks = outline.headings.filter(
    ({ section, under }) =>
      taskNumberOf(section.text) && !under.some(({ text }) => taskNumberOf(text)) && !isUnderOrder(under),
  );
  const boxed = byTaskNumber(outline.boxes.flatMap((box) => box.under.filter((one) => !isBox(one) && holds(one, box))));
  const texts = new Map<Part, ProseLine[]>(tasks.map(({ section }) => [section, []]));
  for (const line of outline.prose) for (const section of line.under) texts.get(section)?.push(line);
  const taken = new Set<ProseLine>();
  const added = new Map<number, Box[]>();
  for (const heading of tasks) {
    const number = taskNumberOf(heading.section.text);
    // A summary may repeat a task's heading.
    if (boxed.has(number)) continue;
    const lines = texts.get(heading.section) ?? [];
    for (const line of lines) taken.add(line);
    const details = lines.some(({ text }) => text !== "") ? proseText(lines, heading.section).split("\n") : [];
    const same = written.get(number);
    if (same) same.details.push(...details);
    else added.set(heading.boxesAbove, [...(added.get(heading.boxesAbove) ?? []), boxOf(heading, lines, details)]);
  }
  const last = [...added].flatMap(([at, some]) => (at < outline.boxes.length ? [] : some));
  const boxes = [...outline.boxes.flatMap((box, at) => [...(added.get(at) ?? []), box]), ...last];
  return { ...outline, boxes, prose: outline.prose.filter((line) => !taken.has(line)) };
}

/** Whether the plan lists its work in a table, bullets or phases, and none of its boxes is part of that. */
export function hasTasksElsewhere({ boxes, headings, prose }: Outline): boolean {
  const isNamed = ({ text }: Part): boolean => Boolean(numberingOf(text)?.kind);
  if (boxes.some((box) => numberingOf(box.text) || box.under.some(isNamed))) return false;
  const listed = new Set(
    prose.flatMap(({ text, under, fence }) =>
      fence || isUnderOrder(under) ? [] : (taskNumberOf(text.replace(LEAD, "")) ?? []),
    ),
  );
  const areClosing = boxes.every(({ under }) => under.some(({ text }) => CLOSING_LIST.test(text)));
  return listed.size > 1 || (areClosing && headings.filter(({ section }) => isNamed(section)).length > 1);
}

/** `All tests pass` under `Task 1: Import CSV` leaves the task itself unsaid. */
function holds(section: Part, box: Box): boolean {
  return !box.isOpen || !isRoutine(box.text) || ABOUT_CHECKING.test(wordsOf(section.text));
}

function byTaskNumber<One extends Part>(parts: One[]): Map<string | undefined, One> {
  return new Map(parts.toReversed().map((part) => [taskNumberOf(part.text), part]));
}

function boxOf({ section: { text }, under }: Heading, lines: ProseLine[], details: string[]): Box {
  const isOpen = !CLOSED_HEADING.test(text) && !lines.some((line) => !line.fence && CLOSED_STATUS.test(line.text));
  return { text, details, under, isOpen, isStarred: false, isHeading: true, listNumber: undefined };
}
