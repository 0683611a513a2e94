import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

export const MISSION_FILE = "mission.yaml";
export const LEDGER_PATH = ".mission/ledger.jsonl";

/** The nearest folder, from `start` upward, that has one of these in it. */
export function folderWith(start: string, ...names: string[]): string | undefined {
  return nearest(start, (folder) => names.some((name) => existsSync(join(folder, name))));
}

/** As for git, an empty `.git` is no repository. In a linked worktree or a submodule, `.git` is a file. */
export function isGitTop(folder: string): boolean {
  const path = join(folder, ".git");
  return (
    existsSync(path) && (existsSync(join(path, "HEAD")) || statSync(path, { throwIfNoEntry: false })?.isFile() === true)
  );
}

export function gitTop(start: string): string | undefined {
  return nearest(start, isGitTop);
}

function nearest(start: string, isIt: (folder: string) => boolean): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (isIt(folder)) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

export function missionRoot(start: string): string | undefined {
  return folderWith(start, MISSION_FILE, LEDGER_PATH);
}
