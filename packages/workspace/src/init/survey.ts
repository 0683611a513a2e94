import { existsSync } from "node:fs";
import { join } from "node:path";
import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { readText } from "@mission-ledger/system/files";
import { checkoutOfSync, gitSync, nulSeparated } from "@mission-ledger/system/git";
import { globSync } from "tinyglobby";
import which from "which";

const MAX_MANIFEST_BYTES = 1024 * 1024;
const NOT_THE_PROJECTS = ["node_modules", "vendor", "target", "venv", ".venv", ".git", ".mission", "__pycache__"];
const DEEPEST_OUTSIDE_GIT = 6;

/** What one kind of project suggests. Paths are from the project's folder. */
export interface Proposal {
  criteria: WrittenCriterion[];
  /** Files that change what the checks do, whether they exist or not. */
  settings: string[];
  /** Files and folders that the checks write. */
  outputs?: string[];
  notes?: string[];
}

/** A look at a project's files. Nothing of the project's is ever run. */
export class Survey {
  readonly root: string;
  readonly files: string[];

  constructor(root: string, files: string[] = filesIn(root)) {
    this.root = root;
    this.files = files;
  }

  has(...paths: string[]): boolean {
    return paths.some((path) => existsSync(join(this.root, path)));
  }

  /** The text of those that can be read, joined. */
  read(...paths: string[]): string {
    return paths
      .map((path) => readText(join(this.root, path), MAX_MANIFEST_BYTES))
      .flatMap((read) => (read && "text" in read ? read.text : []))
      .join("\n");
  }

  matching(pattern: RegExp): string[] {
    return this.files.filter((path) => pattern.test(path));
  }

  within(folder: string): Survey {
    const inside = this.files.filter((path) => path.startsWith(`${folder}/`));
    return new Survey(
      join(this.root, folder),
      inside.map((path) => path.slice(folder.length + 1)),
    );
  }
}

export function isOnPath(program: string): boolean {
  return which.sync(program, { nothrow: true }) !== null;
}

function filesIn(root: string): string[] {
  const ignore = NOT_THE_PROJECTS.map((name) => `**/${name}/**`);
  const paths =
    checkoutOfSync(root) === undefined
      ? globSync("**", { cwd: root, ignore, deep: DEEPEST_OUTSIDE_GIT, followSymbolicLinks: false })
      : nulSeparated(gitSync(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
  return paths.filter((path) => !path.split("/").some((name) => NOT_THE_PROJECTS.includes(name))).sort();
}
