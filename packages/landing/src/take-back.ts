import { plain } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { proposalsThatAre } from "@mission-ledger/core/proposals";
import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { Proposal } from "@mission-ledger/core/state";
import { shortId } from "@mission-ledger/core/words";
import type { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { changesBetween, treeOf } from "@mission-ledger/git/trees";
import { withFilesFrom } from "@mission-ledger/git/with-files-from";
import { lastWords } from "@mission-ledger/system/output";
import { BranchMover } from "./branch-mover.ts";
import { wrapped } from "./commit-message.ts";
import { requireRoom } from "./full-disk.ts";
import { pinsMovedBy } from "./moved-pins.ts";
import type { Run } from "./run.ts";

// Takes back rejected proposals. The proposal's files are put as they were before its commit, and that change is
// replayed on the tip, so later work in them stays. It lands unmeasured, since the person asked for it. After a kill
// the replay changes nothing, and only the ledger is brought up to date.

type Reverted = Omit<CommandOf<"revertProposal">, "type" | "sprint">;

/** Throws a `RefusalError` if the branch can't be moved. */
export async function takeBackRejected(run: Run, checkout: PrivateCheckout): Promise<void> {
  // The newest first, since it may be built on an older one.
  for (const proposal of proposalsThatAre(await run.state(), "rejected").reverse()) {
    const reverted = await takeBack(run, checkout, proposal);
    if (!reverted) return;
    await run.context
      .execute({ type: "revertProposal", sprint: proposal.sprint, ...reverted })
      .catch((error: unknown) => {
        // Another worker got there first.
        if (!(error instanceof RefusalError) || error.problems[0]?.code !== "nothing-to-review") throw error;
      });
  }
}

/** A commit that undoes a proposal, on the one that made it, and its files. There is none if git has lost that one. */
export async function undoingOf(run: Run, { commit, files }: Proposal): Promise<{ commit?: string; files: string[] }> {
  const { repository } = run.source;
  const parent = commit && (await repository.commitAt(`${commit}^`));
  if (!commit || !parent) return { files: files ?? [] };
  const undoing = await withFilesFrom(repository, commit, parent, files);
  const changed = await changesBetween(repository, commit, undoing);
  return { commit: undoing, files: run.fromHome(changed.map(({ path }) => path)) };
}

/** Undefined if it was interrupted. */
async function takeBack(run: Run, checkout: PrivateCheckout, proposal: Proposal): Promise<Reverted | undefined> {
  const { repository } = run.source;
  const { sprint } = proposal;
  let undoing = await undoingOf(run, proposal);
  // If the guards named no file that the sprint changed, the cause is somewhere in the rest.
  if (undoing.commit && undoing.files.length === 0) undoing = await undoingOf(run, { ...proposal, files: undefined });
  if (!undoing.commit) return { conflicts: undoing.files };
  const mover = new BranchMover(run);
  let made: { base: string; commit: string } | undefined;
  while (!run.context.signal.aborted) {
    const tip = await run.tip();
    if (made?.base !== tip) {
      const { tree, conflicts } = await checkout.replay(undoing.commit, tip);
      if (conflicts.length > 0) return { conflicts: run.fromHome(conflicts) };
      if (tree === (await treeOf(repository, tip))) break;
      made = { base: tip, commit: await commitOf(run, checkout, proposal, tree, tip) };
    }
    const moved = await mover.move({ sprint, gap: null, goal: null }, { ...made, mayLand: true });
    if (moved === "moved") break;
    if (moved !== "again") throw new RefusalError(moved);
  }
  if (run.context.signal.aborted) return undefined;
  await repository.release(`candidates/${sprint}`);
  const tip = await run.tip();
  const commit = made && (await repository.isAncestor(made.commit, tip)) ? made.commit : undefined;
  return { commit, pins: await pinsMovedBy(checkout, (await run.state()).baseline, tip, undoing.files) };
}

async function commitOf(
  run: Run,
  checkout: PrivateCheckout,
  { sprint, rejection = "" }: Proposal,
  tree: string,
  tip: string,
): Promise<string> {
  const why = plain(rejection).trim().split("\n").flatMap(wrapped).join("\n");
  const message = [`mission: take back the proposal of sprint ${shortId(sprint)}`, why].filter(Boolean).join("\n\n");
  const { ok, out, error } = await checkout.outgoing.commit(tree, tip, `${message}\n`, { signed: true });
  if (!ok) requireRoom(run.source.repository, error);
  if (!ok)
    throw new RefusalError(
      problem("commit-refused", `Git refused the commit that takes back a proposal: ${lastWords(error)}`),
    );
  await checkout.outgoing.sendHome(`candidates/${sprint}`, out.trim());
  return out.trim();
}
