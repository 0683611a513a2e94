import { listed, shortened } from "@mission-ledger/core/words";
import { type Item, inOrder } from "./checklist.ts";
import { type Dependency, statedDependencies } from "./dependencies.ts";
import { type Doubt, drawnOrder } from "./drawings.ts";
import { type Box, isBox, type Outline, type Part } from "./markdown.ts";
import { numberingOf } from "./steps.ts";

// Turns the order that a Markdown plan states between its parts into `after` between its items. What is stated goes in
// first, then waves. An item holds many steps, so two may each have a step that waits for the other's: the links that
// follow the file go in before those against it, and one that would close a cycle is left out. Last, an item whose place
// a drawing leaves in doubt keeps the place that the file gives it. The person is told of both.

/** An item, the part that it was made from, and the open boxes that it holds. */
export interface Task {
  item: Item;
  part: Part;
  boxes: Box[];
}

const LONGEST_NAME = 40;

type Link = [later: Item, earlier: Item];

/** Fills in each item's `after`, and returns notes for the person. */
export function addWaiting(tasks: Task[], { boxes, prose }: Outline): string[] {
  const parts = [...new Set(boxes.flatMap((box) => [...box.under, box]))];
  const drawn = drawnOrder(prose, parts);
  const dependencies = [...statedDependencies(parts, prose), ...drawn.dependencies];
  const items = tasks.map(({ item }) => item);
  const within = itemsByPart(tasks);
  const itemsIn = (part: Part): Item[] => within.get(part) ?? [];
  const own = new Map(tasks.map(({ part, item }) => [part, item]));
  /** With `--each`, a box is an item beside its steps, and waits for what they wait for. */
  const itemsOver = (part: Part): Item[] =>
    itemsIn(part).length > 0 && isBox(part)
      ? [
          ...itemsIn(part),
          ...part.under.flatMap((one) => (isBox(one) && !itemsIn(part)[0]?.isManual && own.get(one)) || []),
        ]
      : itemsIn(part);
  const awaitedFor = (earlier: Part): Item[] => {
    const seen = new Set([earlier]);
    const found: Item[] = [];
    for (const part of seen) {
      // Work waits for a person only where the plan names that very step.
      const work = itemsIn(part).filter((one) => !one.isManual || one === own.get(part));
      found.push(...work);
      // A step that is left out, such as a checkpoint, passes the order on.
      if (work.length === 0 && boxes.some((box) => box.isOpen && (box === part || box.under.includes(part))))
        for (const [later, next] of dependencies) if (later === part) seen.add(next);
    }
    return found;
  };

  const order = new Order(items);
  // A task can't wait for a person's step in the middle of it.
  const isMidway = ([later, earlier]: Link): boolean =>
    earlier.isManual === true &&
    items.indexOf(later) < items.indexOf(earlier) &&
    tasks.some(({ item, part }) => item === later && itemsIn(part).includes(earlier));
  const linksOf = ([later, earlier]: Dependency): Link[] =>
    pairs(itemsOver(later), awaitedFor(earlier)).filter((link) => !isMidway(link));
  order.addAll(dependencies.flatMap(linksOf), { ifImplied: true });
  for (const waves of drawn.schedules) {
    const earlier = new Set<Item>();
    const links = waves.flatMap((wave) => {
      const made = pairs([...new Set(wave.flatMap(itemsOver))], [...earlier]);
      for (const item of wave.flatMap(itemsIn)) if (!item.isManual) earlier.add(item);
      return made;
    });
    order.addAll(links, { ifImplied: false });
  }

  const scheduled = drawn.schedules.flat(2);
  const placed = new Set([...scheduled, ...dependencies.flat()].flatMap(itemsOver));
  const inWaves = new Set(scheduled.flatMap(itemsOver));
  // Beside numbered tasks, other boxes are lists such as a definition of done.
  const numbered = tasks.flatMap(({ item, part }) => (numberingOf(part.text) ? item : []));
  const drawable = numbered.length > 0 ? numbered : items;
  const sequence = inOrder(items).items;
  const settle = ({ named, unsure, isPartial }: Omit<Doubt, "where">): Item[] => {
    const unplaced = isPartial ? drawable.filter((item) => !placed.has(item)) : [];
    const doubted = new Set([...unsure.flatMap(itemsIn).filter((item) => !inWaves.has(item)), ...unplaced]);
    const among = new Set([...named.flatMap(itemsIn), ...doubted]);
    // The tasks of one label, such as a phase of several stories, have no order among themselves.
    const labelOf = new Map(unsure.flatMap((part) => itemsIn(part).map((item): [Item, Part] => [item, part])));
    const areApart = (one: Item, other: Item): boolean => !labelOf.has(one) || labelOf.get(one) !== labelOf.get(other);
    const line = sequence.filter((item) => among.has(item));
    const links = line.flatMap((later, at) =>
      line
        .slice(0, at)
        .filter(
          (earlier) => !earlier.isManual && (doubted.has(later) || doubted.has(earlier)) && areApart(later, earlier),
        )
        .reverse()
        .map((earlier): Link => [later, earlier]),
    );
    const changed = new Set(links.filter((link) => order.add(link, { ifImplied: false })).flat());
    return line.filter((item) => changed.has(item) && doubted.has(item) && !item.isManual);
  };
  const skipped = settle({ named: scheduled, unsure: [], isPartial: scheduled.length > 0 });
  const settled = drawn.doubts
    .map((doubt) => ({ where: doubt.where, items: settle(doubt) }))
    .filter((one) => one.items.length > 0);
  const where = listed([...new Set(settled.flatMap((one) => one.where || []))]);
  const tangled = tasks.filter(({ item }) => order.tangled.has(item));
  const names = (some: Iterable<Item>): string =>
    listed([...new Set(some)].map(({ name }) => `"${shortened(name, LONGEST_NAME)}"`));
  return [
    tangled.length > 0 &&
      `These have steps that wait for each other, so the one that the plan lists first goes first: ${names(tangled.map(({ item }) => item))}.${tangled.some(({ boxes }) => boxes.length > 1) ? " `--each` keeps the order of single steps." : ""}`,
    skipped.length > 0 && `These are in no wave, so each keeps its place in the plan's list: ${names(skipped)}.`,
    settled.length > 0 &&
      `The order drawn in the plan${where && ` (${where})`} can't be read with certainty, so these keep their place in its list, behind the tasks above them: ${names(settled.flatMap((one) => one.items))}. To free one, edit \`after\` in the mission.`,
  ].filter((note) => note !== false);
}

function itemsByPart(tasks: Task[]): Map<Part, Item[]> {
  const within = new Map<Part, Item[]>();
  for (const { item, boxes } of tasks)
    for (const part of new Set(boxes.flatMap((box) => [...box.under, box])))
      within.set(part, [...(within.get(part) ?? []), item]);
  return within;
}

function pairs(later: Item[], earlier: Item[]): Link[] {
  return later.flatMap((one) => earlier.map((other): Link => [one, other]));
}

/** Links between items, which never make a cycle. */
class Order {
  /** The items of links that were refused. */
  readonly tangled = new Set<Item>();
  /** An item's place in the file, and all that it waits for, however indirectly, as a bit for each place. */
  readonly #known: Map<Item, { place: number; bit: bigint; behind: bigint }>;

  constructor(items: Item[]) {
    this.#known = new Map(items.map((item, place) => [item, { place, bit: 1n << BigInt(place), behind: 0n }]));
  }

  /** Those that follow the file go first, and the shortest of them first, since they imply the longer. */
  addAll(links: Link[], how: { ifImplied: boolean }): void {
    const placeOf = (item: Item): number => this.#known.get(item)?.place ?? 0;
    const rank = ([later, earlier]: Link): number => {
      const distance = placeOf(later) - placeOf(earlier);
      return distance > 0 ? distance : this.#known.size - distance;
    };
    for (const link of links.toSorted((one, other) => rank(one) - rank(other))) this.add(link, how);
  }

  /** Whether it was added. */
  add([later, earlier]: Link, { ifImplied }: { ifImplied: boolean }): boolean {
    const [waiter, awaited] = [this.#known.get(later), this.#known.get(earlier)];
    if (!waiter || !awaited || later === earlier) return false;
    if (awaited.behind & waiter.bit) {
      this.tangled.add(later).add(earlier);
      return false;
    }
    const isImplied = (waiter.behind & awaited.bit) !== 0n;
    if (isImplied && (!ifImplied || later.after.includes(earlier))) return false;
    later.after.push(earlier);
    if (!isImplied)
      for (const one of this.#known.values())
        if (one === waiter || one.behind & waiter.bit) one.behind |= awaited.behind | awaited.bit;
    return true;
  }
}
