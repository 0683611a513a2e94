import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { shellWord } from "@mission-ledger/core/plain";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { RECORDS } from "@mission-ledger/git/own-files";
import { readText } from "@mission-ledger/system/files";
import { checkoutOf, git, nulSeparated } from "@mission-ledger/system/git";
import { TOOL_FILES } from "@mission-ledger/system/tool-files";
import { globSync } from "tinyglobby";
import which from "which";

/** Where the proposed checks write their report. */
export const JUNIT = "junit.xml";
/** How most kinds of project name these two criteria. */
export const TESTS = { id: "tests", title: "The tests pass" };
export const LINT = { id: "lint", title: "The linter finds nothing" };
const MAX_MANIFEST_BYTES = 1024 * 1024;
const NOT_THE_PROJECTS = [...TOOL_FILES, "vendor", "target", ".git", RECORDS];
const DEEPEST_OUTSIDE_GIT = 6;

/** What one kind of project suggests. Paths are from the project's folder. */
export interface Proposal {
  criteria: Criterion[];
  /** Files that change what the checks do, whether they exist or not. */
  settings: string[];
  /** Files and folders that the checks write. */
  outputs?: string[];
  /** Commands that install what the checks need, from the repository's top. */
  setup?: string[];
  /** What the checks need and git ignores. */
  carry?: string[];
  notes?: string[];
}

/** A look at a project's files. Nothing of the project's is ever run. */
export class Survey {
  readonly root: string;
  /** The top of its repository, if it is in one. */
  readonly top: string | undefined;
  /** Those in `root` that git doesn't ignore. */
  readonly files: string[];
  /** The same for the whole repository, from its top. */
  readonly #shared: Set<string>;

  constructor(root: string, top: string | undefined, shared: Set<string>) {
    this.root = root;
    this.top = top;
    this.#shared = shared;
    const prefix = slashed(relative(top ?? root, root)).replace(/(?<=.)$/, "/");
    this.files = [...shared].flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
  }

  static async of(root: string): Promise<Survey> {
    const top = await checkoutOf(root);
    const ignore = NOT_THE_PROJECTS.map((name) => `**/${name}/**`);
    const paths =
      top === undefined
        ? globSync("**", { cwd: root, ignore, deep: DEEPEST_OUTSIDE_GIT, followSymbolicLinks: false })
        : nulSeparated(await git(top, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
    const own = paths.filter((path) => !path.split("/").some((name) => NOT_THE_PROJECTS.includes(name)));
    return new Survey(root, top, new Set(own.sort()));
  }

  /** Whether a clone would have it, once all is committed. */
  isShared(path: string): boolean {
    return this.#shared.has(slashed(relative(this.top ?? this.root, resolve(this.root, path))));
  }

  /** A command that is run in `folder`, for a shell that starts at the repository's top. */
  fromTop(folder: string, command: string): string {
    const path = slashed(relative(this.top ?? folder, folder));
    return path === "" ? command : `(cd ${shellPath(path)} && ${command})`;
  }

  has(...paths: string[]): boolean {
    return paths.some((path) => existsSync(join(this.root, path)));
  }

  /** The text of those that can be read, joined. */
  read(...paths: string[]): string {
    return paths
      .map((path) => readText(resolve(this.root, path), MAX_MANIFEST_BYTES))
      .flatMap((read) => (read && "text" in read ? read.text : []))
      .join("\n");
  }

  matching(pattern: RegExp): string[] {
    return this.files.filter((path) => pattern.test(path));
  }

  within(folder: string): Survey {
    const root = join(this.root, folder);
    if (this.top !== undefined) return new Survey(root, this.top, this.#shared);
    const inside = this.files.flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []));
    return new Survey(root, undefined, new Set(inside));
  }
}

export function isOnPath(program: string): boolean {
  return which.sync(program, { nothrow: true }) !== null;
}

export function notInstalled(tool: string): string {
  return `${tool} is left out, since it is not installed. Install it, and add its criterion or run \`mission init\` anew.`;
}

export function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}

/** A relative path that a shell won't take for an option or an assignment. */
export function shellPath(path: string): string {
  return shellWord(path.replace(/^(?=-|\w+=)/, "./"));
}
