import { hash } from "node:crypto";
import { relative, sep } from "node:path";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { askGit, gitTop, nulSeparated } from "@mission-ledger/system/git";
import { foldersAbove } from "@mission-ledger/system/paths";
import { isOwnFile, RECORDS } from "./own-files.ts";
import { askOnce, type ObjectPlace } from "./trees.ts";

// Which files a verdict is about: those of a commit, less the own files of every mission in the repository. Git's id for
// a folder stands for all that is under it, so only the folders that lead to a mission are opened.

/** How to reach a repository, and a mission in it. */
export interface GitAccess extends ObjectPlace {
  /** From the top to the mission's folder: empty, or ending in a slash. */
  prefix: string;
}

export function accessFrom(directory: string): GitAccess {
  const top = gitTop(directory) ?? directory;
  return { top, prefix: top === directory ? "" : `${relative(top, directory).replaceAll(sep, "/")}/` };
}

/** Names the files of a commit or a tree, and what is added to them before measuring. Undefined if git lacks it. */
export async function committedFiles(
  access: GitAccess,
  tree: string,
  { setup = "", carry = [] }: Pick<ApprovedMission, "setup" | "carry"> = {},
): Promise<string | undefined> {
  const rows = await askOnce(access, `files for ${access.prefix}`, [tree], () => rowsOf(access, tree));
  return rows && hash("sha256", JSON.stringify([rows, setup, carry]));
}

async function rowsOf({ top, prefix, env }: GitAccess, tree: string): Promise<string[] | undefined> {
  const list = async (options: string[], paths: string[]): Promise<string[] | undefined> => {
    const args = ["--literal-pathspecs", "ls-tree", "-z", ...options, "--end-of-options", tree, ...paths];
    const listing = await askGit(top, args, { env });
    return listing === undefined ? undefined : nulSeparated(listing);
  };
  const folders = await list(["-r", "-d", "--name-only"], []);
  if (!folders) return undefined;
  const others = folders.filter((folder) => `/${folder}`.endsWith(`/${RECORDS}`));
  const missions = [prefix, ...others.map((folder) => folder.slice(0, -RECORDS.length))];
  const opened = missions.flatMap((folder) => foldersAbove(folder + RECORDS)).map((folder) => `${folder}/`);
  const rows = await list([], [".", ...new Set(opened)]);
  return rows?.filter((row) => !missions.some((folder) => isOwnFile(row.slice(row.indexOf("\t") + 1), folder)));
}
