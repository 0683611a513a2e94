import { join, relative } from "node:path";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { RefusalError } from "@mission-ledger/core/problem";
import { listed, shortId } from "@mission-ledger/core/words";
import { type AgentResult, closing } from "@mission-ledger/engine/agent-result";
import { askGitSync } from "@mission-ledger/system/git";
import { commitWork } from "../commits.ts";
import type { RunLease } from "../run-lease.ts";
import { sprintFile } from "./files.ts";
import { restoreFiles } from "./guard-files.ts";
import type { SprintRecord } from "./record.ts";

const MOST_COMMITS_RECORDED = 200;

// What follows an agent's run, whether this process saw it end or found it after a crash.

/** Returns a sentence for the note if the agent changed a protected file or the mission file. */
export async function putFilesBack(
  { home, safe }: RunLease,
  { sprint, kept }: SprintRecord,
): Promise<string | undefined> {
  const saveIn = sprintFile(sprint, "agent-versions");
  const touched = await restoreFiles(home, kept, safe, saveIn);
  if (touched.length === 0) return undefined;
  const saved = relative(home.root, join(home.local.path, saveIn));
  return `It changed protected files, which were put back: ${listed(touched)}. Its versions are in ${saved}.`;
}

/** Returns a sentence for the note if the commit was refused. */
export async function commitSprint(
  lease: RunLease,
  { sprint, gap, git }: SprintRecord,
  verb: "work" | "revert work",
): Promise<string | undefined> {
  if (!lease.checkout || !git?.commits) return undefined;
  lease.checkout.untrackSpared(git.head);
  return commitWork(lease, lease.checkout, sprint, `mission: ${verb} on ${gap} (sprint ${shortId(sprint)})`);
}

/** The runner's `remarks` come first in the note, so that cutting it to length never loses them. */
export async function closeSprint(
  lease: RunLease,
  { sprint, git }: Pick<SprintRecord, "sprint" | "git">,
  result: AgentResult,
  remarks: (string | undefined)[],
): Promise<LedgerEvent[]> {
  const { home, checkout } = lease;
  const note = [...remarks, result.note].filter(Boolean).join("\n");
  const range = git?.head ? `${git.head}..HEAD` : "HEAD";
  const listing =
    checkout &&
    git &&
    askGitSync(checkout.top, ["rev-list", "--reverse", `--max-count=${MOST_COMMITS_RECORDED}`, range, "--"]);
  const command = closing(await home.ledger.state(), sprint, { ...result, note }, home.now());
  try {
    return await home.execute({ ...command, commits: listing ? listing.split("\n") : undefined }, { agent: false });
  } catch (error) {
    if (!(error instanceof RefusalError) || error.problems[0]?.code !== "sprint-closed") throw error;
    lease.warn(`Someone else closed sprint ${shortId(sprint)} first, so its note and cost are not recorded.`);
    return [];
  }
}
