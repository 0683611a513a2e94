import type { GitAccess } from "@mission-ledger/git/committed-files";
import { fromMissionFolder } from "@mission-ledger/git/own-files";
import { changesBetween } from "@mission-ledger/git/trees";
import { git, nulSeparated } from "@mission-ledger/system/git";

/** One file's change. Paths are from the mission's folder. */
export interface FileDiff {
  /** Undefined if it is new. For a file that was renamed, or copied from one that changed, it is the other's. */
  from: string | undefined;
  /** Undefined if it is gone, or is now only a link. */
  to: string | undefined;
  isCopy: boolean;
  /** Empty where there is no file, or it is not one that is read. */
  before: string;
  after: string;
}

const ROW = /:(\d+) (\d+) (\w+) (\w+) (?:([RC])\d*\0([^\0]*)|\w\d*)\0([^\0]*)\0/g;
const isFile = (mode: string): boolean => mode.startsWith("100");

/** What changed between two commits, with the text of the files that `isRead` picks. */
export async function readDiff(
  repository: GitAccess,
  from: string,
  to: string,
  isRead: (path: string) => boolean,
): Promise<FileDiff[]> {
  const raw = await git(repository.top, ["diff-tree", "-r", "-z", "--find-copies", from, to]);
  const rows = Array.from(raw.matchAll(ROW), (row) => {
    const [, oldMode = "", newMode = "", oldId = "", newId = "", how, source, path = ""] = row;
    const side = (mode: string, name: string): string | undefined =>
      isFile(mode) ? fromHome(repository, name) : undefined;
    return { from: side(oldMode, source ?? path), to: side(newMode, path), isCopy: how === "C", oldId, newId };
  });
  const wanted = rows.filter(({ from, to }) => [from, to].some((path) => path !== undefined && isRead(path)));
  const texts = await readBlobs(
    repository,
    wanted.flatMap(({ from, to, oldId, newId }) => [...(from ? [oldId] : []), ...(to ? [newId] : [])]),
  );
  // UTF-16 is read as far as it is ASCII, which all that the guards look for is.
  const textOf = (id: string): string => texts.get(id)?.replace(/\0|\r(?=\0?\n)/g, "") ?? "";
  return rows.map(({ oldId, newId, ...row }) => ({ ...row, before: textOf(oldId), after: textOf(newId) }));
}

let newest: { repository: GitAccess; commit: string; files: ReadonlyMap<string, string> } | undefined;

/** The files of a commit, with git's ids for them. The tip moves by a few files at a time, so the last list is updated. */
export async function filesAt(repository: GitAccess, commit: string): Promise<ReadonlyMap<string, string>> {
  const last = newest?.repository === repository ? newest : undefined;
  // Git may have dropped that commit.
  const changes = last && (await changesBetween(repository, last.commit, commit).catch(() => undefined));
  const files = changes ? new Map(last.files) : await listFiles(repository, commit);
  for (const { path, mode, id } of changes ?? []) {
    if (isFile(mode)) files.set(fromHome(repository, path), id);
    else files.delete(fromHome(repository, path));
  }
  newest = { repository, commit, files };
  return files;
}

async function listFiles(repository: GitAccess, commit: string): Promise<Map<string, string>> {
  const rows = nulSeparated(await git(repository.top, ["ls-tree", "-r", "-z", "--full-tree", commit]));
  return new Map(
    rows.flatMap((row) => {
      const [, id, path = ""] = /^100\d+ blob (\w+)\t(.*)/s.exec(row) ?? [];
      return id === undefined ? [] : [[fromHome(repository, path), id]];
    }),
  );
}

/** By their ids. Git prints `ID blob SIZE`, then the content, each followed by a newline. */
export async function readBlobs({ top }: GitAccess, ids: string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (ids.length === 0) return texts;
  const chunks: Buffer[] = [];
  const input = `${[...new Set(ids)].join("\n")}\n`;
  await git(top, ["cat-file", "--batch"], { input, onOutput: (chunk) => chunks.push(chunk) });
  const all = Buffer.concat(chunks);
  for (let at = 0; at < all.length; ) {
    const start = all.indexOf("\n", at) + 1;
    const [id = "", , size] = all.toString("latin1", at, start - 1).split(" ");
    at = size === undefined ? start : start + Number(size) + 1;
    if (size !== undefined) texts.set(id, all.toString("utf8", start, at - 1));
  }
  return texts;
}

/** The paths that rejecting the change must take back. */
export function pathsOf({ from, to }: FileDiff): string[] {
  return [...new Set([from, to])].filter((path) => path !== undefined);
}

function fromHome({ prefix }: GitAccess, path: string): string {
  return prefix === "" ? path : fromMissionFolder(prefix, path);
}
