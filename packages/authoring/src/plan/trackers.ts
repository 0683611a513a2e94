import { counted, listed } from "@mission-ledger/core/words";
import type { Checklist, Item } from "./checklist.ts";
import { isManual, isOptional, isRoutine, wordsOf } from "./steps.ts";

// Plans that tools keep as JSON: a `prd.json`, a `feature_list.json`, task-master's `tasks.json` and beads'
// `issues.jsonl`. They differ mostly in what they call each field.

type Entry = Record<string, unknown>;

const CLOSED = /^(?:done|closed|complete|completed|passing|passed|verified|cancell?ed|tombstone|skipped|true)$/;
const PRIORITIES = ["critical", "high", "medium", "low"];
const STATED = ["description", "acceptanceCriteria", "acceptance_criteria", "acceptance", "steps", "verification"];
const DESCRIBED = ["details", "design", "testStrategy", "notes"];
const WAITS_FOR = ["dependsOn", "depends_on", "dependencies", "blockedBy", "blocked_by"];

/** The entries of a parsed file, and its title. Undefined if it is none of these kinds. `tag` is task-master's current one. */
export function trackerList(
  json: unknown,
  tag = "master",
): { entries: unknown; title?: string | undefined; notes: string[] } | undefined {
  const isTracked = (one: unknown): boolean =>
    isEntry(one) && ("passes" in one || "status" in one) && nameOf(one) !== undefined;
  if (Array.isArray(json)) return json.some(isTracked) ? { entries: json, notes: [] } : undefined;
  if (!isEntry(json)) return undefined;
  const title = words(json.description) ?? words(json.title) ?? words(json.project) ?? words(json.name);
  if (json.userStories !== undefined) return { entries: json.userStories, title, notes: [] };
  const list = [json.features, json.tasks, json.stories].find((one) => Array.isArray(one) && one.some(isTracked));
  if (list) return { entries: list, title, notes: [] };
  // A file of beads with one line.
  if (isTracked(json) && "issue_type" in json) return { entries: [json], notes: [] };
  const tags = Object.entries(json).flatMap(([name, one]) =>
    isEntry(one) && Array.isArray(one.tasks) ? { name, tasks: one.tasks } : [],
  );
  const withWork = tags.filter(({ tasks }) => tasks.some((one) => isTracked(one) && isOpen(one)));
  const chosen =
    withWork.find(({ name }) => name === tag) ?? withWork[0] ?? tags.find(({ tasks }) => tasks.some(isTracked));
  const others = withWork.filter((one) => one !== chosen).map(({ name }) => name);
  const note = `These are the tasks of the tag ${chosen?.name}. Those of ${listed(others)} are left out: \`task-master use-tag\` picks another.`;
  return chosen && { entries: chosen.tasks, notes: others.length > 0 ? [note] : [] };
}

/** A string is the reason why the entries can't be read. */
export function trackerItems(given: unknown): Pick<Checklist, "items" | "notes"> | string {
  if (!Array.isArray(given) || given.length === 0) return "lists no items";
  // An export of beads also has lines of other types, such as memories.
  const all = given
    .map((one): Entry => (isEntry(one) ? one : { title: one }))
    .filter(({ _type = "issue" }) => _type === "issue");
  const nameless = all.findIndex((entry) => nameOf(entry) === undefined);
  if (nameless >= 0) return `has an item, number ${nameless + 1}, with no title or description`;
  const open = all.filter(isOpen);
  const later = open.filter(
    (entry) => statusOf(entry) === "deferred" || entry.optional === true || isOptional(nameOf(entry) ?? ""),
  );
  const items = new Map(open.filter((entry) => !later.includes(entry)).map((entry) => [entry, itemOf(entry)]));

  const byKey = new Map<string | undefined, Entry>();
  for (const entry of all) byKey.set(nameOf(entry)?.toLowerCase(), entry);
  for (const entry of all) byKey.set(words(entry.id)?.toLowerCase(), entry);
  const unknown = new Set<string>();
  const linked = (entry: Entry, type: string): Entry[] =>
    linksOf(entry, type).flatMap((key): Entry[] => {
      // task-master names a subtask as TASK.SUBTASK.
      const found = byKey.get(key.toLowerCase()) ?? byKey.get(key.replace(/\.\d+$/, ""));
      if (!found) unknown.add(key);
      return found ? [found] : [];
    });
  for (const [entry, item] of items) {
    // In beads, an epic is done once its children are, and they wait for what it waits for.
    const family = new Set([entry]);
    for (const member of family) for (const parent of linked(member, "parent-child")) family.add(parent);
    item.after.push(
      ...[...family].flatMap((member) => linked(member, "blocks")).flatMap((one) => items.get(one) ?? []),
    );
    for (const parent of family) if (parent !== entry) items.get(parent)?.after.push(item);
  }
  const early = [...items].filter(([entry]) => linked(entry, "blocks").some((one) => later.includes(one)));
  const notes = [
    open.length < all.length && `${counted(all.length - open.length, "closed item")} left out.`,
    later.length > 0 &&
      `Left out as optional or deferred: ${listed(
        later.map((one) => nameOf(one) ?? ""),
        later.length,
      )}.`,
    early.length > 0 &&
      `These depend on one that is left out, and will start without it: ${listed(early.map(([, { name }]) => name))}.`,
    unknown.size > 0 && `Items depend on these, which the plan doesn't have: ${listed([...unknown])}.`,
  ];
  return { items: [...items.values()], notes: notes.filter((note) => note !== false) };
}

function itemOf(entry: Entry): Item {
  const name = nameOf(entry) ?? "";
  const textsOf = (one: Entry, keys: string[]): string[] =>
    keys.flatMap((key) => {
      const value = one[key];
      if (!Array.isArray(value)) return words(value) === nameOf(one) ? [] : (words(value) ?? []);
      return value
        .map((part) => words(part) ?? JSON.stringify(part))
        .flatMap((part) => (isRoutine(part) ? [] : `- ${part}`));
    });
  const subtasks = subtasksOf(entry).filter(isOpen);
  const steps = subtasks.map((one) => `- ${[nameOf(one), ...textsOf(one, STATED)].join(": ")}`);
  const details = subtasks.flatMap((one) => textsOf(one, DESCRIBED).map((text) => `${nameOf(one)}: ${text}`));
  const rank = PRIORITIES.indexOf(String(entry.priority).toLowerCase());
  const number = /^p?(\d+)$/i.exec(words(entry.priority) ?? "")?.[1];
  return {
    name: wordsOf(name),
    statement: [name, ...textsOf(entry, STATED), ...steps].join("\n"),
    description: [...textsOf(entry, DESCRIBED), ...details].join("\n\n") || undefined,
    after: [],
    priority: number === undefined ? (rank < 0 ? undefined : rank) : Number(number),
    isManual: entry.manual === true || isManual(name),
  };
}

/** The ids that an entry names in links of one type. A link with no type blocks. */
function linksOf(entry: Entry, type: string): string[] {
  const own = (one: Entry): unknown[] => WAITS_FOR.flatMap((key) => one[key] ?? []);
  // A subtask's plain number is a sibling's.
  const ofSubtasks = subtasksOf(entry)
    .filter(isOpen)
    .flatMap(own)
    .filter((link) => String(link).includes("."));
  return [...own(entry), ...ofSubtasks].flatMap((link) => {
    const { depends_on_id: id = link, type: ownType = "blocks" } = isEntry(link)
      ? { depends_on_id: link.id, ...link }
      : ({} as Entry);
    return ownType === type ? (words(id)?.split(/\s*,\s*/) ?? []) : [];
  });
}

function isOpen(entry: Entry): boolean {
  const status = statusOf(entry);
  return !CLOSED.test(status) || (!status.startsWith("cancel") && subtasksOf(entry).some(isOpen));
}

function statusOf({ passes, status }: Entry): string {
  return String(passes ?? status)
    .trim()
    .toLowerCase();
}

function subtasksOf({ subtasks }: Entry): Entry[] {
  return Array.isArray(subtasks) ? subtasks.filter(isEntry) : [];
}

function nameOf({ title, name, description }: Entry): string | undefined {
  return words(title) ?? words(name) ?? words(description);
}

function isEntry(value: unknown): value is Entry {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function words(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() || undefined : undefined;
}
