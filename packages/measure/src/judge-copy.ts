import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import type { Source } from "@mission-ledger/git/checkouts/source";
import { accessFrom, committedFiles, type GitAccess } from "@mission-ledger/git/committed-files";
import { HOSTS_FILES } from "@mission-ledger/git/host-files";
import { LEDGER_PATH, MISSION_FILE, RECORDS } from "@mission-ledger/git/own-files";
import type { Change } from "@mission-ledger/git/patches";
import { askGit, git } from "@mission-ledger/system/git";
import { TOOL_FILES } from "@mission-ledger/system/tool-files";
import { remove } from "@mission-ledger/system/untrusted";
import type { MeasureContext, Site } from "./site.ts";
import { startsOf } from "./starts.ts";

/** Some hosts load a `.env` too. */
const DOT_ENV = ".env";
const LOADED = [...HOSTS_FILES, DOT_ENV];
const PACKAGES = ["node_modules", "site-packages"];
/** A statement may be about one of those. It is then shown under a name that no host loads. */
export const QUOTED = ".quoted";
const NEVER_SHOWN = [RECORDS, ".git"];

/** The files that are judged, as git holds them. */
export interface Snapshot extends GitAccess {
  tree: string;
  code: string;
  /** The tree or commit at which the mission began, if git still has it. */
  began: string | undefined;
}

export async function takeSnapshot(
  { directory }: Site,
  { ledger, memory, commit, repository }: MeasureContext,
): Promise<Snapshot> {
  const { top, prefix } = repository ?? accessFrom(directory);
  const access = { top, prefix };
  const cwd = access.top;
  const { mission, firstBaseline } = await startsOf(ledger);
  if (commit !== undefined) {
    const began =
      mission && (await askGit(cwd, ["rev-parse", "--quiet", "--verify", "--end-of-options", `${mission}^{tree}`]));
    const code = (await committedFiles(access, commit)) ?? commit;
    return { ...access, tree: commit, code, began: began && ((await withMerged(access, mission, commit)) ?? began) };
  }
  // No commit holds the work, so it is recorded in a repository of our own.
  const own = memory.place("judged.git");
  const env = { GIT_DIR: own, GIT_WORK_TREE: cwd };
  if (!existsSync(join(own, "info", "exclude"))) {
    await git(cwd, ["init", "--quiet", "--bare", "--template=", own]);
    mkdirSync(join(own, "info"), { recursive: true });
    // Outside git, nothing else may say that these are no part of the project.
    writeFileSync(join(own, "info", "exclude"), [...TOOL_FILES, RECORDS].join("\n"));
  }
  rmSync(join(own, "index.lock"), { force: true });
  // It fails over a nested repository that has no commit, and adds the rest.
  await askGit(cwd, ["add", "--all", "--ignore-errors"], { env });
  const tree = await git(cwd, ["write-tree"], { env });
  // The folder may have held an earlier mission.
  const ref = `refs/began/${hash("sha256", firstBaseline ?? "")}`;
  const began = await askGit(cwd, ["rev-parse", "--quiet", "--verify", ref], { env });
  if (began === undefined) await git(cwd, ["update-ref", ref, tree], { env });
  return { ...access, env, tree, code: (await committedFiles({ ...access, env }, tree)) ?? tree, began };
}

/** The mission's first commit with the work of others that was merged in since, which is no part of its change. */
async function withMerged({ top, prefix }: GitAccess, first: string, commit: string): Promise<string | undefined> {
  const merges = await askGit(top, ["rev-list", "--first-parent", "--merges", "--parents", `${first}..${commit}`]);
  for (const other of merges?.split("\n").flatMap((line) => line.split(" ").slice(2)) ?? []) {
    const ledger = `:(top,literal)${prefix}${LEDGER_PATH}`;
    // A branch that wrote in the ledger is the mission's own, as another clone's is.
    if (await askGit(top, ["rev-list", "-1", "--full-history", `${first}..${other}`, "--", ledger])) continue;
    // Where the two conflict, or git is older than 2.38, the other branch is the nearest thing.
    return (await askGit(top, ["merge-tree", "--write-tree", first, other])) ?? other;
  }
  return undefined;
}

/** What a judge can do in its copy. */
export type CopyKind = "set-up" | "setup-failed" | "files-only";

/** Where a judge works. It has no history, no ledger, and nothing that a host would obey. */
export interface JudgesCopy extends Pick<Site, "directory" | "env" | "sandbox"> {
  kind: CopyKind;
}

/**
 * In the sandbox, a private checkout that is set up. It is used again, since `setup` is slow, and whatever the last
 * judge left in it is put back first. Undefined if the sandbox is off, since a judge may then run nothing.
 */
export async function checkOutForJudge(
  source: Source,
  { tree }: Snapshot,
  { mission, statement, logs }: { mission: ApprovedMission; statement: string; logs: string },
): Promise<JudgesCopy | undefined> {
  if (!(await source.sandbox.current())) return undefined;
  const checkout = new PrivateCheckout(source, "judge", { isForAgent: true });
  const failure = await checkout.ready(tree, mission, join(logs, "setup.log"));
  const { top, directory, env, sandboxWithoutHistory: sandbox } = checkout;
  // Afterwards, since `setup` runs the worker's code. A link leads nowhere in the sandbox, and toolchains need theirs.
  hideFromHosts(top, [...namedIn(statement), DOT_ENV], { dropsLinks: false });
  return { directory, env, sandbox, kind: failure ? "setup-failed" : "set-up" };
}

/** Writes the files alone into a new folder in `scratch`. */
export async function copyForJudge(
  { top: cwd, env, tree, prefix }: Snapshot,
  statement: string,
  scratch: string,
): Promise<JudgesCopy> {
  const top = join(scratch, "files");
  const options = { env: { ...env, GIT_INDEX_FILE: `${top}.index` } };
  mkdirSync(top);
  await git(cwd, ["-c", "core.sparseCheckout=false", "read-tree", tree], options);
  await git(cwd, ["checkout-index", "--all", `--prefix=${top}/`], options);
  rmSync(options.env.GIT_INDEX_FILE);
  // Through a link, a judge's edit would reach the person's files.
  hideFromHosts(top, namedIn(statement), { dropsLinks: true });
  mkdirSync(resolve(top, prefix), { recursive: true });
  return { directory: resolve(top, prefix), env: { GIT_CEILING_DIRECTORIES: scratch }, kind: "files-only" };
}

/** Removes what a host would load, and renames those of them that are to be `shown`. */
function hideFromHosts(top: string, shown: string[], { dropsLinks }: { dropsLinks: boolean }): void {
  const lower = (names: string[]): Set<string> => new Set(names.map((name) => name.toLowerCase()));
  const [hidden, renamed] = [lower([...NEVER_SHOWN, ...LOADED]), lower(shown)];
  const leadsOut = (link: string): boolean => !(existsSync(link) && realpathSync(link).startsWith(top + sep));
  const clean = (parent: string): void => {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const [path, name] = [join(parent, entry.name), entry.name.toLowerCase()];
      // A folder of that name is a Python environment.
      const isHidden = hidden.has(name) && !(name === DOT_ENV && entry.isDirectory());
      if ((dropsLinks && entry.isSymbolicLink() && leadsOut(path)) || (isHidden && !renamed.has(name))) remove(path);
      else {
        // No host looks among installed packages, and a change there would have `setup` run again.
        if (entry.isDirectory() && (dropsLinks || !PACKAGES.includes(name))) clean(path);
        if (isHidden) {
          remove(path + QUOTED);
          renameSync(path, path + QUOTED);
        }
      }
    }
  };
  clean(top);
}

/** The hosts' files that a statement speaks of. */
export function namedIn(statement: string): string[] {
  const words = new Set(statement.split(/[^\w.-]+/).map((word) => word.replace(/\.+$/, "")));
  return LOADED.filter((name) => words.has(name));
}

/** What has changed since the mission began, with the same files left out. Undefined if its start is unknown. */
export async function changeSince({ top: cwd, env, tree, began }: Snapshot): Promise<Change | undefined> {
  if (began === undefined) return undefined;
  const leftOut = [...NEVER_SHOWN, ...LOADED, MISSION_FILE].flatMap((name) =>
    [name, `${name}/**`].map((pattern) => `:(top,exclude,icase,glob)**/${pattern}`),
  );
  const diff = (form: string): Promise<string> =>
    git(
      cwd,
      [
        "-c",
        "core.quotePath=false",
        "-c",
        "core.bigFileThreshold=1m",
        "diff-tree",
        "-r",
        "-M",
        form,
        began,
        `${tree}^{tree}`,
        "--",
        ":/",
        ...leftOut,
      ],
      { env },
    );
  return { files: await diff("--name-status"), patch: await diff("--patch") };
}
