// Workers that share a ledger need not share commits. A folder whose branch lacks the ledger's last landed commit would
// pay for that work again, and its reports would contradict the others'. But the person may rebase, squash or reset as
// they like, so a branch that lacks the commit is diverged only if nothing shows that it was ever there.

import type { ApprovedState } from "@mission-ledger/core/approval";
import { freshReport } from "@mission-ledger/core/fresh";
import { type Problem, problem } from "@mission-ledger/core/problem";
import type { Landed } from "@mission-ledger/core/state";
import { committedFiles } from "@mission-ledger/git/committed-files";
import { LEDGER_PATH } from "@mission-ledger/git/own-files";
import type { Remote } from "@mission-ledger/git/remote";
import { branchName, Repository } from "@mission-ledger/git/repository";
import { askGit } from "@mission-ledger/system/git";
import { isCommitId } from "@mission-ledger/views/report/evidence";

export async function divergedProblem(
  root: string,
  state: ApprovedState,
  landed: Landed,
  remote: Remote | undefined,
): Promise<Problem | undefined> {
  const repository = new Repository(root);
  const branch = await repository.missionBranch();
  const { commit } = landed;
  if (!isCommitId(commit) || (await repository.isAncestor(commit, branch))) return undefined;
  const behind = await remote?.catchUp({ pushes: false });
  if (behind) return behind;
  if ((await remote?.hasSeen(commit)) || (await wasThere(repository, branch, state, landed))) return undefined;
  const message = `The ledger's work is in commit ${commit.slice(0, 7)}, which ${branchName(branch)} in ${repository.top} has never had. Pull it from the clone that made it, and give every worker the same \`remote\`. To go on without it, run \`mission baseline new\`.`;
  return problem("diverged", message, "git pull");
}

async function wasThere(
  repository: Repository,
  branch: string,
  state: ApprovedState,
  { commit, sprint }: Landed,
): Promise<boolean> {
  const ask = (args: string[], input?: string): Promise<string | undefined> => askGit(repository.top, args, { input });
  const onceHeldIt = async (): Promise<boolean> => {
    const tips = (await ask(["rev-list", "--walk-reflogs", branch, "--"]))?.replace(/^(?=.)/gm, "^") ?? "";
    return (await ask(["rev-list", "--max-count=1", "--stdin", commit, "--"], `${tips}\n`)) === "";
  };
  // A ledger that came with the branch, or with a merge that is under way, tells of that branch's own past.
  const isInLedger = async (place: string): Promise<boolean> => {
    const ledger = `:(literal)${repository.prefix}${LEDGER_PATH}`;
    return (
      (await ask(["grep", "--quiet", "--text", "--fixed-strings", "-e", commit, place, "--", ledger])) !== undefined
    );
  };
  const cameWithItsLedger = async (): Promise<boolean> => (await isInLedger(branch)) || isInLedger("--cached");
  const holdsACopy = async (): Promise<boolean> =>
    sprint !== undefined &&
    Boolean(
      await ask(["rev-list", "--max-count=1", "--fixed-strings", `--grep=Mission-Sprint: ${sprint}`, branch, "--"]),
    );
  const hasTheMeasuredFiles = async (): Promise<boolean> => {
    const tree = freshReport(state)?.tree;
    return tree !== undefined && tree === (await committedFiles(repository, branch, state.approval.mission));
  };
  return (await onceHeldIt()) || (await cameWithItsLedger()) || (await holdsACopy()) || hasTheMeasuredFiles();
}
