import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { takesProposals } from "@mission-ledger/core/ruling";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { listed } from "@mission-ledger/core/words";
import type { AgentRun } from "@mission-ledger/engine/agent";
import { proposalOfRun } from "@mission-ledger/engine/agent-result";
import { copiesOfCarried } from "@mission-ledger/git/checkouts/carry";
import type { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { leaksIn } from "@mission-ledger/git/checkouts/leaks";
import { removeHostFiles } from "@mission-ledger/git/checkouts/origin";
import { toText } from "@mission-ledger/git/path-bytes";
import { errorCode } from "@mission-ledger/system/files";
import { gitError, pathsIn, restoreFrom } from "@mission-ledger/system/git";
import { lastWords } from "@mission-ledger/system/output";
import { maskFields, maskSecrets } from "@mission-ledger/system/secrets";
import { type Committed, commitStaged, stage, withMarkers } from "./candidate.ts";
import { noteMessage, plainMessage } from "./commit-message.ts";
import { failureLines } from "./failure-lines.ts";
import { MAX_FILE_MB, tooLargeIn } from "./guards/too-large.ts";
import type { Entry, Loan, Work } from "./journal.ts";
import { isOpen, type Run } from "./run.ts";

// What becomes of an agent's files. They are staged, and a new file that is too large is taken out. Work that holds a
// secret or a carried file never leaves the checkout. Work that can't land as it is, because it was interrupted, has
// conflict markers or was refused by a hook, is set aside under a ref for the next try. The rest becomes a candidate
// for the merge queue.

const TOO_LARGE = {
  detail: `A new file may have ${MAX_FILE_MB} MB. The rest of the work is kept. Have git ignore the file, or put it in LFS`,
};

/** Makes one commit of what an agent left in its checkout, and sends it to the person's repository. */
export async function collectWork(
  run: Run,
  checkout: PrivateCheckout,
  entry: Entry,
  lent: Loan,
  agent: AgentRun,
): Promise<Work> {
  try {
    return await makeCandidate(run, checkout, entry, lent, agent);
  } catch (error) {
    // An agent can leave files that git won't take, and the next run would only fail on them again.
    if (errorCode(error) !== "EGIT" || run.context.signal.aborted) throw error;
    note(run, entry, { kind: "commit-refused", detail: lastWords((error as Error).message) });
    return { hasChangedFiles: true };
  }
}

async function makeCandidate(
  run: Run,
  checkout: PrivateCheckout,
  entry: Entry,
  lent: Loan,
  agent: AgentRun,
): Promise<Work> {
  const { base, plain } = lent;
  const state = await run.state();
  const { mission } = state.approval;
  const dropped = removeHostFiles(checkout.top);
  const reclaimed = await checkout.reclaim(base, mission);
  if (!reclaimed) return { hasChangedFiles: false };
  const logs = await run.logsOf(entry.sprint);
  entry.proposal = takesProposals(state) ? (proposalOfRun(agent) ?? entry.proposal) : undefined;
  const proposed = entry.proposal === undefined ? (entry.takesBack?.files ?? []) : ("all" as const);
  const guard = {
    base,
    baseline: state.baseline,
    setup: mission.setup,
    proposed,
    saveIn: join(logs, "agent-versions"),
  };
  const saved = relative(run.home.root, guard.saveIn);
  const noteFiles = (kind: Finding["kind"], paths: string[], more?: Partial<Finding>): void => {
    if (paths.length > 0) note(run, entry, { kind, files: run.fromHome(paths), ...more });
  };

  const staged = await stage(checkout, guard, { takesNewFiles: true, ...reclaimed });
  noteFiles("tampered", staged.tampered, { saved });
  noteFiles("left-out", [...staged.leftOut, ...dropped]);
  const hasChangedFiles = staged.tree !== lent.tree || staged.tampered.length > 0;
  if (staged.tree === lent.baseTree) return { hasChangedFiles, isEmpty: true };
  const large = await tooLargeIn(checkout.outgoing, base, staged.tree);
  noteFiles("too-large", large.map(toText), TOO_LARGE);
  if (large.length > 0) staged.tree = await unstage(checkout, base, large);
  if (staged.tree === lent.baseTree) return { hasChangedFiles };
  const privateParts = await privateIn(checkout, base, staged.tree);
  noteFiles("carried", privateParts.files, privateParts.more);
  if (privateParts.files.length > 0) return { hasChangedFiles };

  const ref = `candidates/${entry.sprint}`;
  const about = { gap: entry.gap ?? "the mission", sprint: entry.sprint, note: agent.note };
  const messages = [
    noteMessage(mission.commitMessage ?? "{summary}", about) ?? [],
    plainMessage(plain.template, about),
    plain.text,
  ].flat();
  const setAside = async (tree: string): Promise<Work> => {
    const commit = await park(checkout, tree, base, ref, messages[0] ?? "");
    return { hasChangedFiles, candidate: { commit, base, mayLand: false } };
  };
  const neverWorked = !hasChangedFiles && (agent.crashed || agent.outcome === "aborted" || agent.retryAt !== undefined);
  if (neverWorked) return { hasChangedFiles };
  if (agent.interrupted || large.length > 0 || !isOpen(state, entry)) return setAside(staged.tree);
  const unresolved = withMarkers(checkout.top, lent.conflicts);
  noteFiles("conflict", unresolved, { detail: "Conflict markers are still there" });
  if (unresolved.length > 0) return setAside(staged.tree);

  const commit = async (tree: string, skipsHook: boolean): Promise<Committed> => {
    const committed = await commitStaged(checkout, guard, tree, [...new Set(messages)], { skipsHook });
    noteFiles("tampered", committed.tampered, { saved });
    return committed;
  };
  const told = (refusal: string): Partial<Finding> => {
    const log = join(logs, "commit.log");
    mkdirSync(logs, { recursive: true });
    writeFileSync(log, maskSecrets(refusal));
    return { detail: failureLines(refusal), saved: relative(run.home.root, log) };
  };
  let made = await commit(staged.tree, false);
  if ("refusal" in made && !made.isMessageRefused && plain.maySkipHook && !run.context.signal.aborted) {
    const { refusal, tree } = made;
    made = await commit(tree, true);
    if ("commit" in made) note(run, entry, { kind: "hook-skipped", ...told(refusal) });
  }
  if (made.tree === lent.baseTree) return { hasChangedFiles, isEmpty: true };
  if (made.tree !== staged.tree) {
    const { files, more } = await privateIn(checkout, base, made.tree);
    noteFiles("carried", files, { detail: `A commit hook put it there. ${more.detail ?? ""}`.trim() });
    const added = await tooLargeIn(checkout.outgoing, base, made.tree);
    noteFiles("too-large", added.map(toText), { detail: `A commit hook put it there. ${TOO_LARGE.detail}` });
    // The agent's own work holds none, so the next try may start from it.
    if (files.length + added.length > 0) return setAside(staged.tree);
  }
  if ("refusal" in made) {
    const said = told(made.refusal);
    if (!run.context.signal.aborted) noteFiles("commit-refused", staged.changed, said);
    return setAside(made.tree);
  }
  await checkout.outgoing.sendHome(ref, made.commit);
  return { hasChangedFiles, candidate: { commit: made.commit, base, mayLand: true } };
}

/** Gives the index's tree, with some paths as `base` has them. */
async function unstage(checkout: PrivateCheckout, base: string, paths: string[]): Promise<string> {
  await checkout.git(restoreFrom(base, "--staged"), pathsIn(paths));
  return checkout.git(["write-tree"]);
}

/** The files of a tree that may not reach the person's repository, under any ref. */
async function privateIn(
  checkout: PrivateCheckout,
  base: string,
  tree: string,
): Promise<{ files: string[]; more: Partial<Finding> }> {
  const changed = await checkout.outgoing.receive(tree, base);
  const leaks = await leaksIn(checkout.outgoing, base, tree);
  const copies = await copiesOfCarried(checkout.top, base, changed, checkout.carried);
  const origins = listed([...new Set(leaks.map(({ origin }) => origin))]);
  return {
    files: [...new Set([...copies, ...leaks.map(({ path }) => path)])],
    more:
      leaks.length > 0
        ? { detail: `It had the value of ${origins}. Read that at run time, and never write it down` }
        : {},
  };
}

/** A commit that will never land needs no hook and no signature. */
export async function park(
  checkout: PrivateCheckout,
  tree: string,
  parent: string,
  ref: string,
  message: string,
): Promise<string> {
  const { ok, out, error } = await checkout.outgoing.commit(tree, parent, message, { signed: false });
  if (!ok) throw gitError(["commit-tree"], error);
  await checkout.outgoing.sendHome(ref, out.trim());
  return out.trim();
}

/** Journalled at once, since putting a file back also removes the evidence. */
function note(run: Run, entry: Entry, finding: Finding): void {
  if (entry.findings?.some(({ kind }) => kind === finding.kind)) return;
  entry.findings = [...(entry.findings ?? []), maskFields(finding)];
  run.journal.write(entry);
}
