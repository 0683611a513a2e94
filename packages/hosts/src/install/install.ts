import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { replaceFile } from "@mission-ledger/system/files";
import { askGit, isGitTop } from "@mission-ledger/system/git";
import { staysIn } from "../confine.ts";
import { trackedUnder } from "../origin.ts";
import { readJsonObject, readSettingsFile, userSettingsPath } from "../settings.ts";
import { hasSkill, type Planned, type Program, plan, userFolder } from "./plan.ts";
import type { Host } from "./skill.ts";

/** Installs into a project, or for the user if `root` is undefined. Without a `program` it uninstalls. Returns the files that changed. */
export async function installInto(
  host: Host,
  root: string | undefined,
  program: Program | undefined,
): Promise<string[]> {
  const folder = root === undefined ? userFolder(host) : join(root, `.${host}`);
  const clone = root === undefined ? undefined : await cloneOf(root);
  // Codex reads a linked worktree's hooks from the main checkout, and all else from the worktree.
  const hooksFolder = host === "codex" && clone?.main ? join(clone.main, ".codex") : folder;
  const isShared = !program && clone?.others.some((other) => hasSkill(join(other, `.${host}`)));
  const planned = plan(host, { folder, hooksFolder, root }, program);
  const changes = planned.filter(
    ({ path, before, after }) => before !== after && !(isShared && path === join(hooksFolder, "hooks.json")),
  );
  if (root !== undefined) await refuseBroughtLinks(changes, host, [root, dirname(hooksFolder)]);
  for (const change of changes) apply(change, root === undefined ? [folder] : [root, dirname(hooksFolder)]);
  const own = planned.map(({ path }) =>
    join(`.${host}`, relative(path.startsWith(folder + sep) ? folder : hooksFolder, path)),
  );
  // OMP passes over the files that git ignores.
  if (clone && host !== "omp" && !isShared) keepOutOfGit(clone, host, program ? own : []);
  return changes.map(({ path }) => path);
}

/** A link out of the project is followed only if the person made it, as to their dotfiles. Throws a `RefusalError`. */
async function refuseBroughtLinks(changes: Planned[], host: Host, roots: [string, string]): Promise<void> {
  for (const { path } of changes) {
    const root = path.startsWith(join(roots[0], `.${host}`) + sep) ? roots[0] : roots[1];
    if (staysIn(root, path)) continue;
    if (!(await trackedUnder(root, `.${host}`))(relative(root, path).replaceAll(sep, "/"))) continue;
    const message = `A link that came with the project leads ${path} out of it. Remove the link, or install with --user. Nothing was changed.`;
    throw new RefusalError(problem("file-exists", message));
  }
}

/** Where a project's root lies in its clone. */
interface Clone {
  /** The path of `info/exclude`, which all its checkouts share. */
  excludes: string;
  prefix: string;
  /** The same folder in the main checkout, if this is a linked worktree. */
  main: string | undefined;
  /** The same folder in every other checkout. */
  others: string[];
}

async function cloneOf(root: string): Promise<Clone | undefined> {
  const answer = await askGit(root, ["rev-parse", "--show-toplevel", "--git-path", "info/exclude", "--show-prefix"]);
  const [top, excludes, prefix = ""] = answer?.split("\n") ?? [];
  if (!top || !excludes) return undefined;
  const listing = (await askGit(root, ["worktree", "list", "--porcelain"])) ?? "";
  const checkouts = Array.from(listing.matchAll(/^worktree (.+)/gm), ([, path = ""]) => path);
  const [first = top] = checkouts;
  // A bare repository, or a submodule, lists its git folder first.
  const main = first !== top && isGitTop(first) ? resolve(first, prefix) : undefined;
  const others = checkouts.filter((path) => path !== top).map((path) => resolve(path, prefix));
  return { excludes: resolve(root, excludes), prefix, main, others };
}

function apply({ path, after }: Planned, tops: string[]): void {
  if (after === undefined && !lstatSync(path).isSymbolicLink()) {
    rmSync(path);
    for (let folder = dirname(path); !tops.includes(folder) && isEmptyFolder(folder); folder = dirname(folder))
      rmdirSync(folder);
  } else replaceFile(path, after ?? "{}\n");
}

function isEmptyFolder(path: string): boolean {
  return lstatSync(path).isDirectory() && readdirSync(path).length === 0;
}

/** In this clone's own list, so that the files stay personal and nothing tracked changes. */
function keepOutOfGit({ excludes: path, prefix }: Clone, host: Host, paths: string[]): void {
  const heading = `# mission install ${host} in /${prefix}`;
  const before = existsSync(path) ? readFileSync(path, "utf8") : "";
  const lines = before
    .replace(/\n$/, "")
    .split("\n")
    .filter((line, index) => line !== "" || index > 0);
  const others = lines.filter((line, index) => line !== heading && lines[index - 1] !== heading);
  const patterns = paths.map((own) => `/${prefix}${own.replaceAll(sep, "/")}`.replace(/[*?[\\]/g, "\\$&"));
  if (patterns.length > 0 ? patterns.every((pattern) => lines.includes(pattern)) : others.length === lines.length)
    return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, [...others, ...patterns.flatMap((pattern) => [heading, pattern]), ""].join("\n"));
}

export function agentRetroPath(): string {
  return join(userFolder("omp"), "agent-retro.json");
}

/** Never over schedules that the user has set already. */
export function canTakeOver(): boolean {
  return existsSync(agentRetroPath()) && readJsonObject(userSettingsPath())?.value.retros === undefined;
}

/** Copies its schedules into the user's settings, and leaves the file where it is. Returns the settings' path. */
export function takeOver(): string {
  const [from, to] = [agentRetroPath(), userSettingsPath()];
  const retros = readSettingsFile(from, dirname(from))?.retros;
  if (!retros) throw new RefusalError(problem("invalid-settings", `${from} lists no retros.`));
  const settings = { ...readJsonObject(to)?.value, retros };
  mkdirSync(dirname(to), { recursive: true });
  writeFileSync(to, `${JSON.stringify(settings, null, 2)}\n`);
  return to;
}
