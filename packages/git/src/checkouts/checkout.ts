import {
  appendFileSync,
  copyFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { ifExists } from "@mission-ledger/system/files";
import {
  type GitOptions,
  type GitResult,
  git,
  isGitStopping,
  nulSeparated,
  pathsIn,
  tryGit,
} from "@mission-ledger/system/git";
import { fromCheckedJson, toCheckedJson } from "@mission-ledger/system/local-folder";
import { lastWords, OutputLog, Tail } from "@mission-ledger/system/output";
import { foldersAbove } from "@mission-ledger/system/paths";
import { together } from "@mission-ledger/system/pause";
import { endingText, hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { confine, refusedText, type Sandbox } from "@mission-ledger/system/sandbox";
import { learnSecrets } from "@mission-ledger/system/secrets";
import { folderIn, placeIn, remove, unlinkedFile } from "@mission-ledger/system/untrusted";
import ignore from "ignore";
import { toBytes, toText } from "../path-bytes.ts";
import { DETACHED } from "../repository.ts";
import { changesBetween, contentOf } from "../trees.ts";
import { type Carried, copyCarried, findCarried, inventoryOf } from "./carry.ts";
import { copyHooks, pointHead, readSettings, writeGitFolder } from "./git-folder.ts";
import { History } from "./history.ts";
import { FOLDER, type Inventory, isWithin, prune, takeInventory } from "./inventory.ts";
import { noteSetUp } from "./last-setup.ts";
import { Outgoing } from "./outgoing.ts";
import { OwnTools } from "./own-tools.ts";
import type { Source } from "./source.ts";

// A checkout is used again and again, since `setup` is slow, and nothing that its last user did is trusted. To make it
// hold a commit, its `.git` is written anew, the tracked files are reset from an index that was kept out of reach, and
// each untracked path is removed unless it is just as `setup` or `carry` left it. `setup` runs again if any of its
// files is gone or changed, or if the commit changes a file that says what to install.

const SETUP_LIMIT_MS = 60 * 60_000;
const SAID_BYTES = 4000;
/** Files that say what to install. */
const MANIFEST =
  /(^|\/)(package\.json|npm-shrinkwrap\.json|[^/]*[.-]lock(b|file|\.json|\.ya?ml)?|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|(requirements|constraints)[^/]*(\/[^/]*)?\.(txt|in)|[^/]*-requirements\.txt|Pipfile|environment\.ya?ml|pixi\.toml|Cargo\.toml|go\.(mod|sum|work)|Gemfile|[^/]*\.(gemspec|csproj|fsproj)|composer\.json|pom\.xml|[^/]*\.gradle(\.kts)?|mix\.exs|pubspec\.yaml|Package\.(swift|resolved)|\.tool-versions|\.gitmodules|patches\/[^/]*\.patch)$/;

/** The record of a `setup` that succeeded. */
interface Installed {
  command: string;
  /** The commit that it ran on. */
  commit: string;
  /** The outermost of the paths that it made. */
  roots: string[];
  inventory: Inventory;
  /** The tracked files that it changed. */
  rewritten: string[];
  /** The person's Python environment that it installed on top of. */
  outside?: string | undefined;
  /** The checkout's path as `setup` saw it, and wrote it into what it installed. */
  appearsAt?: string;
}

interface Purpose {
  /** Agents and measuring never share a cache of packages. */
  isForAgent?: boolean | undefined;
  submodule?: { folder: string; top: string };
}

/** A checkout in the cache folder, which can be made to hold any commit and nothing else but what `setup` and `carry` add. */
export class PrivateCheckout {
  readonly name: string;
  readonly top: string;
  /** The mission's folder in it. */
  readonly directory: string;
  readonly env: NodeJS.ProcessEnv;
  readonly source: Source;
  /** The way out for its work. */
  readonly outgoing: Outgoing;
  /** For `setup`, checks, hooks and its agent, once it holds a commit. Undefined if the sandbox is off. */
  sandbox: Sandbox | undefined;
  /** The same for a judge, who is not to read the workers' commit messages. */
  sandboxWithoutHistory: Sandbox | undefined;
  carried: Carried = new Map();
  readonly #isForAgent: boolean;
  /** Holds the checkout, and what is known of it out of the way of its agent. */
  readonly #folder: string;
  readonly #tools: OwnTools;
  #installed: Installed | undefined;
  #reports = ignore();
  #setupAndCarriedRoots = new Set<string>();
  #settledAt: string | undefined;
  /** Since `.git` was written. A hook can mark a file in the index so that git never looks at it again. */
  #mayHaveRunHooks = false;

  constructor(source: Source, name: string, { isForAgent = false, submodule }: Purpose = {}) {
    const { repository } = source;
    const folder = submodule?.folder ?? join(repository.cache, name);
    mkdirSync(folder, { recursive: true });
    this.name = name;
    this.source = source;
    this.#folder = realpathSync(folder);
    // Under the repository's own name, which tools take for the project's.
    this.top = submodule?.top ?? join(this.#folder, "files", basename(repository.main) || "repository");
    this.directory = resolve(this.top, repository.prefix);
    this.#isForAgent = isForAgent;
    this.outgoing = new Outgoing(source, this, this.#own("outgoing"));
    this.#tools = new OwnTools(repository, this.#own("tools"), this.top);
    this.env = { ...this.#tools.env, ...source.settings.identity };
    const saved = fromCheckedJson<Installed>(ifExists(() => readFileSync(this.#own("installed"), "utf8")));
    this.#installed = saved && { ...saved, inventory: new Map(saved.inventory) };
  }

  /** Without hooks. */
  git(args: string[], options?: GitOptions): Promise<string> {
    return git(this.top, args, { env: this.env, mark: this.source.mark, ...options });
  }

  /** With hooks, which may use the network as `setup` does. */
  tryGit(args: string[], options?: GitOptions): Promise<GitResult> {
    this.#mayHaveRunHooks = true;
    return tryGit(this.top, args, {
      hooks: true,
      sandbox: this.sandbox,
      env: this.env,
      mark: this.source.mark,
      ...options,
    });
  }

  /** Lists paths, as git's bytes. */
  async paths(args: string[], options?: GitOptions): Promise<string[]> {
    return nulSeparated(await this.git(args, { encoding: "latin1", ...options }));
  }

  /** Makes it hold a commit, set up and with what is carried. Gives a finding if `setup` fails. */
  async ready(
    commit: string,
    mission: Pick<ApprovedMission, "setup" | "carry" | "criteria">,
    log: string,
  ): Promise<Finding | undefined> {
    const { setup = "", carry = [], criteria } = mission;
    const { repository, warn } = this.source;
    await this.#enclose();
    if (!(await this.#isInstalledFor(commit, setup))) this.uninstall();
    await learnSecrets(repository.root, carry);
    const { carried, unmatched } = findCarried(repository, carry);
    this.carried = carried;
    await this.checkOut(commit);
    for (const entry of unmatched) warn(`\`carry\` names ${entry}, and there is no such file.`);
    await this.#keepUntracked(carried);
    copyCarried(this.top, carried, this.#appearsAt);
    if (!this.#installed) await this.#tools.renew(this.#appearsAt);
    const failure = this.#installed || setup === "" ? undefined : await this.#install(commit, setup, log);
    for (const path of this.#installed?.rewritten.map(toText) ?? [])
      copyFileSync(this.#own(join("rewritten", path)), placeIn(this.top, path));
    this.#hideSetupAndCarriedFiles(criteria.flatMap(({ junit }) => junit ?? []));
    return failure;
  }

  /** Makes it hold a commit's files, and what `setup` made if that is untouched. */
  async checkOut(commit: string): Promise<void> {
    await together([
      this.#putFilesAt(commit),
      // An amend and a `git gc` at home would otherwise take away what its work is built on.
      this.name && this.source.repository.hold(`checkouts/${this.name}`, commit),
    ]);
  }

  async #putFilesAt(commit: string): Promise<void> {
    const { repository, settings, history } = this.source;
    await this.#enclose();
    await history.add(commit, settings.promisor);
    await history.addTags(settings.tags.match(/^\w+/gm) ?? []);
    this.outgoing.clear();
    const isSettled = this.#settledAt === contentOf(repository, commit) && this.#isIntact();
    this.#settledAt = undefined;
    if (!this.#isIntact()) for (const path of [this.top, this.#own("index")]) remove(path);
    this.#renewGitFolder(commit);
    if (!isSettled) {
      // Twice as fast as `read-tree --reset -u`, which looks at one file at a time.
      await this.git(["checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit, "--"]);
      this.#saveIndex();
      // Again, since filters have run, and hooks may be links to the files that have only now arrived.
      this.#renewGitFolder(commit);
    }
    const untracked = await this.#untracked();
    const carried = inventoryOf(this.carried);
    if (!prune(this.top, untracked, this.#installed?.inventory ?? new Map(), carried)) {
      this.uninstall();
      prune(this.top, untracked, new Map(), carried);
    }
    for (const [inner, itsCommit] of await this.#submodules()) await inner.checkOut(itsCommit);
  }

  /** Readies it for an agent, who sees what it holds beyond `base` as uncommitted work. */
  async lend(base: string): Promise<void> {
    const rewritten = this.#installed?.rewritten ?? [];
    // What `setup` did to a tracked file could not be told from the agent's work.
    if (rewritten.length > 0) await this.git(["checkout-index", "-fuz", "--stdin"], pathsIn(rewritten));
    this.pointAt(base);
  }

  /**
   * Takes it back from an agent, with the files as they were left and git as it was lent. Gives the agent's own index,
   * or false if the checkout is gone.
   */
  async reclaim(base: string, mission: ApprovedMission): Promise<{ agentIndex: string | undefined } | false> {
    await learnSecrets(this.source.repository.root, mission.carry);
    if (!this.#isIntact()) return false;
    await this.#enclose();
    await this.source.history.add(base, this.source.settings.promisor);
    this.outgoing.clear();
    const [index, agentIndex] = [this.#index(), this.#own("agent-index")];
    if (index && !existsSync(agentIndex) && !readFileSync(index).equals(readFileSync(this.#own("index"))))
      renameSync(index, agentIndex);
    this.#renewGitFolder(base);
    for (const [inner, commit] of await this.#submodules()) await inner.reclaim(commit, { ...mission, carry: [] });
    if (this.carried.size === 0)
      await this.#keepUntracked(findCarried(this.source.repository, mission.carry ?? []).carried);
    this.#hideSetupAndCarriedFiles(mission.criteria.flatMap(({ junit }) => junit ?? []));
    if (!existsSync(agentIndex)) return { agentIndex: undefined };
    // Git can read it only in the checkout.
    const copy = placeIn(this.top, ".git/agent-index");
    copyFileSync(agentIndex, copy);
    return { agentIndex: copy };
  }

  pointAt(commit: string): void {
    pointHead(this.top, this.source.branch, commit);
  }

  /** Whether an untracked path is there because of `setup`, `carry` or a check's report. */
  isSetupOrCarriedFile(path: string): boolean {
    const bare = path.replace(/\/$/, "");
    const roots = this.#setupAndCarriedRoots;
    return [bare, ...foldersAbove(bare)].some((one) => roots.has(one)) || this.#reports.ignores(toText(path));
  }

  isRewritten(path: string): boolean {
    return this.#installed?.rewritten.includes(path) === true;
  }

  /** Has `setup` run from nothing the next time. */
  uninstall(): void {
    this.#installed = undefined;
    for (const name of ["installed", "rewritten", "home"]) remove(this.#own(name));
  }

  async delete(): Promise<void> {
    this.uninstall();
    remove(this.#folder);
    confine(this.top, undefined);
    await this.source.repository.release(`checkouts/${this.name}`);
  }

  /** Puts the person's hooks in place if they are missing, as husky's are until it is installed. Returns whether there are any. */
  installHooks(): boolean {
    const { repository, settings } = this.source;
    const folder = resolve(this.top, settings.hooks.to);
    if (!existsSync(folder)) copyHooks(this.top, repository, settings.hooks);
    return settings.hasConfiguredHooks || (ifExists(() => readdirSync(folder)) ?? []).length > 0;
  }

  /** A commit's own change on top of another commit. The files that conflict have markers. */
  async replay(commit: string, onto: string): Promise<{ tree: string; conflicts: string[] }> {
    const { repository, history, settings } = this.source;
    await this.checkOut(onto);
    for (const one of [await repository.commitAt(`${commit}^`), commit])
      if (one) await history.add(one, settings.promisor);
    const picked = await this.tryGit(["cherry-pick", "--no-commit", commit], { hooks: false, sandbox: undefined });
    const conflicts = picked.ok ? [] : await this.paths(["diff", "--name-only", "--diff-filter=U", "-z"]);
    if (!picked.ok && conflicts.length === 0)
      throw Object.assign(new Error(`git cherry-pick failed: ${picked.error}`), { code: "EGIT" });
    if (conflicts.length > 0)
      await this.git(["update-index", "--add", "--remove", "-z", "--stdin"], pathsIn(conflicts));
    return { tree: await this.git(["write-tree"]), conflicts: conflicts.map(toText) };
  }

  /** Its tracked files are known to be this commit's, so a sprint that starts from there need not look at each again. */
  settleAt(commit: string): void {
    if (this.#mayHaveRunHooks || !this.#index()) return;
    this.#saveIndex();
    this.#settledAt = contentOf(this.source.repository, commit);
  }

  /** Puts it in the mission's sandbox, as that is now. A submodule is in its parent's. */
  async #enclose(): Promise<void> {
    if (!this.name) return;
    const { repository, history, sandbox } = this.source;
    const walls = (await sandbox.current())?.with({ write: [this.#tools.folder] });
    const checkout = { top: this.top, at: [...new Set([repository.top, repository.main])] };
    const downloads = join(repository.cache, "downloads", this.#isForAgent ? "agents" : "measuring");
    const withHistory = { read: [history.folder] };
    this.sandboxWithoutHistory = walls?.around({ ...checkout, keeps: { home: this.#own("home"), downloads } });
    this.sandbox = this.sandboxWithoutHistory?.with(withHistory);
    confine(this.top, walls?.around(checkout).with(withHistory));
  }

  get #appearsAt(): string {
    return this.sandbox?.pathInside(this.top) ?? this.top;
  }

  /** Undefined unless it is a plain file. */
  #index(): string | undefined {
    return unlinkedFile(this.top, ".git/index");
  }

  #own(name: string): string {
    return join(this.#folder, name);
  }

  #isIntact(): boolean {
    return existsSync(this.#own("index")) && ifExists(() => lstatSync(this.top))?.isDirectory() === true;
  }

  #renewGitFolder(head: string): void {
    writeGitFolder(this.top, this.source.repository, this.source.settings, this.source.history.objects);
    this.#mayHaveRunHooks = false;
    this.pointAt(head);
    // Git compares the index's own time with its entries', to know which of them it can trust.
    ifExists(() => cpSync(this.#own("index"), join(this.top, ".git/index"), { preserveTimestamps: true }));
  }

  #saveIndex(): void {
    const index = this.#index();
    if (!index) throw Object.assign(new Error("git left no index in a private checkout"), { code: "EGIT" });
    cpSync(index, this.#own("index.tmp"), { preserveTimestamps: true });
    renameSync(this.#own("index.tmp"), this.#own("index"));
    remove(this.#own("agent-index"));
  }

  async #untracked(): Promise<string[]> {
    const paths = await this.paths(["ls-files", "-z", "--others", "--directory"]);
    return paths.map((path) => path.replace(/\/$/, "")).filter((path) => isWithin(this.top, path));
  }

  /** Each is a private checkout of the person's own copy. One that they haven't checked out stays empty. */
  async #submodules(): Promise<[PrivateCheckout, string][]> {
    if (!existsSync(join(this.top, ".gitmodules"))) return [];
    const found: [PrivateCheckout, string][] = [];
    for (const row of await this.paths(["ls-files", "-z", "--stage"], { encoding: "utf8" })) {
      const [, commit, path] = /^160000 (\w+) \d\t(.*)/s.exec(row) ?? [];
      const repository =
        path === undefined || !isWithin(this.top, toBytes(path)) ? undefined : this.source.repository.submodule(path);
      if (!repository || commit === undefined || path === undefined) continue;
      if (!(await repository.commitAt(commit))) {
        this.source.warn(`The submodule ${path} lacks the commit that the branch names. Run \`git submodule update\`.`);
        remove(join(this.top, path));
        folderIn(this.top, path);
        continue;
      }
      const [settings, history] = [
        await readSettings(repository, commit),
        new History(repository, this.source.history.folder, path),
      ];
      const source = { ...this.source, repository, settings, history, branch: DETACHED };
      const place = { folder: this.#own(join("submodules", encodeURIComponent(path))), top: join(this.top, path) };
      found.push([new PrivateCheckout(source, "", { submodule: place }), commit]);
    }
    return found;
  }

  /** To carry a tracked file would be to measure an uncommitted edit. */
  async #keepUntracked(carried: Carried): Promise<void> {
    if (carried.size > 0) for (const path of await this.paths(["ls-files", "-z"])) carried.delete(toText(path));
    this.carried = carried;
  }

  async #isInstalledFor(commit: string, command: string): Promise<boolean> {
    const installed = this.#installed;
    if (installed?.command !== command || installed.outside !== this.#tools.outside) return false;
    if (installed.appearsAt !== this.#appearsAt) return false;
    if (installed.commit === commit) return true;
    // Git may have dropped that commit.
    const changes = await changesBetween(this.source.repository, installed.commit, commit).catch((error: unknown) => {
      if (isGitStopping()) throw error;
    });
    const named = new Set(command.split(/[\s"'=;&|<>()]+/).map((word) => posix.normalize(word)));
    const matters = (path: string): boolean =>
      MANIFEST.test(path) || named.has(path) || this.isRewritten(toBytes(path));
    return changes !== undefined && !changes.some(({ path }) => matters(path));
  }

  async #install(commit: string, command: string, log: string): Promise<Finding | undefined> {
    const { signal, mark } = this.source;
    mkdirSync(dirname(log), { recursive: true });
    const [output, said] = [new OutputLog(log), new Tail(SAID_BYTES)];
    const refused: string[] = [];
    const ending = await runProcess({
      command,
      cwd: this.top,
      env: this.env,
      sandbox: this.sandbox,
      onRefused: (host) => refused.push(host),
      limit: { ms: SETUP_LIMIT_MS, clock: "awake" },
      signal,
      mark,
      onOutput: (chunk, stream) => [output, said].map((one) => one.add(chunk, stream)),
    }).finally(() => output.close());
    this.#renewGitFolder(commit);
    const isCarried = (path: string): boolean => this.carried.has(toText(path));
    const untracked = await this.#untracked();
    const inventory = takeInventory(this.top, untracked);
    for (const path of inventory.keys()) if (isCarried(path)) inventory.delete(path);
    const holdsFiles = new Set(
      [...inventory].flatMap(([path, stamp]) => (stamp === FOLDER ? [] : [path, ...foldersAbove(path)])),
    );
    const roots = untracked.filter((path) => holdsFiles.has(path));
    const modified = await this.paths(["diff", "--name-only", "-z", "--diff-filter=M", "--ignore-submodules"]);
    const changed = modified.filter((path) => isWithin(this.top, path) && unlinkedFile(this.top, toText(path)));
    this.#renewGitFolder(commit);
    for (const path of changed.map(toText)) cpSync(join(this.top, path), this.#own(join("rewritten", path)));
    // Even what a failed `setup` made is kept out of commits. Store an impossible command, so that setup runs again.
    const installed = {
      command: hasSucceeded(ending) ? command : "\0",
      commit,
      roots,
      inventory,
      rewritten: changed,
      outside: this.#tools.outside,
      appearsAt: this.#appearsAt,
    };
    this.#installed = installed;
    writeFileSync(this.#own("installed"), toCheckedJson({ ...installed, inventory: [...inventory] }));
    if (hasSucceeded(ending)) {
      noteSetUp(this.source.repository, command, commit);
      return undefined;
    }
    const last = lastWords(said.text());
    return { kind: "setup-failed", detail: `${endingText(ending)}. ${last}${refusedText(refused)}`.trim(), saved: log };
  }

  /** So that neither the agent's `git add` nor a hook's picks them up. */
  #hideSetupAndCarriedFiles(reports: string[]): void {
    const { prefix } = this.source.repository;
    const carried = Array.from(this.carried, ([path, { packages }]) => toBytes(packages ?? path));
    this.#setupAndCarriedRoots = new Set([...(this.#installed?.roots ?? []), ...carried]);
    const patterns = reports.map((path) => `/${posix.join(prefix, path)}`);
    this.#reports = ignore().add(patterns);
    const exact = Array.from(
      this.#setupAndCarriedRoots,
      (path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`,
    );
    appendFileSync(
      join(this.top, ".git/info/exclude"),
      `\n${[...exact, ...patterns.map(toBytes)].join("\n")}\n`,
      "latin1",
    );
  }
}
