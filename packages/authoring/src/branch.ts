import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { ProblemCode } from "@mission-ledger/core/codes";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { BranchHome } from "@mission-ledger/git/branch-home";
import { BRANCH_HOME } from "@mission-ledger/git/branch-home";
import { requireCommit } from "@mission-ledger/git/checkouts/cache";
import { Repository } from "@mission-ledger/git/repository";
import { slug } from "@mission-ledger/project/home/find";
import { askGit, checkoutOf, gitDirOf, tryGit } from "@mission-ledger/system/git";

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
  if ((await checkoutOf(cwd)) === undefined) throw refusal("no-git", "--branch needs a git repository.");
  const repository = new Repository(cwd);
  const { top, main, prefix } = repository;
  const isName = (await askGit(top, ["check-ref-format", "--branch", branch])) === branch && slug(branch) !== "";
  if (!isName) throw refusal("invalid-branch", `"${branch}" can't be the name of a branch.`);
  if (await repository.commitAt(`refs/heads/${branch}`))
    throw refusal("branch-exists", `There is already a branch named ${branch}. Give --branch a new name.`);
  const worktree = join(dirname(main), `${basename(main)}-${slug(branch)}`);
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
