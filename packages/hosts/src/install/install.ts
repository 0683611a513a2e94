import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { ifExists } from "@mission-ledger/system/files";
import { askGitSync } from "@mission-ledger/system/git";
import { readJsonObject, readSettingsFile, userSettingsPath } from "../settings.ts";
import { type Planned, type Program, plan, userFolder } from "./plan.ts";
import type { Host } from "./skill.ts";

/** Installs into a project, or for the user if `root` is undefined. Without a `program` it uninstalls. Returns the files that changed. */
export function installInto(host: Host, root: string | undefined, program: Program | undefined): string[] {
  const folder = root === undefined ? userFolder(host) : join(root, `.${host}`);
  const planned = plan(host, folder, root === undefined, program);
  const changes = planned.filter(({ before, after }) => before !== after);
  for (const change of changes) apply(change, root ?? folder);
  // OMP passes over the files that git ignores.
  if (root !== undefined && host !== "omp") keepOutOfGit(root, host, program ? planned.map(({ path }) => path) : []);
  return changes.map(({ path }) => path);
}

function apply({ path, after }: Planned, top: string): void {
  // Settings are often a link into a repository of dotfiles, and may hold keys: the link and the mode stay.
  const target = ifExists(() => realpathSync(path)) ?? path;
  const mode = statSync(target, { throwIfNoEntry: false })?.mode;
  if (after === undefined && !lstatSync(path).isSymbolicLink()) {
    rmSync(path);
    for (let folder = dirname(path); folder !== top && isEmptyFolder(folder); folder = dirname(folder))
      rmdirSync(folder);
    return;
  }
  mkdirSync(dirname(target), { recursive: true });
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, after ?? "{}\n", { mode });
  if (mode !== undefined) chmodSync(draft, mode);
  renameSync(draft, target);
}

function isEmptyFolder(path: string): boolean {
  return lstatSync(path).isDirectory() && readdirSync(path).length === 0;
}

/** In this clone's own list, so that the files stay personal and nothing tracked changes. */
function keepOutOfGit(root: string, host: Host, paths: string[]): void {
  const [list, prefix = ""] =
    askGitSync(root, ["rev-parse", "--git-path", "info/exclude", "--show-prefix"])?.split("\n") ?? [];
  if (list === undefined) return;
  const path = resolve(root, list);
  const heading = `# mission install ${host} in /${prefix}`;
  const before = existsSync(path) ? readFileSync(path, "utf8") : "";
  const lines = before
    .replace(/\n$/, "")
    .split("\n")
    .filter((line, index) => line !== "" || index > 0);
  const others = lines.filter((line, index) => line !== heading && lines[index - 1] !== heading);
  const patterns = paths.map((own) =>
    `/${prefix}${relative(root, own).replaceAll(sep, "/")}`.replace(/[*?[\\]/g, "\\$&"),
  );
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
