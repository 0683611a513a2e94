import { problem, RefusalError } from "@mission-ledger/core/problem";
import { askGit, gitTop } from "@mission-ledger/system/git";

const OLDEST_GIT = "2.30";

/** An older git would fail on an option that it lacks, in the middle of a sprint that has been paid for. */
export async function requireRecentGit(folder: string): Promise<void> {
  const version = gitTop(folder) && (await askGit(folder, ["--version"], { hooks: true }))?.match(/\d+\.\d+/)?.[0];
  if (!version || version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) return;
  const message = `This needs git ${OLDEST_GIT} or later, and the one on the PATH is ${version}. Upgrade git.`;
  throw new RefusalError(problem("git-too-old", message));
}
