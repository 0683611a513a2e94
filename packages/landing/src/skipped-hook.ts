import { existsSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { shellWord } from "@mission-ledger/core/plain";
import type { Measurement } from "@mission-ledger/engine/workspace";
import { withThrowaway } from "@mission-ledger/git/checkouts/cache";
import type { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { LEDGER_PATH } from "@mission-ledger/git/own-files";
import { startsOf } from "@mission-ledger/measure/starts";
import { placeIn } from "@mission-ledger/system/untrusted";
import { failureLines } from "./failure-lines.ts";
import type { Run } from "./run.ts";

// A `pre-commit` hook that refuses the untouched tip still sees each sprint's commit first. Only if it refuses that too
// does the commit go without it. Before DONE it is shown all that has changed since the first such commit, as one.

const OTHER_HOOKS = ["prepare-commit-msg", "commit-msg", "post-commit"];
const STAND_INS = ".git/hooks-but-pre-commit";

/** Options for git that leave out `pre-commit` alone. `--no-verify` would leave out the check of the message too. */
export function withoutPreCommit({ top, source }: PrivateCheckout): string[] {
  for (const name of OTHER_HOOKS) {
    // Hooks find their own files from the path that they were started by.
    const hook = shellWord(posix.join(source.settings.hooks.to, name));
    const script = `#!/bin/sh\ntest ! -x ${hook} || exec ${hook} "$@"\n`;
    writeFileSync(placeIn(top, `${STAND_INS}/${name}`), script, { mode: 0o755 });
  }
  return ["-c", `core.hooksPath=${STAND_INS}`, "-c", "hook.pre-commit.enabled=false"];
}

/** A confirming measurement, with the answer of the hook if one is owed. Undefined if it was interrupted. */
export async function withHookAnswer(
  { source, context }: Run,
  { skippedHookSince, approval }: ApprovedState,
  measurement: Measurement,
): Promise<Measurement | undefined> {
  const { commit: tip, results } = measurement;
  if (skippedHookSince === undefined || tip === undefined || results.some(({ passed }) => passed === false))
    return measurement;
  const { repository } = source;
  // A rebase gives the commits other ids.
  const isOnBranch =
    (await repository.commitAt(skippedHookSince)) && (await repository.isAncestor(skippedHookSince, tip));
  const start = isOnBranch ? `${skippedHookSince}^` : (await startsOf(context.ledger)).mission;
  const base = start && (await repository.commitAt(start));
  if (!base) return { ...measurement, hookRefusal: "The commit that the mission began at is gone. Fetch it." };

  const answer = await withThrowaway(source, async (checkout): Promise<Partial<Measurement>> => {
    if (await checkout.ready(tip, approval.mission, join(repository.cache, "setup.log"))) return {};
    await source.history.add(base, source.settings.promisor);
    await checkout.lend(base);
    // The ledger's commits never go through hooks.
    const records = posix.join(repository.prefix, posix.dirname(LEDGER_PATH));
    await checkout.tryGit(["restore", `--source=${base}`, "--staged", "--worktree", "--", records], { hooks: false });
    checkout.installHooks();
    const draft = placeIn(checkout.top, ".git/COMMIT_EDITMSG");
    const commit = ["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=Try the whole change"];
    const { out, error } = await checkout.tryGit(commit);
    // Git writes the draft once `pre-commit` has passed.
    return existsSync(draft)
      ? { hookAccepts: true }
      : { hookRefusal: failureLines(`${out}\n${error}`) || "It gave no reason." };
  });
  return context.signal.aborted ? undefined : { ...measurement, ...answer };
}
