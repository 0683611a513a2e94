// A remote that holds a mission's branch, for workers that each have a clone. `catchUp` fetches, and then makes the two
// branches the same: it moves the local one forward, or pushes what only that one has. If the person has rewritten the
// remote's branch, a clone with nothing of its own follows. If each side has commits that the other lacks, only a person
// can say what is right. No push is ever forced, so the remote decides which of two workers lands first.
//
// Beside the branch are records: small JSON texts, each the message of a commit whose parents are the record before it
// and the work that it is about. So a record is replaced without force, and brings that work along.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { plain } from "@mission-ledger/core/plain";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { shortened } from "@mission-ledger/core/words";
import { askGit, type GitResult, git, isGitStopping, tryGit } from "@mission-ledger/system/git";
import { maskSecrets } from "@mission-ledger/system/secrets";
import pLimit, { type LimitFunction } from "p-limit";
import { busyProblem, fastForward, obstacleAt } from "./land.ts";
import { branchName, DETACHED, OWN_IDENTITY, type Repository } from "./repository.ts";

/** Before each new try. A lost race needs none, and a link that is down for longer ends the run. */
const PAUSES_MS = [0, 1000, 4000];
const LONGEST_ERROR = 1000;

/** By checkout, since an approval can arrive while a run is at work there. */
const turns = new Map<string, LimitFunction>();

export interface RemoteRecord {
  name: string;
  value: unknown;
  /** The commits that it is about. */
  commits: string[];
}

/** Throws a `RefusalError` unless the repository has that remote, and is on a branch. */
export async function openRemote(repository: Repository, name: string): Promise<Remote> {
  const branch = await repository.missionBranch();
  if (!(await repository.git(["remote"])).split("\n").includes(name) || name === "") {
    const message = `remote takes the name of a git remote, and ${repository.top} has none of that name.`;
    throw new RefusalError(problem("no-remote", message, "git remote --verbose"));
  }
  if (branch === DETACHED)
    throw new RefusalError(
      problem("no-remote", `No branch is checked out, so ${name} can't hold it.`, "git switch BRANCH"),
    );
  return new Remote(repository, name, branch);
}

export class Remote {
  readonly #repository: Repository;
  readonly #name: string;
  readonly #branch: string;
  readonly #inTurn: LimitFunction;
  /** Where the records are on the remote. The name is the same in every clone. */
  readonly #records: string;
  /** Where the last fetch left the remote's refs. */
  readonly #fetched: string;

  constructor(repository: Repository, name: string, branch: string) {
    this.#repository = repository;
    this.#name = name;
    this.#branch = branch;
    this.#inTurn = turns.get(repository.top) ?? pLimit(1);
    turns.set(repository.top, this.#inTurn);
    this.#records = `refs/mission/${hash("sha256", `${branch}:${repository.prefix}`).slice(0, 12)}`;
    this.#fetched = `${repository.refs}/remote`;
  }

  /** Gives why the two branches could not be made the same. Without `pushes`, the local one may stay ahead. */
  catchUp({ pushes }: { pushes: boolean }): Promise<Problem | undefined> {
    return this.#inTurn(() => withRetries(() => this.#catchUp(pushes)));
  }

  /**
   * Pushes a commit on `base` to the branch, with a record, and catches up. If it gives no problem, the remote's branch
   * holds the commit, or the local one has moved to where another got first.
   */
  land(base: string, commit: string, record: RemoteRecord): Promise<Problem | undefined> {
    const attempt = async (): Promise<Problem | undefined> => {
      // If the person has taken commits off the remote's branch, this push would bring them back.
      const obstacle = await this.#catchUp(false);
      if (obstacle || (await this.#repository.commitAt(this.#branch)) !== base) return obstacle;
      const pushed = await this.#push([`${commit}:${this.#branch}`, await this.#written(record)]);
      // A push can fail for its record alone, or lose its link after the branch has moved.
      const behind = await this.#catchUp(false);
      const theirs = await this.#repository.commitAt(`${this.#fetched}/tip`);
      if (theirs === commit) return undefined;
      return behind ?? ((theirs ?? base) === base && !pushed.ok ? this.#failure("push to", pushed) : undefined);
    };
    return this.#inTurn(() => withRetries(attempt));
  }

  write(record: RemoteRecord): Promise<Problem | undefined> {
    const attempt = async (): Promise<Problem | undefined> => {
      const failure = await this.#fetch();
      const pushed = failure ? undefined : await this.#push([await this.#written(record)]);
      return failure ?? (pushed?.ok === false ? this.#failure("push to", pushed) : undefined);
    };
    return this.#inTurn(() => withRetries(attempt, PAUSES_MS.slice(0, 1)));
  }

  /** As of the last fetch. */
  async read<Value>(name: string): Promise<Value | undefined> {
    const text = await this.#repository.git([
      "for-each-ref",
      "--format=%(contents)",
      `${this.#fetched}/records/${name}`,
    ]);
    return text === "" ? undefined : JSON.parse(text);
  }

  /** A private checkout has no remote to ask for a commit's files in LFS. */
  async fetchLargeFiles(commit: string | undefined): Promise<void> {
    const { top } = this.#repository;
    if (commit && (await askGit(top, ["config", "filter.lfs.smudge"])))
      await tryGit(top, ["lfs", "fetch", this.#name, commit]);
  }

  /** Whether a worker has ever pushed the commit here, whatever has become of the branch since. */
  async hasSeen(commit: string): Promise<boolean> {
    const refs = [`${this.#fetched}/tip`, `${this.#fetched}/records`];
    return Boolean(await askGit(this.#repository.top, ["for-each-ref", `--contains=${commit}`, ...refs]));
  }

  async #catchUp(pushes: boolean): Promise<Problem | undefined> {
    const repository = this.#repository;
    const tracking = `refs/remotes/${this.#name}/${branchName(this.#branch)}`;
    const agreed = (await repository.commitAt(`${repository.refs}/agreed`)) ?? (await repository.commitAt(tracking));
    const failure = await this.#fetch();
    if (failure) return failure;
    const [ours, theirs] = await Promise.all(
      [this.#branch, `${this.#fetched}/tip`].map((ref) => repository.commitAt(ref)),
    );
    if (ours === undefined) return undefined;
    const obstacle = ours === theirs ? undefined : await this.#reconcile(ours, theirs, agreed, pushes);
    const now = await repository.commitAt(`${this.#fetched}/tip`);
    if (!obstacle && now !== undefined && now !== agreed) await repository.hold("agreed", now);
    return obstacle;
  }

  async #reconcile(
    ours: string,
    theirs: string | undefined,
    agreed: string | undefined,
    pushes: boolean,
  ): Promise<Problem | undefined> {
    const [repository, branch] = [this.#repository, this.#branch];
    if (theirs !== undefined && (await repository.isAncestor(ours, theirs))) {
      const obstacle = await fastForward(repository, repository.runFolder, {
        branch,
        from: ours,
        to: theirs,
        mark: "",
      });
      return obstacle && busyProblem(obstacle);
    }
    const hasNothingOfItsOwn = agreed !== undefined && (await repository.isAncestor(ours, agreed));
    if (theirs !== undefined && hasNothingOfItsOwn) return this.#followRewrite(theirs);
    if (theirs !== undefined && !(await repository.isAncestor(theirs, ours))) {
      const name = branchName(branch);
      const message = `${name} in ${repository.top} and ${name} on ${this.#name} each have commits that the other lacks, and no push is ever forced.`;
      return problem("diverged", message, `git pull --no-rebase ${this.#name} ${name}`);
    }
    if (!pushes) return undefined;
    const pushed = await this.#push([`${ours}:${branch}`]);
    if (!pushed.ok) return this.#failure("push to", pushed);
    await repository.hold("remote/tip", ours);
    return undefined;
  }

  async #followRewrite(theirs: string): Promise<Problem | undefined> {
    const obstacle = await obstacleAt(this.#repository, this.#branch);
    if (obstacle) return busyProblem(obstacle);
    const { ok, error } = await tryGit(this.#repository.top, ["reset", "--quiet", "--keep", theirs]);
    const reason = `The branch was rewritten on ${this.#name}, and git could not follow: ${quoted(error)}`;
    return ok ? undefined : busyProblem({ reason, hint: "git status" });
  }

  async #fetch(): Promise<Problem | undefined> {
    // A pattern, since it is no error if the remote has yet to get the branch.
    const refs = [`+${this.#branch}*:${this.#fetched}/tip*`, `+${this.#records}/*:${this.#fetched}/records/*`];
    const how = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    const fetched = await tryGit(this.#repository.top, ["fetch", ...how, "--", this.#name, ...refs]);
    return fetched.ok ? undefined : this.#failure("fetch from", fetched);
  }

  /** No hook runs, since `pre-push` may run an agent's code outside the sandbox. So LFS is asked to send its files. */
  async #push(refs: string[]): Promise<GitResult> {
    const { top, commonDir } = this.#repository;
    const commits = refs.map((ref) => ref.slice(0, ref.indexOf(":")));
    const large =
      existsSync(join(commonDir, "lfs/objects")) && (await tryGit(top, ["lfs", "push", this.#name, ...commits]));
    if (large && !large.ok) return large;
    return tryGit(top, [
      "push",
      "--quiet",
      "--no-verify",
      "--no-follow-tags",
      "--recurse-submodules=no",
      "--",
      this.#name,
      ...refs,
    ]);
  }

  /** The refspec that pushes it. */
  async #written({ name, value, commits }: RemoteRecord): Promise<string> {
    const { top } = this.#repository;
    const last = await this.#repository.commitAt(`${this.#fetched}/records/${name}`);
    const parents = [...new Set([...(last ? [last] : []), ...commits])].flatMap((commit) => ["-p", commit]);
    const tree = await git(top, ["mktree"], { input: "" });
    const options = { input: JSON.stringify(value), env: OWN_IDENTITY };
    return `${await git(top, ["commit-tree", "--no-gpg-sign", ...parents, tree], options)}:${this.#records}/${name}`;
  }

  #failure(doing: string, { error }: GitResult): Problem {
    return problem("remote-failed", `Git could not ${doing} ${this.#name}: ${quoted(error)}`);
  }
}

async function withRetries(
  attempt: () => Promise<Problem | undefined>,
  pauses = PAUSES_MS,
): Promise<Problem | undefined> {
  let found = await attempt();
  for (const ms of pauses) {
    if (found?.code !== "remote-failed" || isGitStopping()) break;
    found = await sleep(ms).then(attempt);
  }
  return found;
}

/** Git says the cause first, and may quote a URL with its password. */
function quoted(error: string): string {
  return shortened(plain(maskSecrets(error)).trim(), LONGEST_ERROR);
}
