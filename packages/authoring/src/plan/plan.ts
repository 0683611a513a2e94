import { statSync } from "node:fs";
import { basename, parse, relative, resolve } from "node:path";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { shortened } from "@mission-ledger/core/words";
import { slug, unusedName } from "@mission-ledger/project/home/find";
import { readText } from "@mission-ledger/system/files";
import { askGit, gitTop } from "@mission-ledger/system/git";
import { isInside } from "@mission-ledger/system/paths";
import { escapePath } from "tinyglobby";
import type { Checklist, Item } from "./checklist.ts";
import { isProtected } from "./merge-draft.ts";
import { invalidPlan, type Reading, readChecklist } from "./read-checklist.ts";

const MAX_PLAN_BYTES = 256 * 1024;
/** A tracker's file also holds all that was ever closed. */
const MAX_TRACKER_BYTES = 16 * 1024 * 1024;
/** Agents can read the rest of a plan that is committed. */
const LONGEST_PROSE = { committed: 4000, uncommitted: 16_000 };
const LONGEST_DESCRIPTION = 4000;
const REQUIRES = /\b(?:must|should|shall|always|never|each|every|only|do not|don't|ensure|keep)\b/i;
const LONGEST_ID = 32;
const WORDS_IN_AN_ID = 3;
const FILLER = "a an the and or of to in on for with by is are be can should must it its that when as".split(" ");
const SPRINTS_PER_ITEM = 3;
const LOOKS_LIKE_A_FILE = /^(?:\S+\.(?:md|markdown|txt|jsonl?|rst)|[\w.~-]*\/\S*)$/i;

/** What a person asked for. */
export interface Plan {
  text: string;
  /** As they typed it, if it came from a file. */
  file?: string | undefined;
  /** If the text is one. */
  checklist?: Checklist | undefined;
}

/** Reads a file if `given` names one, and otherwise takes it for the plan itself. Throws a `RefusalError`. */
export function readPlan(cwd: string, given: string, { each }: Pick<Reading, "each"> = {}): Plan {
  const isFile = LOOKS_LIKE_A_FILE.test(given) || (given !== "" && exists(resolve(cwd, given)));
  const name = isFile ? given : "The plan";
  const invalid = (why: string): RefusalError => invalidPlan(name, why);
  const path = resolve(cwd, given);
  const read = isFile ? readText(path, /\.jsonl?$/i.test(given) ? MAX_TRACKER_BYTES : MAX_PLAN_BYTES) : { text: given };
  if (!read) throw invalid("does not exist");
  if ("error" in read) throw invalid(read.error);
  if (read.text.trim() === "") throw invalid("is empty");
  const checklist = readChecklist(read.text, name, { each, tag: isFile ? currentTag(path) : undefined });
  if (!checklist && Buffer.byteLength(read.text) > MAX_PLAN_BYTES) throw invalid("is larger than the limit of 256 KiB");
  if (checklist?.items.length === 0)
    throw new RefusalError(problem("nothing-to-do", [`${name} has no open item.`, ...checklist.notes].join(" ")));
  return { text: read.text, file: isFile ? given : undefined, checklist };
}

/** task-master keeps it in the folder above its tasks. */
function currentTag(tasksFile: string): string | undefined {
  const state = readText(resolve(tasksFile, "../../state.json"), MAX_PLAN_BYTES);
  return state && "text" in state ? /"currentTag"\s*:\s*"([^"]*)"/.exec(state.text)?.[1] : undefined;
}

/** People type a criterion's id, to hint or to skip. */
function keywordsOf(text: string): string {
  const words = slug(plain(text).replace(/['’]s\b|<\/?\w+>/g, ""), Number.POSITIVE_INFINITY).split("-");
  return words
    .filter((word) => !FILLER.includes(word))
    .slice(0, WORDS_IN_AN_ID)
    .join("-");
}

function exists(path: string): boolean {
  try {
    return statSync(path) !== undefined;
  } catch {
    // A sentence may be too long for a file's name.
    return false;
  }
}

/** A criterion for each item, with ids that `taken` doesn't have. */
export function criteriaOf(items: Item[], taken: string[]): Criterion[] {
  const ids = new Map<Item, string>();
  for (const item of items) {
    const name = slug(keywordsOf(item.name), LONGEST_ID);
    ids.set(item, unusedName(/\p{L}/u.test(name) ? name : `item-${name || ids.size + 1}`, [...taken, ...ids.values()]));
  }
  return Array.from(ids, ([{ statement, description, after, isManual }, id]) => ({
    id,
    description: description && shortened(description, LONGEST_DESCRIPTION),
    ...(isManual ? { review: statement, manual: true } : { judge: statement }),
    after: after.length > 0 ? after.flatMap((other) => ids.get(other) ?? []) : undefined,
  }));
}

/** The mission, with a criterion for each open item. A new one also gets the plan's title, and a budget to suit. */
export function withItems(
  starter: WrittenMission,
  { file, checklist: { title, items, notes } }: Plan & { checklist: Checklist },
  isAdding: boolean,
): { mission: WrittenMission; notes: string[] } {
  const name = oneLine(title ?? "") || (file ? `The open items of ${basename(file)}` : "The open items of the plan");
  const { sprints = 0, usd } = starter.budget ?? {};
  const scale = Math.max(1, (SPRINTS_PER_ITEM * items.length) / sprints);
  const budget = { sprints: Math.round(sprints * scale), usd: usd && Math.round(usd * scale) };
  const taken = starter.criteria.map(({ id }) => id);
  return {
    mission: {
      ...starter,
      ...(!isAdding && { mission: name, budget }),
      criteria: [...starter.criteria, ...criteriaOf(items, taken)],
    },
    notes: [
      ...notes,
      "A second agent judges each item. From here on, ticking or deleting one in the plan decides nothing.",
    ],
  };
}

/**
 * The mission, with what the plan says outside its criteria, in the person's own words. That is then in every brief,
 * and in the final review's. `root` is the mission's folder.
 */
export async function withRequest(
  mission: WrittenMission,
  { text, file, checklist }: Plan,
  { cwd, root, isAdding }: { cwd: string; root: string; isAdding: boolean },
): Promise<WrittenMission> {
  const { protect = [], context = [], constraints = [] } = mission;
  // On a branch of its own, the mission's folder stands for the person's.
  const path = file && relative(isInside(root, resolve(cwd, file)) ? root : cwd, resolve(cwd, file));
  const isCommitted =
    path !== undefined &&
    gitTop(root) !== undefined &&
    (await askGit(root, ["cat-file", "-e", `HEAD:./${path}`])) !== undefined;
  const prose = checklist?.prose ?? plain(text).trim();
  const rest = requirementsIn(prose, LONGEST_PROSE[isCommitted ? "committed" : "uncommitted"]);
  const isNews = rest !== "" && rest !== mission.mission.trim();
  return {
    ...mission,
    ...(isNews && !isAdding && { mission: `${mission.mission.trim()}\n\n${rest}` }),
    ...(isNews && isAdding && { constraints: [...constraints, `Added to the mission later: ${rest}`] }),
    ...(isCommitted && !context.includes(path) && { context: [...context, path] }),
    // A plan in `specs/` is no test, and agents tick its boxes.
    ...(path && isProtected(protect, path) && { protect: [...protect, `!${escapePath(path)}`] }),
  };
}

/** A few of the plan's words, to name its branch. */
export function nameOfPlan({ text, file, checklist }: Plan): string {
  const heading = /^#+ +(.*)/m.exec(text)?.[1];
  const words = checklist?.title ?? heading ?? (file ? parse(file).name : (checklist?.items[0]?.name ?? text));
  return slug(keywordsOf(words), LONGEST_ID) || "mission";
}

/** All of the prose if it fits. If not, the lines that ask for something get the room first. */
function requirementsIn(prose: string, room: number): string {
  if (prose.length <= room) return prose;
  const lines = prose
    .replace(/^\s*```.*?^\s*```.*?$/gms, "")
    .split("\n")
    .filter((line) => line.trim() !== "");
  const kept = new Set<string>();
  let left = room;
  for (const line of [...lines.filter((one) => REQUIRES.test(one)), ...lines]) {
    if (kept.has(line)) continue;
    left -= line.length + 1;
    if (left < 0) break;
    kept.add(line);
  }
  return `${[...new Set(lines)].filter((line) => kept.has(line)).join("\n")}\n…`;
}
