import { git } from "@mission-ledger/system/git";
import { toText } from "./path-bytes.ts";

// What a tree holds never changes, so git is asked about it once. A sprint's work is seen as a tree, as a commit, and as
// that commit with another message. Once a commit's tree is known, an answer about one of them serves for all.

const OBJECT_ID = /^[0-9a-f]{40,}$/;
const RAW_ROW = /:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]*)\0/g;
const MOST_TREES = 256;
const MOST_ANSWERS = 32;

const trees = new Map<string, string>();
const answers = new Map<string, unknown>();

/** Where git is run to read a repository's objects. */
export interface ObjectPlace {
  top: string;
  env?: NodeJS.ProcessEnv | undefined;
}

/** One file's change. A rename is a deletion and an addition. */
export interface TreeChange {
  /** From the top, as text and as git's bytes. */
  path: string;
  bytes: string;
  /** Git's letter: added, deleted, modified, or of another type. */
  status: string;
  oldMode: string;
  mode: string;
  oldId: string;
  id: string;
}

export function noteTree({ top }: ObjectPlace, commit: string, tree: string): void {
  if (OBJECT_ID.test(commit)) keep(trees, `${top} ${commit}`, tree, MOST_TREES);
}

/** A commit's tree if that is known, and otherwise the id itself. Two ids that give the same have the same files. */
export function contentOf({ top }: ObjectPlace, id: string): string {
  return trees.get(`${top} ${id}`) ?? id;
}

export async function treeOf(place: ObjectPlace, commit: string): Promise<string> {
  const { top, env } = place;
  const tree = trees.get(`${top} ${commit}`) ?? (await git(top, ["rev-parse", `${commit}^{tree}`], { env }));
  noteTree(place, commit, tree);
  return tree;
}

/** The answer to a question about the files of some commits or trees. None is kept for a name, since that can move. */
export async function askOnce<Answer>(
  place: ObjectPlace,
  question: string,
  ids: string[],
  ask: () => Promise<Answer>,
): Promise<Answer> {
  const key = JSON.stringify([place.top, question, ids.map((id) => contentOf(place, id))]);
  const answer = (answers.get(key) as Answer | undefined) ?? (await ask());
  if (ids.every((id) => OBJECT_ID.test(id))) keep(answers, key, answer, MOST_ANSWERS);
  return answer;
}

export function changesBetween(place: ObjectPlace, from: string, to: string): Promise<readonly TreeChange[]> {
  return askOnce(place, "changes", [from, to], async () => {
    const args = ["diff-tree", "-r", "-z", "--no-renames", from, to];
    const raw = await git(place.top, args, { env: place.env, encoding: "latin1" });
    return Array.from(raw.matchAll(RAW_ROW), (row): TreeChange => {
      const [, oldMode = "", mode = "", oldId = "", id = "", status = "", bytes = ""] = row;
      return { path: toText(bytes), bytes, status, oldMode, mode, oldId, id };
    });
  });
}

/** Makes room by dropping what was used longest ago. */
function keep<Value>(kept: Map<string, Value>, key: string, value: Value, most: number): void {
  kept.delete(key);
  kept.set(key, value);
  if (kept.size > most) kept.delete(kept.keys().next().value ?? "");
}
