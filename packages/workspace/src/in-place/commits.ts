import { existsSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { listed } from "@mission-ledger/core/words";
import { writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import { askGit, type GitResult, tryGit } from "@mission-ledger/system/git";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { isMissionRecord } from "../fingerprint.ts";
import type { Home } from "../home.ts";
import { pinOfFile } from "../pin-hash.ts";
import { LEDGER_PATH, MISSION_FILE } from "../root.ts";
import type { RunLease } from "../run-lease.ts";
import { sprintFile } from "../sprint-files.ts";
import { type Comparison, noteUncommitted, readUncommitted, repositoryAround } from "./uncommitted.ts";
import { type Change, pathsOf, type WorkingTree } from "./working-tree.ts";

const LEFTOVERS = "leftovers.json";
/** For a commit with no hooks, where only a signing program can take long. */
const SIGNING_LIMIT_MS = 30_000;
const SILENCE_MS = 10_000;
const LONGEST_OUTPUT = 8192;
const LONGEST_CAUSE = 500;
/** A hook that rewrites files gets its changes committed at the second try. */
const TRIES = 2;
const WAITING = "A hook or a signing program may be waiting for a person.";

/** The commits that a run makes in the person's checkout. */
export class Commits {
  readonly tree: WorkingTree;
  /** How the newest commit of work left the files. */
  status: Change[] | undefined;
  readonly #home: Home;
  readonly #lease: RunLease;
  readonly #warn: (text: string) => void;
  /** Why the newest commit of work was not made. */
  #refusal: string | undefined;
  /** Once signing has failed, this run doesn't wait for it again. */
  #cannotSign: string | undefined;

  constructor(home: Home, lease: RunLease, tree: WorkingTree, warn: (text: string) => void) {
    this.tree = tree;
    this.#home = home;
    this.#lease = lease;
    this.#warn = warn;
  }

  /** Uncommitted work that is a person's: not the mission file, and not what a sprint or a check left. */
  async dirtyTreeProblem(): Promise<Problem | undefined> {
    const [operation] = await this.tree.unfinished();
    if (operation)
      return problem("dirty-tree", `A git ${operation} is in progress. Finish it or abort it.`, "git status");
    const ours = new Set(this.#lease.safe.readList(LEFTOVERS));
    const theirs = pathsOf((await this.tree.pending()).work).filter(
      (path) => path !== this.tree.pathOf(MISSION_FILE) && !ours.has(this.#withContent(path)),
    );
    if (theirs.length === 0) return undefined;
    const message = `There is uncommitted work that a sprint's commit would sweep up: ${listed(theirs)}. Commit it, stash it or ignore it.`;
    return problem("dirty-tree", message, "git status");
  }

  /** Notes what stays uncommitted through no doing of a person's, so that the next run is not refused for it. */
  async noteLeftovers(isOurs = (_path: string): boolean => true): Promise<void> {
    const { work, heldBack } = await this.tree.pending();
    const ours = pathsOf(work).filter(isOurs);
    this.#lease.safe.replaceList(
      LEFTOVERS,
      ours.map((path) => this.#withContent(path)),
    );
    this.tree.ignored.remember(pathsOf(heldBack));
    if (heldBack.length > 0) {
      const names = listed(pathsOf(heldBack));
      this.#warn(
        `These are in no commit, since git used to ignore them or their folder: ${names}. Ignore any that is private, and commit the rest.`,
      );
    }
  }

  #withContent(path: string): string {
    return `${pinOfFile(join(this.tree.top, path))} ${path}`;
  }

  async missionFile(): Promise<void> {
    if (existsSync(join(this.#home.root, MISSION_FILE))) await this.#own([MISSION_FILE], `record ${MISSION_FILE}`);
  }

  /** Always apart from the code, so that reverting code never reverts history. */
  async ledger(upTo: string): Promise<void> {
    const { path } = this.#home.file;
    if (!this.#home.hasOwnLedger || !existsSync(path)) return;
    writeGitAttributes(path);
    await this.#own([LEDGER_PATH, ".mission/.gitattributes"], `record the ledger, up to ${upTo}`);
  }

  /** Commits the product's own files, whatever else is staged. Neither a hook nor a missing key may cost the record. */
  async #own(files: string[], subject: string): Promise<void> {
    const { tree } = this;
    const paths = files.map((path) => tree.pathOf(path));
    // Hooks are for code, and `.mission/` is outside the cone of a sparse checkout.
    const plainly = ["--literal-pathspecs", "-c", "core.hooksPath=/dev/null", "-c", "core.sparseCheckout=false"];
    let result = await tryGit(tree.top, [...plainly, "add", "--", ...paths]);
    const staged = result.ok ? pathsOf(await tree.staged()) : [];
    if (staged.some((path) => paths.includes(path))) {
      // Naming the paths takes git twice as long. Without them it would also conclude a merge that is in progress.
      const isAlone = staged.every((path) => paths.includes(path)) && (await tree.unfinished()).length === 0;
      const commit = (...flags: string[]): Promise<GitResult> => {
        const args = [
          "commit",
          ...flags,
          "--message",
          `mission: ${subject}`,
          ...(isAlone ? [] : ["--only", "--", ...paths]),
        ];
        return this.#commit([...plainly, ...args], SIGNING_LIMIT_MS);
      };
      const signed = this.#cannotSign === undefined ? await commit() : undefined;
      const signs = signed?.ok === false && (await askGit(tree.top, ["config", "--type=bool", "commit.gpgsign"]));
      result = signed && signs !== "true" ? signed : await commit("--no-gpg-sign");
      if (signed?.ok === false && result.ok) {
        const why = signed.wasCutOff ? "The signing program did not answer, and may wait for a person" : signed.error;
        this.#cannotSign = `Git can't sign a commit, which commit.gpgsign asks for. ${maskSecrets(why)}`;
        this.#warn(`This run commits no work, and its ledger unsigned. ${this.#cannotSign}`);
      }
    }
    if (!result.ok) this.#warn(`${files[0]} could not be committed: ${maskSecrets(result.error)}`);
  }

  /** Finds what was ignored when a sprint began, and takes back the agent's own `git add` of it. */
  async holdBackIgnored(start: string | undefined): Promise<void> {
    const { tree } = this;
    if (tree.ignored.isEmpty) return;
    const staged = (await tree.staged(start)).filter(({ path }) => !isMissionRecord(path));
    await tree.ignored.findEdited(async () => pathsOf([...staged, ...(await tree.pending()).work]), start);
    const added = staged.filter(({ path, isNew }) => tree.ignored.holdsBack(path, isNew));
    await tree.onPaths(["reset", "--quiet", ...(start ? [start] : [])], added);
  }

  /** Commits all work, or `only` some, through the project's hooks. What they refuse stays staged for the next commit. */
  async work(subject: string, sprint?: string, only?: Set<string>): Promise<Finding[]> {
    const message = `mission: ${subject}${sprint ? `\n\nMission-Sprint: ${sprint}` : ""}`;
    const refusal = await this.#stageAndCommit(message, only);
    this.#refusal = refusal && maskSecrets(refusal).slice(-LONGEST_OUTPUT);
    if (this.#refusal === undefined) return [];
    this.#warn(`git or a commit hook refused the sprint's commit, so its work stays uncommitted: ${this.#refusal}`);
    if (sprint === undefined) return [];
    const log = this.#home.local.place(sprintFile(sprint, "commit.log"));
    writeFileSync(log, this.#refusal);
    return [{ kind: "commit-refused", detail: this.#refusal, saved: relative(this.#home.root, log) }];
  }

  async #stageAndCommit(message: string, only: Set<string> | undefined): Promise<string | undefined> {
    const { tree } = this;
    let refusal: string | undefined;
    for (let tried = 0; ; tried++) {
      this.status = await tree.status();
      const { heldBack, records, work: all } = await tree.pending(this.status);
      const work = all.filter(({ path }) => only?.has(path) ?? true);
      tree.ignored.remember(pathsOf(heldBack));
      const failure = await tree.stage({ work, records });
      if (work.length === 0 && !heldBack.some(({ isStaged }) => isStaged)) return undefined;
      if (failure ?? this.#cannotSign) return failure ?? this.#cannotSign;
      if (refusal && !work.some(({ isUnstaged }) => isUnstaged)) return refusal;
      if (tried === TRIES) return refusal ?? "A hook changes the files again at every commit.";
      const { ok, out, error, wasCutOff } = await this.#commit(["commit", "--message", message]);
      refusal = ok ? undefined : `${out}\n${error}${wasCutOff ? ` ${WAITING}` : ""}`.trim() || "It gave no reason.";
      // Only a hook changes files in a commit, and another look at them all is dear in a large repository.
      if (ok && !(await tree.hasHooks())) {
        const committed = new Set(work);
        this.status = this.status.filter((change) => !committed.has(change));
        return undefined;
      }
    }
  }

  async #commit(args: string[], limitMs?: number): Promise<GitResult> {
    const options = { env: await this.tree.identity(), mark: this.#lease.mark, limitMs };
    const silence = setTimeout(() => this.#warn(`git commit is taking long. ${WAITING}`), SILENCE_MS);
    const quietly = args.flatMap((arg) => (arg === "commit" ? [arg, "--quiet"] : arg));
    return tryGit(this.tree.top, quietly, options).finally(() => clearTimeout(silence));
  }

  /** Notes which of `changed`, and of the work owed before, HEAD doesn't hold. Returns the new names that are left out. */
  noteOwed({ head, differing }: Comparison, changed: string[], leftOut: string[] = []): string[] {
    const { top, ignored } = this.tree;
    const earlier = readUncommitted(this.#lease.safe).owed.map(([path]) => path);
    const lacking = [...new Set([...earlier, ...changed])].filter((path) => differing.has(path));
    const onPurpose = new Set(lacking.filter((path) => !head.has(path) && ignored.holdsBack(path, true)));
    const owed = lacking.filter((path) => !onPurpose.has(path));
    return noteUncommitted(top, this.#lease.safe, {
      owed: owed.map((path) => [path, head.get(path) ?? ""]),
      cause: [...new Set(owed.map((path) => this.#whyUncommitted(path)))].join(" "),
      leftOut: [...onPurpose, ...leftOut],
    });
  }

  #whyUncommitted(path: string): string {
    const repository = repositoryAround(this.tree.top, path);
    if (repository)
      return `${repository} is another repository: a clone gets it only as a submodule, committed and pushed.`;
    if (this.tree.ignored.holdsBack(path, false))
      return `${path} holds a file that git ignored, which may be a secret.`;
    if (this.#refusal) return `Git refused the commit: ${this.#refusal.slice(-LONGEST_CAUSE)}`;
    return "They changed after the last commit, or git has them as assume-unchanged or skip-worktree.";
  }
}
