import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { ifExists } from "@mission-ledger/system/files";
import { gitTop, tryGit } from "@mission-ledger/system/git";
import type { Origin } from "@mission-ledger/system/origin";
import { endOfLog } from "@mission-ledger/system/output";
import { isInside } from "@mission-ledger/system/paths";
import { signal as send } from "@mission-ledger/system/strays";
import { remove } from "@mission-ledger/system/untrusted";
import { MISSION_FILE } from "../own-files.ts";
import { branchName, cacheFolder, deleteRefs, Repository } from "../repository.ts";
import { PrivateCheckout } from "./checkout.ts";
import { readSettings } from "./git-folder.ts";
import { History } from "./history.ts";
import { lackingFor } from "./lacking.ts";
import { MissionSandbox, type Sandboxed } from "./mission-sandbox.ts";
import { addHostFiles, findHostFiles } from "./origin.ts";
import { programsIn } from "./programs.ts";
import type { Source } from "./source.ts";

// How private checkouts come and go.

const OWNER = "mission.json";
const EVIDENCE_BYTES = 64 * 1024;
const THROWAWAY = /^fresh-(\d+)-/;

/** Says whose a folder in the cache is. */
type Owner = Pick<Repository, "root" | "commonDir" | "refs"> & { branch: string };

/** Readies the mission's folder in the cache, and clears away what nobody will use again. */
export async function openSource(
  repository: Repository,
  { mission, ...how }: Pick<Source, "branch" | "signal" | "mark" | "warn"> & { mission(): Promise<Sandboxed> },
): Promise<Source> {
  const { cache, root, commonDir, refs } = repository;
  // It holds what is carried, which is often secret.
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  writeFileSync(join(cache, OWNER), JSON.stringify({ root, branch: how.branch, commonDir, refs } satisfies Owner));
  for (const name of readdirSync(cache)) {
    if (!THROWAWAY.test(name) || isInUse(name)) continue;
    remove(join(cache, name));
    await repository.release(`checkouts/${name}`);
  }
  for (const name of readdirSync(cacheFolder())) if (join(cacheFolder(), name) !== cache) await removeIfGone(name);
  const settings = await readSettings(repository, how.branch);
  const history = new History(repository, realpathSync(cache), how.branch);
  return {
    ...how,
    repository,
    settings,
    history,
    sandbox: new MissionSandbox(repository, settings, mission, how.warn),
  };
}

/** Finds the top of a checkout that measures, in the output of a command that ran there with no sandbox. */
export function measuringTops({ cache, main }: Repository): RegExp {
  const exact = (text: string): string => text.replace(/[^\w]/g, "\\$&");
  return new RegExp(`${exact(realpathSync(cache))}/(measure|fresh-[\\w-]+)/files/${exact(basename(main))}`, "g");
}

function isInUse(name: string): boolean {
  const pid = THROWAWAY.exec(name)?.[1];
  return pid !== undefined && send(Number(pid), 0);
}

async function removeIfGone(name: string): Promise<void> {
  const folder = join(cacheFolder(), name);
  const owner = ifExists(() => readFileSync(join(folder, OWNER), "utf8"));
  // A planner's mission has yet to be written.
  if (!owner || ifExists(() => readdirSync(folder))?.some(isInUse)) return;
  const { root, branch, commonDir, refs } = JSON.parse(owner) as Owner;
  const top = gitTop(root);
  if (top !== undefined) {
    // The person may only be on another branch.
    const path = `${branch}:${join(root, MISSION_FILE).slice(top.length + 1)}`;
    if (existsSync(join(root, MISSION_FILE)) || (await tryGit(top, ["cat-file", "-e", path])).ok) return;
    if (new Repository(root).runBranch !== undefined) return;
  }
  // The repository outlives a worktree that was a mission's home. If it is gone too, so are the refs.
  await deleteRefs(commonDir, `${refs}/`);
  remove(folder);
}

/** Removes a mission's checkouts, its refs and what its runs kept in git's folder. No run may be under way. */
export async function removeCheckouts(root: string): Promise<void> {
  const repository = new Repository(root);
  remove(repository.cache);
  await repository.release();
  for (const name of ["kept", "open", "owed", "logs"]) remove(join(repository.runFolder.path, name));
}

/** A checkout that nothing has used, with a path and a home of its own, since some tools keep what they install there. */
export async function withThrowaway<Value>(
  source: Source,
  use: (checkout: PrivateCheckout) => Promise<Value>,
  isForAgent = false,
): Promise<Value> {
  const checkout = new PrivateCheckout(source, `fresh-${process.pid}-${randomUUID().slice(0, 8)}`, { isForAgent });
  try {
    return await use(checkout);
  } finally {
    await checkout.delete();
  }
}

/** Lends the mission's folder as a commit has it, with no `setup` and nothing carried. */
export async function withFilesAt<Value>(
  repository: Repository,
  commit: string,
  use: (directory: string) => Promise<Value>,
): Promise<Value> {
  const how = {
    branch: await repository.missionBranch(),
    signal: new AbortController().signal,
    warn: (): void => undefined,
    // Nothing runs but the person's own filters, as it does when they switch branches.
    mission: async (): Promise<Sandboxed> => ({ sandbox: false }),
  };
  return withThrowaway(await openSource(repository, how), async (checkout) => {
    await checkout.checkOut(commit);
    return use(checkout.directory);
  });
}

/** What a lent checkout holds, and who hears of it. */
export interface Wanted {
  mission: Sandboxed & Pick<ApprovedMission, "carry">;
  isForAgent?: boolean;
  commit?: string | undefined;
  signal: AbortSignal;
  tell(update: { type: "warning"; text: string }): unknown;
}

/** Where a lent checkout is. */
export type Lent = Pick<PrivateCheckout, "top" | "directory" | "env" | "sandbox" | "outgoing"> & {
  addHostFiles(): Promise<Origin>;
};

/**
 * Lends a new checkout of a commit, by default the tip, with `setup` run and `carry` copied. It needs no lease, and is
 * removed afterwards. Throws a `RefusalError` if `setup` fails.
 */
export async function lendCheckout<Value>(
  root: string,
  { commit, signal, tell, isForAgent, mission }: Wanted,
  use: (checkout: Lent) => Promise<Value>,
): Promise<Value> {
  const repository = new Repository(root);
  const branch = await repository.missionBranch();
  const warn = (text: string): void => void tell({ type: "warning", text });
  const source = await openSource(repository, { branch, signal, warn, mission: async () => mission });
  const id = await requireCommit(repository, commit ?? branch);
  return withThrowaway(
    source,
    async (checkout) => {
      const failure = await checkout.ready(id, { ...mission, criteria: [] }, join(repository.cache, "setup.log"));
      if (failure) throw new RefusalError(setupProblem(failure, setupLacks(checkout, mission.setup, failure)));
      const { top, directory, env, sandbox, outgoing } = checkout;
      return use({
        top,
        directory,
        env,
        sandbox,
        outgoing,
        addHostFiles: async () => addHostFiles(checkout, await findHostFiles(checkout.source.repository)),
      });
    },
    isForAgent,
  );
}

export async function requireCommit(repository: Repository, name: string): Promise<string> {
  const commit = await repository.commitAt(name);
  if (commit !== undefined) return commit;
  if (name.startsWith("refs/heads/") && name !== (await repository.currentBranch())) {
    const message = `The branch ${branchName(name)} was renamed or deleted. The next run goes on, on the one that is checked out.`;
    throw new RefusalError(problem("checkout-busy", message, "mission run"));
  }
  const message = `Only commits are measured, and ${name.replace("refs/heads/", "the branch ")} has none.`;
  throw new RefusalError(problem("dirty-tree", message, "git status"));
}

/** For the person only. It names their folders and variables, which neither the ledger nor an agent is to hear of. */
export function setupLacks(
  { source: { repository }, top, sandbox }: PrivateCheckout,
  setup = "",
  { saved = "" }: Finding,
): string[] {
  const scripts = programsIn(setup, repository.top).filter((path) => isInside(repository.top, path));
  const texts = [saved, ...scripts].map((path) => endOfLog(path, EVIDENCE_BYTES));
  return lackingFor({ repository, top, sandbox }, [setup, ...texts].join("\n"));
}

export function setupProblem({ detail, saved }: Finding, lacks: string[] = []): Problem {
  const advice = ["It runs in a new checkout, which has only what is committed and what `carry` lists.", ...lacks].join(
    " ",
  );
  return problem("setup-failed", `\`setup\` failed: ${detail}\n${advice} Its output is in ${saved}.`);
}
