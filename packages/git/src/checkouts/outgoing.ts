import { createHash } from "node:crypto";
import { createReadStream, existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type GitOptions, type GitResult, git, tryGit } from "@mission-ledger/system/git";
import { together } from "@mission-ledger/system/pause";
import { remove, unlinkedPath } from "@mission-ledger/system/untrusted";
import { SIGNING_LIMIT_MS } from "../repository.ts";
import { changesBetween, noteTree, treeOf } from "../trees.ts";
import { asAlternate, copyObject, largeFilePath } from "./history.ts";
import type { Source } from "./source.ts";

// How work leaves a private checkout. Filters and hooks have run in there, so nothing in its `.git` is believed. Git
// packs a tree inside, and the runner unpacks it, strictly, into a folder of its own. The guards read that copy, the
// commit is made and signed there, and only what that commit reaches goes on to the person's repository.

/** The checkout that the work comes from. */
interface Sender {
  top: string;
  git(args: string[], options?: GitOptions): Promise<string>;
}

export class Outgoing {
  /** With `env`, git run here reads the copy and the branch's history. */
  readonly top: string;
  readonly env: NodeJS.ProcessEnv;
  /** Laid out as a git folder is. */
  readonly folder: string;
  readonly #source: Source;
  readonly #sender: Sender;
  readonly #received = new Set<string>();
  /** The commits that were made here. One that was only reworded brings no object but itself. */
  readonly #made = new Map<string, { tree: string; isReworded: boolean }>();
  readonly #largeFiles = new Set<string>();

  constructor(source: Source, sender: Sender, folder: string) {
    this.top = source.repository.top;
    this.folder = folder;
    this.#source = source;
    this.#sender = sender;
    this.env = {
      ...source.settings.identity,
      GIT_OBJECT_DIRECTORY: join(folder, "objects"),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: asAlternate(source.history.objects),
    };
  }

  clear(): void {
    remove(this.folder);
    this.#received.clear();
    this.#made.clear();
    this.#largeFiles.clear();
  }

  /** Takes a tree out of the checkout. Gives the paths in which it differs from a commit. */
  async receive(tree: string, base: string): Promise<string[]> {
    if (!this.#received.has(`${tree} ${base}`)) await this.#unpack(tree, base);
    this.#received.add(`${tree} ${base}`);
    return (await changesBetween(this, base, tree)).map(({ path }) => path);
  }

  async #unpack(tree: string, base: string): Promise<void> {
    if (!/^[0-9a-f]+$/.test(tree)) throw Object.assign(new Error("git write-tree named no tree"), { code: "EGIT" });
    mkdirSync(join(this.folder, "objects"), { recursive: true });
    const pack = new PassThrough();
    const packing = { input: `${tree}\n^${base}^{tree}\n`, onOutput: (chunk: Buffer): unknown => pack.write(chunk) };
    await together([
      this.#sender
        .git(["pack-objects", "--quiet", "--revs", "--window=0", "--stdout"], packing)
        .finally(() => pack.end()),
      this.#git(["unpack-objects", "-q", "--strict"], { input: pack }),
    ]);
    await this.#receiveLargeFiles();
  }

  /** Makes a commit of one of the checkout's trees, without hooks. */
  async commit(tree: string, parent: string, message: string, { signed }: { signed: boolean }): Promise<GitResult> {
    await this.receive(tree, parent);
    return this.#commit(tree, parent, message, { signed, isReworded: false });
  }

  /** Makes a commit that has gone home again, signed, with another message. */
  async reword(commit: string, parent: string, message: string): Promise<GitResult> {
    await this.#source.history.add(commit, this.#source.settings.promisor);
    mkdirSync(join(this.folder, "objects"), { recursive: true });
    return this.#commit(await treeOf(this, commit), parent, message, { signed: true, isReworded: true });
  }

  async #commit(
    tree: string,
    parent: string,
    message: string,
    { signed, isReworded }: Record<"signed" | "isReworded", boolean>,
  ): Promise<GitResult> {
    const { settings, mark } = this.#source;
    const signs = signed && settings.signs;
    const args = ["commit-tree", signs ? "--gpg-sign" : "--no-gpg-sign", "-p", parent, tree];
    const made = await tryGit(this.top, args, {
      env: this.env,
      mark,
      input: message,
      limitMs: signs ? SIGNING_LIMIT_MS : undefined,
    });
    if (made.ok) this.#made.set(made.out.trim(), { tree, isReworded });
    return made;
  }

  /** Copies a commit made here to the person's repository, under one of the mission's refs. */
  async sendHome(ref: string, commit: string): Promise<void> {
    const { repository, history } = this.#source;
    const made = this.#made.get(commit);
    const listObjects = ["rev-list", "--objects", "--no-object-names", commit, "--not", `${commit}^@`];
    const ids = made?.isReworded ? [commit] : (await this.#git(listObjects)).split("\n");
    const objects = ids.map(loosePath);
    const isLooseIn = (folder: string, id: string): boolean => existsSync(join(folder, loosePath(id)));
    // Git took no copy of what the history holds. The person's repository may have pruned that, or be a new clone.
    await history.giveBack(ids.filter((id) => !isLooseIn(this.folder, id) && !isLooseIn(repository.commonDir, id)));
    // Each object goes before those that name it.
    for (const name of [...(await this.#largeFilesOf(commit)), ...objects.reverse()]) {
      if (!existsSync(join(this.folder, name))) continue;
      for (const to of [repository.commonDir, history.folder]) copyObject(name, this.folder, to);
    }
    await repository.hold(ref, commit);
    history.markHeld(commit);
    if (made) noteTree(repository, commit, made.tree);
  }

  /** The others were staged and then taken back, so no guard has looked at them. */
  async #largeFilesOf(commit: string): Promise<string[]> {
    if (this.#largeFiles.size === 0) return [];
    const pointers = await this.#git(["diff-tree", "--patch", "--text", "-G^oid sha256:", commit]);
    return Array.from(pointers.matchAll(/^\+oid sha256:(\w{64})$/gm), ([, id = ""]) => largeFilePath(id));
  }

  #git(args: string[], options?: GitOptions): Promise<string> {
    return git(this.top, args, { env: this.env, mark: this.#source.mark, ...options });
  }

  /** What LFS put aside. Each is named by its hash, and one that isn't would spoil the person's copy of a real one. */
  async #receiveLargeFiles(): Promise<void> {
    const gitDir = join(this.#sender.top, ".git");
    const namesIn = (folder: string, depth: number): string[] => {
      const path = unlinkedPath(this.#sender.top, join(".git", folder));
      if (!path || lstatSync(path).isFile() !== (depth === 0)) return [];
      return depth === 0 ? [folder] : readdirSync(path).flatMap((name) => namesIn(join(folder, name), depth - 1));
    };
    for (const name of namesIn("lfs/objects", 3)) {
      if (this.#largeFiles.has(name)) continue;
      const sha = createHash("sha256");
      await pipeline(createReadStream(join(gitDir, name)), sha);
      if (largeFilePath(sha.digest("hex")) !== name) continue;
      copyObject(name, gitDir, this.folder);
      this.#largeFiles.add(name);
    }
  }
}

/** In a git folder. */
function loosePath(id: string): string {
  return join("objects", id.slice(0, 2), id.slice(2));
}
