import { join, relative } from "node:path";
import { editProblem } from "@mission-ledger/core/approval";
import { oneLine, shellWord } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { shortened } from "@mission-ledger/core/words";
import { readBranchHome } from "@mission-ledger/git/branch-home";
import { ARCHIVE } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import { archive, baseBranch, requireSettled, withoutMissionFiles } from "@mission-ledger/project/finish/finish";
import { nameOf, slug } from "@mission-ledger/project/home/find";
import { whileIdle } from "@mission-ledger/runner/night/run";
import { checkoutOf } from "@mission-ledger/system/git";
import { markdown } from "@mission-ledger/views/report/markdown";
import { titleOf } from "@mission-ledger/views/values";
import type { Call } from "../call.ts";
import { homeOf } from "../home.ts";
import { requirePerson } from "../person.ts";
import { readHistory } from "../read-history.ts";
import { readReport } from "../read-report.ts";
import { readSource } from "../read-source.ts";
import { watchSignals } from "../signals.ts";
import type { Answer } from "../spec.ts";

const LONGEST_TITLE = 120;

export async function finish(call: Call): Promise<Answer> {
  requirePerson(call);
  const home = homeOf(call);
  const { root } = home;
  const state = await home.approvedState();
  const repository = (await checkoutOf(root)) === undefined ? undefined : new Repository(root);
  if (!repository && call.flag("code-only"))
    throw new RefusalError(problem("no-git", "--code-only needs a git repository."));
  const { name, branch } = await nameOf(root);
  const title = shortened(oneLine(titleOf(state.approval.mission.mission)), LONGEST_TITLE);
  const base = repository && (await baseBranch(repository));
  const codeBranch = call.flag("code-only") ? `${slug(branch ?? "") === name ? branch : name}-code` : undefined;

  const body = await whileIdle(home, watchSignals(), async () => {
    const source = await readSource(call);
    const { step } = await source.next();
    // An archive can't be approved, so with this edit in it no audit would ever pass.
    const edit = editProblem(state, await home.missionFile());
    if (edit && call.flag("unmet")) throw new RefusalError(edit);
    if (step.action !== "DONE" && !call.flag("unmet")) {
      const why = step.action === "BLOCKED" ? step.reason : "There is work or measuring left.";
      const message = `The mission is not met. ${why} To finish it as it stands, give --unmet.`;
      throw new RefusalError(problem("unmet", message, step.action === "BLOCKED" ? "mission status" : "mission run"));
    }
    if (repository) await requireSettled(home);
    if (codeBranch && (await repository?.commitAt(`refs/heads/${codeBranch}`)))
      throw new RefusalError(problem("branch-exists", `There is already a branch named ${codeBranch}.`));
    // As an archive has it, with no run to speak of.
    const { content } = markdown(await readReport(call, source, await readHistory(source), name));
    const code = repository && codeBranch && (await withoutMissionFiles(repository, base));
    await archive(home, name, repository !== undefined);
    if (code) await repository.git(["update-ref", `refs/heads/${codeBranch}`, code, ""]);
    return content;
  });
  const keep = (file: string, text: string): string => {
    home.local.replace(join("archive", name, file), text);
    return join(home.local.path, "archive", name, file);
  };
  const [titleFile, bodyFile] = [keep("title.txt", `${title}\n`), keep("pull-request.md", body)];

  const pushed = codeBranch ?? branch ?? "HEAD";
  // A pull request can't come from the branch that it goes into.
  const head = pushed === base || pushed === "HEAD" ? slug(title, 40) || name : pushed;
  const push = [
    "git",
    "push",
    ...(head === pushed ? ["-u", "origin", head] : ["origin", `${pushed}:refs/heads/${head}`]),
  ];
  const open = [
    "gh",
    "pr",
    "create",
    ...(base ? ["--base", base] : []),
    "--head",
    head,
    "--title",
    title,
    "--body-file",
    relative(call.cwd, bodyFile),
  ];
  const commands = repository ? [push, open].map((words) => words.map(shellWord).join(" ")) : [];
  const folder = join(root, ARCHIVE, name);
  const worktree = repository && readBranchHome(repository.gitDir) && (relative(call.cwd, repository.top) || ".");
  const lines = [
    `Finished ${name}. Its mission file and ledger are in ${oneLine(relative(call.cwd, folder))}.`,
    ...(codeBranch ? [`The branch ${codeBranch} has the work alone.`] : []),
    `Title: ${title}`,
    `Body: ${oneLine(relative(call.cwd, bodyFile))}`,
    ...(repository ? ["", "Nothing was pushed. To open the pull request:", ...commands.map((one) => `  ${one}`)] : []),
    ...(worktree ? ["Once it is merged:", `  git worktree remove ${shellWord(worktree)}`] : []),
  ];
  const json = {
    name,
    archive: folder,
    branch: branch ?? null,
    codeBranch: codeBranch ?? null,
    title,
    body,
    titleFile,
    bodyFile,
    commands,
  };
  return { json, text: lines.join("\n") };
}
