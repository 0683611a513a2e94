import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { readBranchHome } from "@mission-ledger/git/branch-home";
import { removeCheckouts } from "@mission-ledger/git/checkouts/cache";
import { readSettings } from "@mission-ledger/git/checkouts/git-folder";
import { busyProblem, commitOwn, obstacleAt } from "@mission-ledger/git/land";
import { ARCHIVE, ATTRIBUTES, LEDGER_FILE, LEDGER_PATH, MISSION_FILE } from "@mission-ledger/git/own-files";
import { Repository, SIGNING_LIMIT_MS } from "@mission-ledger/git/repository";
import { ifExists } from "@mission-ledger/system/files";
import { askGit, type GitOptions, git, tryGit } from "@mission-ledger/system/git";
import type { Home } from "../home/home.ts";

/** What `local/` holds of one mission's sprints and checks. Left in place, it would pass for the next one's. */
const EVIDENCE = ["sprints", "checks", "measured"];

/** Throws a `RefusalError` unless the mission's branch is checked out and all that its runs did is there. */
export async function requireSettled({ root }: Home): Promise<void> {
  const repository = new Repository(root);
  const obstacle = await obstacleAt(repository, await repository.missionBranch());
  if (obstacle) throw new RefusalError(busyProblem(obstacle));
  if (repository.runBranch !== undefined)
    throw new RefusalError(problem("checkout-busy", "A run has left work that is not on the branch.", "mission run"));
}

/** Moves the mission file and the ledger to the archive, in a commit if `commits`. If that fails, nothing has moved. */
export async function archive({ root, local, files }: Home, name: string, commits: boolean): Promise<void> {
  const folder = posix.join(ARCHIVE, name);
  const moves = [
    [MISSION_FILE, posix.join(folder, MISSION_FILE)],
    [LEDGER_PATH, posix.join(folder, LEDGER_FILE)],
  ].filter(([from = ""]) => existsSync(join(root, from))) as [string, string][];
  mkdirSync(join(root, folder), { recursive: true });
  await files.atHome.whileLocked(() => {
    for (const [from, to] of moves) renameSync(join(root, from), join(root, to));
  });
  if (commits) {
    const repository = new Repository(root);
    const source = { repository, settings: await readSettings(repository), branch: await repository.currentBranch() };
    const paths = [...moves.map(([, to]) => to), MISSION_FILE, LEDGER_PATH, ATTRIBUTES];
    const ignored = (await tryGit(root, ["check-ignore", "-z", "--stdin"], { input: paths.join("\0") })).out.split(
      "\0",
    );
    const failure = await commitOwn(
      source,
      paths.filter((path) => !ignored.includes(path)),
      `mission: archive ${name}`,
    );
    if (failure !== undefined) {
      for (const [from, to] of moves) renameSync(join(root, to), join(root, from));
      rmdirSync(join(root, folder));
      throw new RefusalError(problem("commit-refused", `The archive could not be committed: ${failure}`));
    }
    await removeCheckouts(root);
  }
  for (const kept of EVIDENCE) {
    const to = local.place(join("archive", name, kept));
    rmSync(to, { recursive: true, force: true });
    ifExists(() => renameSync(join(local.path, kept), to));
  }
  rmSync(join(dirname(files.atHome.path), "local", `${LEDGER_FILE}.snapshot`), { force: true });
}

/** The branch that a pull request goes into, as far as the repository tells. */
export async function baseBranch(repository: Repository): Promise<string | undefined> {
  const made = readBranchHome(repository.gitDir)?.base;
  const remote = await askGit(repository.top, ["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]);
  for (const name of [made, remote?.replace(/^origin\//, ""), "main", "master", "trunk"])
    if (name !== undefined && (await repository.commitAt(`refs/heads/${name}`))) return name;
  return undefined;
}

/** The branch's commits since the mission began, made again without the mission's own files. Gives the last. */
export async function withoutMissionFiles(repository: Repository, base: string | undefined): Promise<string> {
  const { top, prefix, gitDir } = repository;
  const own = [MISSION_FILE, LEDGER_PATH, ATTRIBUTES].map((file) => prefix + file);
  const index = join(gitDir, `mission-index-${process.pid}`);
  const aside = (args: string[], options?: GitOptions): Promise<string> =>
    git(top, ["--literal-pathspecs", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", ...args], {
      ...options,
      env: { ...options?.env, GIT_INDEX_FILE: index },
    });
  const tip = await aside(["rev-parse", "HEAD"]);
  const added = await Promise.all(
    own
      .slice(0, 2)
      .map((path) =>
        aside([
          "log",
          "-1",
          "--first-parent",
          "--diff-filter=A",
          "--format=%H",
          "--no-show-signature",
          "-s",
          "--",
          path,
        ]),
      ),
  );
  const [one = tip, other = one] = added.filter(Boolean);
  const first = (await repository.isAncestor(one, other)) ? one : other;
  // What others have already stays as it is, and so does a first commit, or the two would have no history in common.
  const isOnBase = (await repository.currentBranch()) === `refs/heads/${base}`;
  const shared = [(await repository.commitAt(`${first}^`)) ?? first, base && (isOnBase ? `${base}@{upstream}` : base)];
  const kept = (await Promise.all(shared.map((name) => name && repository.commitAt(name)))).filter(Boolean) as string[];
  const format = "--format=%x00%H%x00%P%x00%an%x00%ae%x00%aI%x00%B";
  const log = await aside(["log", "--reverse", "--topo-order", "--no-show-signature", format, tip, "--not", ...kept]);
  const fields = log.split("\0").slice(1);
  const start = fields[1]?.split(" ")[0] ?? tip;
  const { signs } = await readSettings(repository);
  const copies = new Map<string, string>();
  try {
    for (let at = 0; at < fields.length; at += 6) {
      const [commit = "", from = "", GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, message] = fields.slice(
        at,
        at + 6,
      );
      const parents = [
        ...new Set(
          from
            .split(" ")
            .filter(Boolean)
            .map((id) => copies.get(id) ?? id),
        ),
      ];
      await aside(["read-tree", commit]);
      await aside(["reset", "--quiet", start, "--", ...own]);
      const tree = await aside(["write-tree"]);
      const isEmpty = parents.length === 1 && tree === (await aside(["rev-parse", `${parents[0]}^{tree}`]));
      const how = [signs ? "--gpg-sign" : "--no-gpg-sign", ...parents.flatMap((id) => ["-p", id])];
      const options = {
        input: `${message?.trimEnd()}\n`,
        env: { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE },
        limitMs: SIGNING_LIMIT_MS,
      };
      copies.set(commit, (isEmpty && parents[0]) || (await aside(["commit-tree", ...how, tree], options)));
    }
  } finally {
    rmSync(index, { force: true });
  }
  return copies.get(tip) ?? tip;
}
