import { join, relative } from "node:path";
import { type ApprovedState, editProblem } from "@mission-ledger/core/approval";
import { oneLine } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { shortened } from "@mission-ledger/core/words";
import { renderReport } from "@mission-ledger/engine/read-report";
import { type Watching, watchOf } from "@mission-ledger/engine/watching";
import { readBranchHome } from "@mission-ledger/git/branch-home";
import { ARCHIVE } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import { archive, requireSettled } from "@mission-ledger/project/finish/archive";
import { withoutMissionFiles } from "@mission-ledger/project/finish/code-only";
import { baseBranch, pullRequestCommands } from "@mission-ledger/project/finish/pull-request";
import { nameOf, slug } from "@mission-ledger/project/home/find";
import type { Home } from "@mission-ledger/project/home/home";
import { checkedLines, transfer } from "@mission-ledger/store/transfer";
import { checkoutOf } from "@mission-ledger/system/git";
import { titleOf } from "@mission-ledger/views/values";
import { whileIdle } from "../night/run.ts";
import { folderSource } from "../read/source.ts";
import { nextStep } from "../step/next-step.ts";
import { holdKeptWork, type KeptWork } from "./kept-work.ts";

const LONGEST_TITLE = 120;

/** The options of `mission finish`. */
export interface FinishOptions extends Omit<Watching, "onStep"> {
  /** Finishes it even though it is not met. */
  unmet?: boolean | undefined;
  /** Also makes a branch with the work alone, and no mission file or ledger. */
  codeOnly?: boolean | undefined;
  /** False leaves the output of commands out of the body. */
  output?: boolean | undefined;
}

/** A finished mission and its pull request, as `mission finish --json` gives them. */
export interface FinishedMission {
  name: string;
  /** The folder that now holds its file and ledger. */
  archive: string;
  branch: string | null;
  codeBranch: string | null;
  /** The worktree that `--branch` made, to remove once the work is merged. */
  worktree: string | null;
  /** Work on unmet gaps that never landed. These refs outlive the mission. */
  keptWork: KeptWork[];
  title: string;
  body: string;
  titleFile: string;
  bodyFile: string;
  /** For a shell in the folder that was opened: they push the branch, and open the pull request. */
  commands: string[];
}

export async function finish(home: Home, cwd: string, options: FinishOptions = {}): Promise<FinishedMission> {
  const { root, local } = home.requirePerson();
  const state = await home.approvedState();
  const repository = (await checkoutOf(root)) === undefined ? undefined : new Repository(root);
  if (!repository && options.codeOnly) throw new RefusalError(problem("no-git", "--code-only needs a git repository."));
  const { name, branch = null } = await nameOf(root);
  const base = repository && (await baseBranch(repository));
  const codeBranch = options.codeOnly ? `${slug(branch ?? "") === name ? branch : name}-code` : null;

  let keptWork: KeptWork[] = [];
  const body = await whileIdle(home, watchOf(options), async () => {
    await home.catchUp();
    await requireOver(home, state, options);
    await requireSettled(home);
    if (codeBranch && (await repository?.commitAt(`refs/heads/${codeBranch}`)))
      throw new RefusalError(problem("branch-exists", `There is already a branch named ${codeBranch}.`));
    const { content } = await renderReport(folderSource(home), { format: "md", output: options.output, archive: name });
    const code = repository && codeBranch && (await withoutMissionFiles(repository, base, name));
    // The pull request holds the ledger, wherever it was kept.
    if (!home.hasOwnLedger)
      await transfer((await checkedLines(home.store, "the store")).lines, home.file, "the folder");
    if (repository) keptWork = await holdKeptWork(repository, await home.approvedState(), name);
    await archive(home, name);
    if (code) await repository.git(["update-ref", `refs/heads/${codeBranch}`, code, ""]);
    const failure = await (await home.openRemote())?.catchUp({ pushes: true });
    if (failure) options.onUpdate?.({ type: "warning", text: failure.message });
    return content;
  });

  const keep = (file: string, text: string): string => {
    local.replace(join("archive", name, file), text);
    return join(local.path, "archive", name, file);
  };
  const title = shortened(oneLine(titleOf(state.approval.mission.mission)), LONGEST_TITLE);
  const [titleFile, bodyFile] = [keep("title.txt", `${title}\n`), keep("pull-request.md", body)];
  const pushed = codeBranch ?? branch ?? "HEAD";
  // A pull request can't come from the branch that it goes into.
  const head = pushed === base || pushed === "HEAD" ? slug(title, 40) || name : pushed;
  const request = {
    branch: pushed,
    head,
    base,
    title,
    bodyFile: relative(cwd, bodyFile),
    remote: home.remote ?? "origin",
  };
  return {
    ...{ name, archive: join(root, ARCHIVE, name), branch, codeBranch, keptWork },
    worktree: repository && readBranchHome(repository.gitDir) ? repository.top : null,
    ...{ title, body, titleFile, bodyFile },
    commands: repository ? await pullRequestCommands(repository, request) : [],
  };
}

async function requireOver(home: Home, state: ApprovedState, { unmet }: FinishOptions): Promise<void> {
  const { step } = await nextStep(home, { peek: true });
  // An archive can't be approved, so with this edit in it no audit would ever pass.
  const edit = editProblem(state, await home.missionFile());
  if (edit && unmet) throw new RefusalError(edit);
  if (step.action === "DONE" || unmet) return;
  const why = step.action === "BLOCKED" ? step.reason : "There is work or measuring left.";
  const message = `The mission is not met. ${why} To finish it as it stands, give --unmet.`;
  throw new RefusalError(problem("unmet", message, step.action === "BLOCKED" ? "mission status" : "mission run"));
}
