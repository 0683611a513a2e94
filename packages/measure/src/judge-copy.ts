import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { GitAccess } from "@mission-ledger/git/committed-files";
import { accessFrom, committedFiles } from "@mission-ledger/git/committed-files";
import { HOSTS_FILES } from "@mission-ledger/git/host-files";
import { MISSION_FILE, RECORDS } from "@mission-ledger/git/own-files";
import { askGit, git } from "@mission-ledger/system/git";
import { TOOL_FILES } from "@mission-ledger/system/tool-files";
import type { MeasureContext, Site } from "./site.ts";
import { startsOf } from "./starts.ts";

/** Some hosts load a `.env` too. */
const LOADED = [...HOSTS_FILES, ".env"];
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
    return { ...access, tree: commit, code: (await committedFiles(access, commit)) ?? commit, began };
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

/** Writes the files into an empty folder, without history, the ledger or anything that a host would obey. */
export async function copyForJudge(
  { top: cwd, env, tree, prefix }: Snapshot,
  statement: string,
  to: string,
): Promise<string> {
  const options = { env: { ...env, GIT_INDEX_FILE: `${to}.index` } };
  mkdirSync(to);
  await git(cwd, ["-c", "core.sparseCheckout=false", "read-tree", tree], options);
  await git(cwd, ["checkout-index", "--all", `--prefix=${to}/`], options);
  rmSync(options.env.GIT_INDEX_FILE);
  const top = realpathSync(to);
  const hidden = new Set([...NEVER_SHOWN, ...LOADED].map((name) => name.toLowerCase()));
  const named = namedIn(statement).map((name) => name.toLowerCase());
  const clean = (parent: string): void => {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const [path, name] = [join(parent, entry.name), entry.name.toLowerCase()];
      // Through a link, a judge's edit would reach the person's files.
      const leadsOut = entry.isSymbolicLink() && !(existsSync(path) && realpathSync(path).startsWith(top + sep));
      if (leadsOut || (hidden.has(name) && !named.includes(name))) rmSync(path, { recursive: true });
      else {
        if (entry.isDirectory()) clean(path);
        if (hidden.has(name)) {
          rmSync(path + QUOTED, { recursive: true, force: true });
          renameSync(path, path + QUOTED);
        }
      }
    }
  };
  clean(top);
  mkdirSync(resolve(top, prefix), { recursive: true });
  return resolve(top, prefix);
}

/** The hosts' files that a statement speaks of. */
export function namedIn(statement: string): string[] {
  const words = new Set(statement.split(/[^\w.-]+/).map((word) => word.replace(/\.+$/, "")));
  return LOADED.filter((name) => words.has(name));
}

/** What has changed since the mission began, with the same files left out. Undefined if its start is unknown. */
export async function changeSince({
  top: cwd,
  env,
  tree,
  began,
}: Snapshot): Promise<Record<"files" | "patch", string> | undefined> {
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
