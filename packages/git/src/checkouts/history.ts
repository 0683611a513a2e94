import { hash, randomUUID } from "node:crypto";
import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { askGit, git } from "@mission-ledger/system/git";
import type { Repository } from "../repository.ts";

// The objects that private checkouts borrow. The person's own would show their stashes and their other branches, so
// this is a copy of what the mission's commits reach. It only grows, by what each new commit adds, so runs can share it.

/** The newest commits that it holds. Leaving out an older one costs only a second copy of some objects. */
const MOST_EXCLUDED = 8;

export class History {
  /** Laid out as a git folder is, since that is where LFS looks beside an alternate. */
  readonly folder: string;
  readonly objects: string;
  readonly #repository: Repository;

  /** `name` tells branches apart. A shallow clone that is deepened starts again. */
  constructor(repository: Repository, parent: string, name: string) {
    const shallow = ifExists(() => readFileSync(join(repository.commonDir, "shallow"), "utf8")) ?? "";
    this.folder = join(parent, "history", hash("sha256", `${name}\0${shallow}`).slice(0, 12));
    this.objects = join(this.folder, "objects");
    this.#repository = repository;
    for (const folder of ["objects/pack", "held"]) mkdirSync(join(this.folder, folder), { recursive: true });
  }

  /** Takes in a commit of the person's repository, with its files. `promisor` is the remote of a partial clone. */
  async add(commit: string, promisor: string | undefined): Promise<void> {
    if (existsSync(this.#marker(commit))) return;
    const held = this.#newest();
    if (promisor !== undefined) {
      await this.#repository.fetchBlobs(commit, promisor);
      // Of a commit's ancestors, it may hold only some of the files.
      await this.#copy([`${commit}^{tree}`, ...held.map((one) => `^${one}^{tree}`)]);
    }
    await this.#copy([commit, ...held.map((one) => `^${one}`)]);
    await this.#copyLargeFiles(commit);
    this.markHeld(commit);
  }

  /** Tags of commits that the branch reaches. */
  async addTags(ids: string[]): Promise<void> {
    const marker = join(this.folder, `tags-${hash("sha256", ids.join())}`);
    if (ids.length === 0 || existsSync(marker)) return;
    await this.#copy([...ids, ...this.#newest().map((one) => `^${one}`)]);
    writeFileSync(marker, "");
  }

  /** Copies some of its objects to the person's repository. */
  giveBack(ids: string[]): Promise<void> {
    return this.#pack(ids.join("\n"), { from: this.objects, to: join(this.#repository.commonDir, "objects") });
  }

  /** Says that all of a commit's objects are here. */
  markHeld(commit: string): void {
    writeFileSync(this.#marker(commit), "");
  }

  #marker(commit: string): string {
    return join(this.folder, "held", commit);
  }

  #newest(): string[] {
    const held = readdirSync(join(this.folder, "held")).map((id) => ({ id, at: statSync(this.#marker(id)).mtimeMs }));
    return held
      .sort((one, other) => other.at - one.at)
      .slice(0, MOST_EXCLUDED)
      .map(({ id }) => id);
  }

  async #copy(revisions: string[]): Promise<void> {
    const { top, commonDir } = this.#repository;
    // A candidate that it holds may be gone from the person's repository.
    const list = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"];
    const ids = await git(top, ["--no-replace-objects", ...list], { input: `${revisions.join("\n")}\n` });
    await this.#pack(ids, { from: join(commonDir, "objects"), to: this.objects });
  }

  async #pack(ids: string, { from, to }: Record<"from" | "to", string>): Promise<void> {
    if (ids === "") return;
    // Git drafts a pack in its own object folder, and can't move it to another disk.
    const env = { GIT_OBJECT_DIRECTORY: to, GIT_ALTERNATE_OBJECT_DIRECTORIES: asAlternate(from) };
    const pack = ["pack-objects", "--quiet", "--window=0", "--delta-base-offset", join(to, "pack/pack")];
    await git(this.#repository.top, pack, { env, input: `${ids}\n` });
  }

  async #copyLargeFiles(commit: string): Promise<void> {
    const { top, commonDir } = this.#repository;
    if (!existsSync(join(commonDir, "lfs/objects"))) return;
    const listing = (await askGit(top, ["lfs", "ls-files", "--long", commit])) ?? "";
    for (const [id] of listing.matchAll(/^[0-9a-f]{64}/gm))
      ifExists(() => copyObject(largeFilePath(id), commonDir, this.folder));
  }
}

/** In a git folder. */
export function largeFilePath(id: string): string {
  return join("lfs/objects", id.slice(0, 2), id.slice(2, 4), id);
}

/** From one git folder to another, all at once. */
export function copyObject(name: string, from: string, to: string): void {
  const there = join(to, name);
  if (existsSync(there)) return;
  const draft = join(dirname(there), `tmp_obj_${randomUUID()}`);
  mkdirSync(dirname(there), { recursive: true });
  copyFileSync(join(from, name), draft, constants.COPYFILE_FICLONE);
  renameSync(draft, there);
}

/** Quoted, since a colon would end it. */
export function asAlternate(objects: string): string {
  return `"${objects.replace(/["\\]/g, "\\$&")}"`;
}
