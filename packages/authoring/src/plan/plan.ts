import { statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { WrittenCriterion, WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { counted, shortened } from "@mission-ledger/core/words";
import { slug, unusedName } from "@mission-ledger/project/home/find";
import { readText } from "@mission-ledger/system/files";
import { askGit, gitTop } from "@mission-ledger/system/git";
import { type Checklist, readChecklist } from "./checklist.ts";

const MAX_PLAN_BYTES = 256 * 1024;
const MAX_ITEMS = 500;
const LONGEST_PROSE = 4000;
const LONGEST_ID = 32;
const WORDS_IN_AN_ID = 3;
const FILLER = "a an the and or of to in on for with by is are be can should must it its that when as".split(" ");
const SPRINTS_PER_ITEM = 3;
const LOOKS_LIKE_A_FILE = /^(?:\S+\.(?:md|markdown|txt|json|rst)|[\w.~-]*\/\S*)$/i;

/** What a person asked for. */
export interface Plan {
  text: string;
  /** As they typed it, if it came from a file. */
  file?: string | undefined;
  /** If the text is one. */
  checklist?: Checklist | undefined;
}

/** Reads a file if `given` names one, and otherwise takes it for the plan itself. Throws a `RefusalError`. */
export function readPlan(cwd: string, given: string): Plan {
  const isFile = LOOKS_LIKE_A_FILE.test(given) || (given !== "" && exists(resolve(cwd, given)));
  const name = isFile ? given : "The plan";
  const invalid = (why: string): RefusalError => new RefusalError(problem("invalid-plan", `${name} ${why}.`));
  const read = isFile ? readText(resolve(cwd, given), MAX_PLAN_BYTES) : { text: given };
  if (!read) throw invalid("does not exist");
  if ("error" in read) throw invalid(read.error);
  if (read.text.trim() === "") throw invalid("is empty");
  const checklist = readChecklist(read.text, name);
  const open = checklist?.items.filter(({ isOpen }) => isOpen).length;
  if (open === 0) throw new RefusalError(problem("nothing-to-do", `${name} has no open item: every one is ticked.`));
  if (open !== undefined && open > MAX_ITEMS)
    throw invalid(`has ${open} open items, which is past the limit of ${MAX_ITEMS}. Split it into several missions`);
  return { text: read.text, file: isFile ? given : undefined, checklist };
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

/** The project's own mission, with a judged criterion for each open item. `root` is where it will be written. */
export async function withItems(
  starter: WrittenMission,
  { file, checklist }: Plan & { checklist: Checklist },
  { cwd, root }: Record<"cwd" | "root", string>,
): Promise<{ mission: WrittenMission; notes: string[] }> {
  const { title, prose, items } = checklist;
  const open = items.filter(({ isOpen }) => isOpen);
  const ids = starter.criteria.map(({ id }) => id);
  const judged = open.map(({ id, text, acceptance, under }, index): WrittenCriterion => {
    const name = slug(id ?? keywordsOf(text), LONGEST_ID);
    ids.push(unusedName(/\p{L}/u.test(name) ? name : `item-${name || index + 1}`, ids));
    return {
      id: ids.at(-1) ?? "",
      description: under.length > 0 ? `In the plan, this is under: ${under.join(" > ")}` : undefined,
      judge: [text, ...acceptance].join("\n"),
    };
  });
  // Agents see only commits, so the rest of a plan that none holds goes into the mission's own text.
  const path = file && relative(cwd, resolve(cwd, file));
  const isCommitted =
    path !== undefined &&
    gitTop(root) !== undefined &&
    (await askGit(root, ["cat-file", "-e", `HEAD:./${path}`])) !== undefined;
  const name = oneLine(title ?? "") || (file ? `The open items of ${basename(file)}` : "The open items of the plan");
  const { sprints = 0, usd } = starter.budget ?? {};
  const scale = Math.max(1, (SPRINTS_PER_ITEM * open.length) / sprints);
  const ticked = items.length - open.length;
  return {
    mission: {
      ...starter,
      mission: isCommitted || prose === "" ? name : `${name}\n\n${shortened(prose, LONGEST_PROSE)}`,
      criteria: [...starter.criteria, ...judged],
      context: isCommitted ? [path] : undefined,
      budget: { sprints: Math.round(sprints * scale), usd: usd && Math.round(usd * scale) },
    },
    notes: [
      ...(ticked > 0 ? [`${counted(ticked, "ticked item")} left out.`] : []),
      "A second agent judges each item. From here on, ticking or deleting one in the plan decides nothing.",
    ],
  };
}
