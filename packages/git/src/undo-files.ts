import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, unlinkSync } from "node:fs";
import { ifExists } from "@mission-ledger/system/files";
import { askGit, git, nulSeparated, pathsIn, tryGit } from "@mission-ledger/system/git";
import { foldersAbove } from "@mission-ledger/system/paths";
import { onDisk, pathLine } from "./path-bytes.ts";
import type { Repository } from "./repository.ts";
import { changesBetween, type TreeChange } from "./trees.ts";

// Git deletes, then writes one file after another, then replaces the index, and then moves the branch. It may have
// stopped anywhere, and the person may have been at work before and since. Paths here are git's bytes.

const BLOCK_BYTES = 512;

/** Puts back what a fast-forward that began at `beganMs` did to the files and the index, and nothing of the person's. */
export async function undoFiles(repository: Repository, from: string, to: string, beganMs: number): Promise<void> {
  const { top } = repository;
  if ((await repository.commitAt("HEAD")) !== from) return;
  const [unlikeFrom, unlikeTo] = [await stagedUnlike(top, from), await stagedUnlike(top, to)];
  const theirs = new Set([...unlikeFrom].filter((path) => unlikeTo.has(path)));
  const aboveTheirs = new Set([...theirs].flatMap(foldersAbove));
  const changes = (await changesBetween(repository, from, to)).filter(
    ({ bytes }) => !aboveTheirs.has(bytes) && ![...foldersAbove(bytes), bytes].some((path) => theirs.has(path)),
  );
  // All are judged before any is removed, since a new `.gitattributes` decides how the others were written.
  const written = new Set<TreeChange>();
  for (const change of changes) if (await wasWrittenByGit(top, change, beganMs)) written.add(change);

  const staged = changes.map(({ bytes }) => bytes).filter((path) => unlikeFrom.has(path));
  const reset = ["--literal-pathspecs", "reset", "--quiet", from, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (staged.length > 0) await tryGit(top, reset, pathsIn(staged));
  for (const { status, bytes } of written) if (status === "A") ifExists(() => unlinkSync(onDisk(top, bytes)));
  const old = changes
    .filter((change) => change.status !== "A" && (written.has(change) || isVacant(top, change.bytes)))
    .map(({ bytes }) => bytes);
  // `git restore` would refuse the whole list for one path that a sparse checkout leaves out.
  if (old.length > 0) await tryGit(top, ["checkout-index", "--force", "--index", "-z", "--stdin"], pathsIn(old));
}

/** The paths where the index differs from a commit. */
async function stagedUnlike(top: string, commit: string): Promise<Set<string>> {
  const args = [
    "diff-index",
    "--cached",
    "--name-only",
    "--no-renames",
    "--ignore-submodules=none",
    "-z",
    commit,
    "--",
  ];
  return new Set(nulSeparated(await git(top, args, { encoding: "latin1" })));
}

/** Whether a file is new since git began, and is just as the candidate has it, or a start of that. */
async function wasWrittenByGit(top: string, change: TreeChange, beganMs: number): Promise<boolean> {
  const { status, path, bytes, id } = change;
  const stats = status !== "D" && isWayClear(top, bytes) ? lookAt(top, bytes) : undefined;
  if (!stats || stats.ctimeMs < beganMs) return false;
  const hashOf = (how: string, input: string): Promise<string | undefined> =>
    askGit(top, ["hash-object", how], { input, encoding: "latin1" });
  if (stats.isSymbolicLink()) return id === (await hashOf("--stdin", readlinkSync(onDisk(top, bytes), "latin1")));
  if (!stats.isFile()) return false;
  if (stats.size === 0 || id === (await hashOf("--stdin-paths", pathLine(bytes)))) return true;
  // A git that was killed, or ran out of room, leaves whole blocks. A blob with CRLF in it may hash to another id.
  const { out: whole } = await tryGit(top, ["cat-file", "--filters", `--path=${path}`, id], { encoding: "latin1" });
  const couldBe = stats.size === whole.length || (stats.size < whole.length && stats.size % BLOCK_BYTES === 0);
  return couldBe && whole.startsWith(readFileSync(onDisk(top, bytes), "latin1"));
}

/** Whether a file can be written at a path with nothing lost. Git deletes whatever is there, or on the way. */
function isVacant(top: string, path: string): boolean {
  if (!isWayClear(top, path)) return false;
  const stats = lookAt(top, path);
  if (!stats?.isDirectory()) return !stats;
  return readdirSync(onDisk(top, path), "latin1").every((name) => isVacant(top, `${path}/${name}`));
}

/** Whether no file or link is on the way to a path. A link would lead to some other file, perhaps outside the checkout. */
function isWayClear(top: string, path: string): boolean {
  return foldersAbove(path).every((folder) => lookAt(top, folder)?.isDirectory() ?? true);
}

function lookAt(top: string, path: string): Stats | undefined {
  return ifExists(() => lstatSync(onDisk(top, path)));
}
