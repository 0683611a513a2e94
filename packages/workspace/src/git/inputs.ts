import { readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { askGitSync, nulSeparated } from "@mission-ledger/system/git";

const OWN_FILES = ["index", "config", "info/exclude", "info/attributes"];
const RULE_FILES = [".gitignore", ".gitattributes"];

/**
 * What decides which files a checkout lists, beside the files themselves: its unignored folders, its index and its
 * ignore rules. Undefined if it has over `most` of them, or another repository inside.
 */
export function listingInputs(top: string, most: number): string[] | undefined {
  const status = askGitSync(top, ["--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--ignored=matching"]);
  const own = askGitSync(top, ["rev-parse", ...OWN_FILES.flatMap((name) => ["--git-path", name])]);
  if (status === undefined || own === undefined) return undefined;
  const ignored = new Set(nulSeparated(status).flatMap((row) => (row.startsWith("!! ") ? [row.slice(3)] : [])));
  const inputs = [...own.split("\n"), ...usersSettings(top)].flatMap((path) => withTarget(resolve(top, path)));
  const folders = [""];
  for (const folder of folders) {
    inputs.push(join(top, folder));
    for (const entry of readdirSync(join(top, folder), { withFileTypes: true })) {
      const path = folder + entry.name;
      if (entry.name === ".git" && folder !== "") return undefined;
      if (RULE_FILES.includes(entry.name)) inputs.push(join(top, path));
      if (entry.isDirectory() && path !== ".git" && entry.name !== ".mission" && !ignored.has(`${path}/`))
        folders.push(`${path}/`);
    }
    if (inputs.length > most) return undefined;
  }
  return inputs;
}

function usersSettings(top: string): string[] {
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const excludes = askGitSync(top, ["config", "--path", "core.excludesFile"]) ?? join(folder, "ignore");
  return [join(homedir(), ".gitconfig"), join(folder, "config"), excludes];
}

/** Settings are often links into a repository of dotfiles. */
function withTarget(path: string): string[] {
  return [...new Set([path, ifExists(() => realpathSync(path)) ?? path])];
}
