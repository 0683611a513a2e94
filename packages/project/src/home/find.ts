import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { cut, listed } from "@mission-ledger/core/words";
import { readBranchHome } from "@mission-ledger/git/branch-home";
import { ARCHIVE, LEDGER_FILE, LEDGER_PATH, missionRoot } from "@mission-ledger/git/own-files";
import { MovableLedger } from "@mission-ledger/store/file/live-ledger";
import { folderWith, ifExists, nearest } from "@mission-ledger/system/files";
import { askGit, commonDirOf, gitTop } from "@mission-ledger/system/git";

/** Where a mission is. */
export interface MissionPlace {
  root: string;
  /** The name of its archive, if it is finished. */
  archive?: string | undefined;
}

export interface NamedMission extends MissionPlace {
  name: string;
  branch?: string | undefined;
}

/** The folder's own mission, or else the one that `--branch` made, or the one of that name. Throws a `RefusalError`. */
export async function findMission(cwd: string, name: string | undefined): Promise<MissionPlace> {
  const own = ownRoot(cwd);
  if (name === undefined && own !== undefined) return { root: own };
  const all = await listMissions(cwd);
  const names = (missions: NamedMission[]): string => listed(missions.map((one) => one.name));
  if (name === undefined) {
    const live = all.filter(({ archive }) => archive === undefined);
    if (live.length <= 1) return live[0] ?? { root: cwd };
    const message = `There are several missions: ${names(live)}. Pick one with --mission NAME.`;
    throw new RefusalError(problem("several-missions", message, "mission list"));
  }
  const found = all.find((one) => one.name === name) ?? all.find((one) => one.name === slug(name));
  if (found) return found;
  const others = all.length > 0 ? ` There is: ${names(all)}.` : "";
  throw new RefusalError(problem("no-mission", `No mission here is named "${name}".${others}`));
}

/** Every mission that can be reached from a folder: the live ones first, and then the archives. */
export async function listMissions(cwd: string): Promise<NamedMission[]> {
  const roots = new Set([ownRoot(cwd) ?? folderWith(cwd, ARCHIVE) ?? cwd, ...branchHomes(cwd)]);
  const missions: NamedMission[] = [];
  for (const root of roots) if (ownRoot(root) === root) missions.push({ root, ...(await nameOf(root)) });
  // Every worktree holds the archives that were merged before it was made.
  for (const root of roots) {
    const unlisted = archivesIn(root).filter((name) => !missions.some((one) => one.name === name));
    missions.push(...unlisted.map((name) => ({ root, name, archive: name })));
  }
  return missions;
}

/** A live mission is named for its branch, and keeps that name when it is archived. */
export async function nameOf(root: string): Promise<{ name: string; branch: string | undefined }> {
  const branch = gitTop(root) && (await askGit(root, ["symbolic-ref", "--quiet", "--short", "HEAD"]));
  return { branch, name: unusedName(slug(branch ?? "") || "mission", archivesIn(root)) };
}

/** The folder of the mission that a checkout has of its own. */
export function ownRoot(cwd: string): string | undefined {
  return missionRoot(cwd) ?? nearest(cwd, hasLiveLedger);
}

/** During a run, the person may be on a branch that has neither the mission file nor the ledger. */
function hasLiveLedger(folder: string): boolean {
  const { current, atHome } = new MovableLedger(join(folder, LEDGER_PATH));
  return current !== atHome;
}

function archivesIn(root: string): string[] {
  const names = ifExists(() => readdirSync(join(root, ARCHIVE))) ?? [];
  return names.filter((name) => existsSync(join(root, ARCHIVE, name, LEDGER_FILE))).sort();
}

function branchHomes(cwd: string): string[] {
  const top = gitTop(cwd);
  if (top === undefined) return [];
  const worktrees = join(commonDirOf(top), "worktrees");
  return (ifExists(() => readdirSync(worktrees)) ?? []).sort().flatMap((name) => {
    const [home, link] = [readBranchHome(join(worktrees, name)), join(worktrees, name, "gitdir")];
    return home ? resolve(dirname(link), readFileSync(link, "utf8").trim(), "..", home.prefix) : [];
  });
}

/** Text as a name that suits a folder, a branch and a criterion alike. */
export function slug(text: string, longest = 60): string {
  const words =
    text
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  const whole = words.join("-");
  return whole.length <= longest ? whole : cut(whole, longest + 1).replace(/-[^-]*$/, "");
}

export function unusedName(name: string, taken: string[]): string {
  let unused = name;
  for (let count = 2; taken.includes(unused); count++) unused = `${name}-${count}`;
  return unused;
}
