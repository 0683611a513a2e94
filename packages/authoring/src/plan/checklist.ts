export const MAX_ITEMS = 500;

/** Something to be built, or checked by a person. It becomes one criterion. */
export interface Item {
  /** Its words, without its numbering. */
  name: string;
  /** All that must hold when it is done. */
  statement: string;
  /** What else the plan says of it. */
  description?: string | undefined;
  /** The items that the plan says must be done first. */
  after: Item[];
  /** Lower goes first. */
  priority?: number | undefined;
  isManual?: boolean | undefined;
}

/** A plan that needs no agent to read it. */
export interface Checklist {
  title: string | undefined;
  /** What the plan says apart from its items. */
  prose: string;
  /** The open ones. */
  items: Item[];
  /** What a person should know of how it was read, such as what was left out. */
  notes: string[];
}

/** By priority, and otherwise as written, with each item behind those that it waits for. A cycle is cut, and named. */
export function inOrder(items: Item[]): { items: Item[]; notes: string[] } {
  const [ordered, begun, notes] = [new Set<Item>(), new Set<Item>(), [] as string[]];
  const rank = ({ priority = Number.MAX_SAFE_INTEGER }: Item): number => priority;
  const ranked = items.toSorted((one, other) => rank(one) - rank(other));
  const add = (item: Item): void => {
    begun.add(item);
    item.after = ranked.filter((other) => {
      if (other === item || !item.after.includes(other)) return false;
      if (!begun.has(other)) add(other);
      if (!ordered.has(other))
        notes.push(`"${item.name}" and "${other.name}" wait for each other, so the first doesn't wait.`);
      return ordered.has(other);
    });
    ordered.add(item);
  };
  for (const item of ranked) if (!begun.has(item)) add(item);
  return { items: [...ordered], notes };
}
