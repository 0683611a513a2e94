import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { ProblemCode } from "@mission-ledger/core/codes";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { BRANCH_HOME, type BranchHome } from "@mission-ledger/git/branch-home";
import { requireCommit } from "@mission-ledger/git/checkouts/cache";
import { Repository } from "@mission-ledger/git/repository";
import { listMissions, slug, unusedName } from "@mission-ledger/project/home/find";
import { askGit, checkoutOf, gitDirOf, tryGit } from "@mission-ledger/system/git";
import { nameOfPlan, type Plan } from "./plan/plan.ts";

/** A name from a plan's words, which no branch, remote branch, mission or folder has. */
export async function branchFor(cwd: string, plan: Plan): Promise<string> {
  const wanted = nameOfPlan(plan);
  if ((await checkoutOf(cwd)) === undefined) return wanted;
  const { top, main } = new Repository(cwd);
  const refs = (await askGit(top, ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"])) ?? "";
  // A branch `a/b` is in the way of `a`, and on some disks `A` is too.
  const branches = refs.split("\n").map((ref) => /^refs\/(?:heads|remotes\/[^/]+)\/([^/]+)/.exec(ref)?.[1] ?? "");
  const taken = [...branches.map((name) => name.toLowerCase()), ...(await listMissions(cwd)).map(({ name }) => name)];
  for (;;) {
    const name = unusedName(wanted, taken);
    if (!existsSync(worktreeOf(main, name))) return name;
    taken.push(name);
  }
}

function worktreeOf(main: string, branch: string): string {
  return join(dirname(main), `${basename(main)}-${slug(branch)}`);
}

/** A note for the person, if their checkout has work that a new branch won't. */
export async function leftBehind(cwd: string): Promise<string[]> {
  const changed = await askGit(cwd, ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]);
  return changed ? ["The branch starts from your last commit, without your uncommitted changes."] : [];
}

/**
 * Makes a branch at HEAD, with a worktree beside the repository, and hands `start` the folder there that matches `cwd`.
 * If `start` fails, both are removed. With no branch, it hands over `cwd`.
 */
export async function onBranch<Value>(
  cwd: string,
  branch: string | undefined,
  start: (root: string) => Promise<Value>,
): Promise<Value> {
  if (branch === undefined) return start(cwd);
  const refusal = (code: ProblemCode, message: string): RefusalError => new RefusalError(problem(code, message));
  if ((await checkoutOf(cwd)) === undefined)
    throw refusal("no-git", "A mission on a branch of its own needs a git repository, and this is none.");
  const repository = new Repository(cwd);
  const { top, main, prefix } = repository;
  const isName = (await askGit(top, ["check-ref-format", "--branch", branch])) === branch && slug(branch) !== "";
  if (!isName) throw refusal("invalid-branch", `"${branch}" can't be the name of a branch.`);
  if (await repository.commitAt(`refs/heads/${branch}`))
    throw refusal("branch-exists", `There is already a branch named ${branch}. Give --branch a new name.`);
  const worktree = worktreeOf(main, branch);
  if (existsSync(worktree))
    throw refusal("branch-exists", `${relative(cwd, worktree)} is in the way. Give --branch another name.`);

  const tip = await requireCommit(repository, "HEAD");
  const base = await askGit(top, ["symbolic-ref", "--quiet", "--short", "HEAD"]);
  try {
    const made = await tryGit(top, ["worktree", "add", "--quiet", "-b", branch, worktree, tip]);
    if (!made.ok) throw refusal("invalid-branch", `Git could not make the branch: ${made.error}`);
    const home: BranchHome = { from: main, branch, base, prefix };
    writeFileSync(join(gitDirOf(worktree), BRANCH_HOME), JSON.stringify(home));
    const root = join(worktree, prefix, ".");
    mkdirSync(root, { recursive: true });
    return await start(root);
  } catch (error) {
    await tryGit(top, ["worktree", "remove", "--force", worktree]);
    await tryGit(top, ["branch", "--delete", "--force", branch]);
    throw error;
  }
}
