import type { ApprovedState } from "@mission-ledger/core/approval";
import { ENVIRONMENT_TRIES, type Found, failuresIn, isNothing } from "@mission-ledger/core/environment";
import { RefusalError } from "@mission-ledger/core/problem";
import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { Failures } from "@mission-ledger/core/schema/events";
import type { Finished, Retried, Workspace } from "./workspace.ts";

/** Tries the suspects on the last commit where they worked, until they work or have failed enough. The gate decides. */
export async function retried(
  workspace: Workspace,
  state: ApprovedState,
  suspects: Failures,
): Promise<CommandOf<"tryEnvironment">> {
  const tries: Failures[] = [];
  let last: Retried | undefined;
  while (tries.length < ENVIRONMENT_TRIES && !tries.some(isNothing)) {
    last = await workspace.retry?.(state, suspects);
    tries.push(failuresIn(state, last ?? {}));
  }
  return { type: "tryEnvironment", tries, commit: last?.commit, output: last?.output };
}

/** What was measured of a sprint's work, or of the tip in its place. */
export function foundIn({ results, findings, report }: Finished): Found {
  const setupFailed = findings?.some(({ kind }) => kind === "setup-failed") || report?.setupFailed;
  return { results: results ?? report?.results, setupFailed };
}

export function isSetupRefusal(error: unknown, { approval }: ApprovedState): boolean {
  const isRefused = error instanceof RefusalError && error.problems[0]?.code === "setup-failed";
  // With no `setup`, that code says that the mission needs one.
  return isRefused && approval.mission.setup !== undefined;
}
