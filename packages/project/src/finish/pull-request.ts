import { shellWord } from "@mission-ledger/core/plain";
import { readBranchHome } from "@mission-ledger/git/branch-home";
import type { Repository } from "@mission-ledger/git/repository";
import { askGit } from "@mission-ledger/system/git";

/** The owner in `https://host/OWNER/NAME`, `git@host:OWNER/NAME` and their like. A path on this machine has none. */
const OWNER_IN_URL = /^(?!file:)(?:\w+:\/\/[^/]+\/|[^/:]+:\/?)([^/]+)\/[^/]+\/?$/;
/** The remotes that `gh` opens a pull request against, in its own order, unless it was given a default. */
const BASE_REMOTES = ["upstream", "github", "origin"];

export interface PullRequest {
  /** The local branch, or HEAD. */
  branch: string;
  /** Its name on the remote. */
  head: string;
  base: string | undefined;
  title: string;
  bodyFile: string;
  remote: string;
}

/** The shell commands that push the branch and open its pull request. */
export async function pullRequestCommands(repository: Repository, request: PullRequest): Promise<string[]> {
  const { branch, head, base, title, bodyFile, remote } = request;
  const owner = await forkOwner(repository, remote);
  const push = head === branch ? ["-u", remote, head] : [remote, `${branch}:refs/heads/${head}`];
  const branches = [...(base ? ["--base", base] : []), "--head", owner ? `${owner}:${head}` : head];
  return [
    ["git", "push", ...push],
    ["gh", "pr", "create", ...branches, "--title", title, "--body-file", bodyFile],
  ].map((words) => words.map(shellWord).join(" "));
}

/** Who owns the repository that is pushed to, if the pull request goes to somebody else's. */
async function forkOwner({ top }: Repository, remote: string): Promise<string | undefined> {
  const ownerOf = async (...keys: string[]): Promise<string | undefined> => {
    const urls = await Promise.all(keys.map((key) => askGit(top, ["config", "--get", `remote.${key}`])));
    return OWNER_IN_URL.exec(urls.find(Boolean) ?? "")?.[1];
  };
  // `gh repo set-default` writes "base" on a remote, or the name of a repository that no remote has.
  const resolved = await askGit(top, ["config", "--get-regexp", "^remote\\..*\\.gh-resolved$"]);
  const [, chosen, named] = /^remote\.(.*)\.gh-resolved (.*)/.exec(resolved ?? "") ?? [];
  const remotes = chosen === undefined ? BASE_REMOTES : [chosen];
  const theirs = named?.split("/").at(-2) ?? (await ownerOf(...remotes.map((name) => `${name}.url`)));
  const ours = await ownerOf(`${remote}.pushurl`, `${remote}.url`);
  return theirs !== undefined && theirs.toLowerCase() !== ours?.toLowerCase() ? ours : undefined;
}

/** The branch that a pull request goes into, as far as the repository tells. */
export async function baseBranch(repository: Repository): Promise<string | undefined> {
  const made = readBranchHome(repository.gitDir)?.base;
  const remote = await askGit(repository.top, ["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]);
  for (const name of [made, remote?.replace(/^origin\//, ""), "main", "master", "trunk"])
    if (name !== undefined && (await repository.commitAt(`refs/heads/${name}`))) return name;
  return undefined;
}
