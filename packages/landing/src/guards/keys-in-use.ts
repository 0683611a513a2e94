// A key that a check, `setup` or a git hook may use stays protected, whatever `allowKeys` says. This goes by names, and
// errs towards protecting. A script is in use if it is named by a command, by a file that starts a package manager or
// configures a tool, by the rest of package.json, or by a script that is in use.

import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import type { Repository } from "@mission-ledger/git/repository";
import { filesOnDisk, scriptsIn } from "@mission-ledger/measure/shell/called";
import { ifExists } from "@mission-ledger/system/files";
import { askGit, nulSeparated } from "@mission-ledger/system/git";
import { LOCK_FILE } from "@mission-ledger/system/tool-files";
import { checksOf } from "./checks.ts";
import { filesAt, readBlobs } from "./diff.ts";
import { settingsIn } from "./settings-file.ts";

export type IsInUse = (keys: string[]) => boolean;
/** What a mission runs. */
export type Commands = Pick<ApprovedState, "baseline"> & { setup?: string | undefined };

const STARTS_SCRIPTS = "npm|pnpm|yarn|bun|--run|deno task|run-[sp]";
const CONFIGURATION = /(?:^|\/)(?:[^/]*\.config\.\w+|\.[\w-]*rc(?:\.\w+)?)$/;
const RUNS_NOTHING = /\.(?:md|rst|txt)$|ignore$|(?:^|\/)(?:\.github\/workflows\/|\.mission\/|\.yarn\/|mission\.yaml$)/i;
/** Package managers and hook installers run these unasked, or under another name. */
const LIFECYCLE =
  "test start stop restart install uninstall prepare publish publishOnly version pack dependencies pnpm:devPreinstall commit commitmsg";
/** With these, scripts are chosen by a pattern, a variable or a graph of tasks. */
const ANY_SCRIPT =
  /\b(?:npm-run-all2?|run-[sp]|concurrently|turbo|nx|lerna|wireit)\b|\b(?:(?:npm|pnpm|yarn|bun)\b.{0,80}\brun(?:-script)?|yarn|pnpm|--run)(?: +-\S+)* +["']?(?:\/|[\w:.-]*[$*`{])/;
/** Parts of the names of checking tools, their plugins and type stubs. */
const CHECKING_TOOL =
  /lint|test|jest|mocha|jasmine|karma|cypress|playwright|chai|assert|expect|types|typing|type-fest|prettier|biome|babel|swc|plugin|preset|config|scripts|check|cover|gomega|ginkgo|go-cmp|mock|\b(?:cli|ava|tape?|should|sinon|vite|globals)\b/;

/** For one file, as a commit has it. */
export async function keysInUse(
  repository: Repository,
  { baseline, setup }: Commands,
  commit: string,
  file: { path: string; before: string },
): Promise<IsInUse> {
  const tracked = await filesAt(repository, commit);
  const criteria = [...baseline.criteria, ...(setup ? [{ id: "setup", check: setup }] : [])];
  const checks = await checksOf({ state: { baseline: { ...baseline, criteria } }, repository, before: [] }, tracked);
  const commands = [...checks.map(({ text }) => text), ...criteria.map((one) => one.check ?? one.measure ?? one.judge)];
  if (!/(?:^|\/)package\.json$/.test(file.path)) return usedBy(commands.join("\n"), file);

  const search = ["grep", "-alwzE", "--no-color", "--no-full-name", "-e", STARTS_SCRIPTS, commit, "--", ":/"];
  const starters = nulSeparated((await askGit(repository.root, search)) ?? "").map((row) =>
    row.slice(commit.length + 1),
  );
  const ids = [...starters, ...[...tracked.keys()].filter((path) => CONFIGURATION.test(path))]
    .filter((path) => path !== file.path && !RUNS_NOTHING.test(path) && !LOCK_FILE.test(path))
    .flatMap((path) => tracked.get(path) ?? []);
  const hooksPath = await askGit(repository.top, ["rev-parse", "--git-path", "hooks"], { hooks: true });
  const folder = resolve(repository.top, hooksPath ?? join(repository.commonDir, "hooks"));
  const hooks = (ifExists(() => readdirSync(folder)) ?? []).filter((name) => !name.endsWith(".sample"));
  const callers = [...(await readBlobs(repository, ids)).values(), ...hooks.map(filesOnDisk(folder).read)];
  return usedBy([...commands, ...callers].join("\n"), file);
}

/** `callers` is all the text outside the file that may run something. */
export function usedBy(callers: string, { path, before }: { path: string; before: string }): IsInUse {
  const scripts = scriptsIn(before);
  const ofTools = (scripts.size > 0 ? (settingsIn(path, before.trim()) ?? []) : []).filter(
    ({ keys: [key = ""] }) => !/^(?:scripts|description|keywords|files|directories)$|ependencies$/.test(key),
  );
  let text = [callers, ...ofTools.map(({ value }) => value.replace(/\\[nt]/g, " "))].join("\n");
  const isNamed = (name: string): boolean =>
    new RegExp(
      String.raw`(?<![\w-])${name.replace(/\W/g, (mark) => `[${/[\\\]^]/.test(mark) ? "\\" : ""}${mark}]`)}(?![\w-]|:\w)`,
    ).test(text);
  const isRun = (name: string): boolean =>
    [name, name.replace(/^(?:pre|post)/, "")].some((one) => LIFECYCLE.split(" ").includes(one) || isNamed(one));
  for (let left = [...scripts.keys()], found = left.filter(isRun); found.length > 0; found = left.filter(isRun)) {
    text += found.map((name) => `\n${name} ${scripts.get(name)}`).join("");
    left = left.filter((name) => !found.includes(name));
  }
  return (keys) => {
    const [table = "", name = ""] = keys;
    if (text.includes(`npm_package_${keys.join("_")}`)) return true;
    if (path.endsWith("tox.ini")) return isNamed("tox");
    if (table === "scripts") return isRun(name) || ANY_SCRIPT.test(text);
    if (table === "dependencies") return CHECKING_TOOL.test(name) || isNamed(name.replace(/^@.*\//, ""));
    if (table === "require") return CHECKING_TOOL.test(name) || isNamed(name) || isNamed("go tool");
    // Poetry's table describes the package.
    return table === "tool" && name !== "poetry" && isNamed(name);
  };
}
