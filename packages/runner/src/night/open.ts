import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { noFiles } from "@mission-ledger/engine/functions";
import type { RunContext, Workspace } from "@mission-ledger/engine/workspace";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { requireRecentGit } from "@mission-ledger/git/version";
import type { Home } from "@mission-ledger/project/home/home";
import { checkoutOf, gitTop } from "@mission-ledger/system/git";
import { observe } from "../step/next-step.ts";
import { bringLedgerHome } from "./ledger.ts";
import { PrivateCheckouts } from "./workspace.ts";
/** The workspace of a mission's folder. Without a repository to commit to, it can only say what the next step is. */
export async function openWorkspace(home: Home, context: RunContext): Promise<Workspace> {
  await requireRecentGit(home.root);
  // The branch may bring the ledger. Once there is a mission, the run fetches under its lease.
  const before = await context.ledger.read();
  if ("value" in before && !before.value.approval) await home.catchUp();
  const read = await context.ledger.read();
  const mission = "value" in read ? read.value.approval?.mission : undefined;
  if (await home.usesCheckouts(mission)) return new PrivateCheckouts(home, context, await home.openRemote());
  if (mission) await bringLedgerHome(home);
  const refuse = async (): Promise<never> => {
    throw new RefusalError(await needsGit(home));
  };
  return {
    ...(await noFiles(refuse)(context)),
    missionFile: () => home.missionFile(),
    observe: (state, observed) => observe(home, state, observed, { peek: true }),
    prepare: refuse,
    begin: refuse,
  };
}

async function needsGit({ root }: Home): Promise<Problem> {
  const why = "Sprints run in private checkouts and land as commits";
  if (await checkoutOf(root)) {
    const message = `${why}, and ${MISSION_FILE} has \`commit: false\`. Take that line out, and approve it. To keep the commits off your branch, start the mission with \`mission init --branch NAME\` or \`mission plan --branch NAME\`.`;
    return problem("needs-git", message);
  }
  const where = gitTop(root) ? "git ignores this folder" : "this folder is in no git repository";
  const mend = 'git init && git add --all && git commit --message "Start"';
  return problem("needs-git", `${why}, and ${where}. List any secrets in .gitignore, then make one.`, mend);
}
