import { rmSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "@mission-ledger/git/checkouts/git-folder";
import { ARCHIVE, ATTRIBUTES, LEDGER_PATH, MISSION_FILE } from "@mission-ledger/git/own-files";
import { type Repository, SIGNING_LIMIT_MS } from "@mission-ledger/git/repository";
import { type GitOptions, git } from "@mission-ledger/system/git";
import { REOPENED } from "./archive.ts";

/** The branch's commits since the mission began, made again without the mission's own files. Gives the last. */
export async function withoutMissionFiles(
  repository: Repository,
  base: string | undefined,
  name: string,
): Promise<string> {
  const { top, prefix, gitDir } = repository;
  const own = [MISSION_FILE, LEDGER_PATH, ATTRIBUTES, `${ARCHIVE}/${name}`].map((file) => prefix + file);
  const index = join(gitDir, `mission-index-${process.pid}`);
  const aside = (args: string[], options?: GitOptions): Promise<string> =>
    git(top, ["--literal-pathspecs", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", ...args], {
      ...options,
      env: { ...options?.env, GIT_INDEX_FILE: index },
    });
  const tip = await aside(["rev-parse", "HEAD"]);
  const added = await Promise.all(
    own
      .slice(0, 2)
      .map((path) =>
        aside([
          "log",
          "-1",
          "--first-parent",
          "--diff-filter=A",
          "--invert-grep",
          `--grep=^${REOPENED} `,
          "--format=%H",
          "--no-show-signature",
          "-s",
          "--",
          path,
        ]),
      ),
  );
  const [one = tip, other = one] = added.filter(Boolean);
  const first = (await repository.isAncestor(one, other)) ? one : other;
  // What others have already stays as it is, and so does a first commit, or the two would have no history in common.
  const isOnBase = (await repository.currentBranch()) === `refs/heads/${base}`;
  const shared = [(await repository.commitAt(`${first}^`)) ?? first, base && (isOnBase ? `${base}@{upstream}` : base)];
  const kept = (await Promise.all(shared.map((one) => one && repository.commitAt(one)))).filter(Boolean) as string[];
  const format = "--format=%x00%H%x00%P%x00%an%x00%ae%x00%aI%x00%B";
  const log = await aside(["log", "--reverse", "--topo-order", "--no-show-signature", format, tip, "--not", ...kept]);
  const fields = log.split("\0").slice(1);
  const start = fields[1]?.split(" ")[0] ?? tip;
  const { signs } = await readSettings(repository);
  const copies = new Map<string, string>();
  try {
    for (let at = 0; at < fields.length; at += 6) {
      const [commit = "", from = "", GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, message] = fields.slice(
        at,
        at + 6,
      );
      const parents = [
        ...new Set(
          from
            .split(" ")
            .filter(Boolean)
            .map((id) => copies.get(id) ?? id),
        ),
      ];
      await aside(["read-tree", commit]);
      await aside(["reset", "--quiet", start, "--", ...own]);
      const tree = await aside(["write-tree"]);
      const isEmpty = parents.length === 1 && tree === (await aside(["rev-parse", `${parents[0]}^{tree}`]));
      const how = [signs ? "--gpg-sign" : "--no-gpg-sign", ...parents.flatMap((id) => ["-p", id])];
      const options = {
        input: `${message?.trimEnd()}\n`,
        env: { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE },
        limitMs: SIGNING_LIMIT_MS,
      };
      copies.set(commit, (isEmpty && parents[0]) || (await aside(["commit-tree", ...how, tree], options)));
    }
  } finally {
    rmSync(index, { force: true });
  }
  return copies.get(tip) ?? tip;
}
