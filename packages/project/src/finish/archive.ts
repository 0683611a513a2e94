import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { removeCheckouts } from "@mission-ledger/git/checkouts/cache";
import { readSettings } from "@mission-ledger/git/checkouts/git-folder";
import { busyProblem, commitOwn, obstacleAt } from "@mission-ledger/git/land";
import { ARCHIVE, ATTRIBUTES, LEDGER_FILE, LEDGER_PATH, MISSION_FILE } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import { writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import { ifExists } from "@mission-ledger/system/files";
import { checkoutOf, tryGit } from "@mission-ledger/system/git";
import type { Home } from "../home/home.ts";

/** What `local/` holds of one mission's sprints and checks. Left in place, it would pass for the next one's. */
const EVIDENCE = ["sprints", "checks", "measured"];
/** How the subject of the commit that takes a mission out of the archive begins. */
export const REOPENED = "mission: reopen";

type Move = [from: string, to: string];

/** Throws a `RefusalError` unless the mission's branch is checked out and all that its runs did is there. */
export async function requireSettled({ root }: Home): Promise<void> {
  if ((await checkoutOf(root)) === undefined) return;
  const repository = new Repository(root);
  const obstacle = await obstacleAt(repository, await repository.missionBranch());
  if (obstacle) throw new RefusalError(busyProblem(obstacle));
  if (repository.runBranch !== undefined)
    throw new RefusalError(problem("checkout-busy", "A run has left work that is not on the branch.", "mission run"));
}

/** Moves the mission file and the ledger to the archive. */
export async function archive(home: Home, name: string): Promise<void> {
  await moveOwnFiles(home, name, movesTo(name), `mission: archive ${name}`);
  if (await checkoutOf(home.root)) await removeCheckouts(home.root);
  moveEvidence(home, "", join("archive", name));
}

/** Moves them back. `home` has no mission of its own. */
export async function unarchive(home: Home, name: string): Promise<void> {
  writeGitAttributes(join(home.root, LEDGER_PATH));
  const moves = movesTo(name).map(([from, to]): Move => [to, from]);
  await moveOwnFiles(home, name, moves, `${REOPENED} ${name}`);
  moveEvidence(home, join("archive", name), "");
}

function movesTo(name: string): Move[] {
  return [
    [MISSION_FILE, posix.join(ARCHIVE, name, MISSION_FILE)],
    [LEDGER_PATH, posix.join(ARCHIVE, name, LEDGER_FILE)],
  ];
}

/** In a repository, that is one commit. If it fails, nothing has moved. */
async function moveOwnFiles({ root, files }: Home, name: string, wanted: Move[], message: string): Promise<void> {
  const folder = join(root, ARCHIVE, name);
  const moves = wanted.filter(([from]) => existsSync(join(root, from)));
  mkdirSync(folder, { recursive: true });
  await files.atHome.whileLocked(() => {
    for (const [from, to] of moves) renameSync(join(root, from), join(root, to));
  });
  const paths = [...moves.map(([, to]) => to), ...wanted.map(([from]) => from), ATTRIBUTES];
  const failure = (await checkoutOf(root)) && (await commitUnignored(root, paths, message));
  if (failure) for (const [from, to] of moves) renameSync(join(root, to), join(root, from));
  if (readdirSync(folder).length === 0) rmdirSync(folder);
  if (failure) throw new RefusalError(problem("commit-refused", `The archive could not be committed: ${failure}`));
}

async function commitUnignored(root: string, paths: string[], message: string): Promise<string | undefined> {
  const repository = new Repository(root);
  const target = { repository, settings: await readSettings(repository), branch: await repository.currentBranch() };
  const ignored = (await tryGit(root, ["check-ignore", "-z", "--stdin"], { input: paths.join("\0") })).out.split("\0");
  const committed = paths.filter((path) => !ignored.includes(path));
  return commitOwn(target, committed, message);
}

function moveEvidence({ local }: Home, from: string, to: string): void {
  for (const kept of EVIDENCE) {
    const target = local.place(join(to, kept));
    rmSync(target, { recursive: true, force: true });
    ifExists(() => renameSync(join(local.path, from, kept), target));
  }
  rmSync(join(local.path, from, `${LEDGER_FILE}.snapshot`), { force: true });
}
