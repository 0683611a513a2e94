import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { posix } from "node:path";
import { git } from "@mission-ledger/system/git";
import { OWN_IDENTITY, type Repository } from "./repository.ts";
import { changesBetween } from "./trees.ts";

/**
 * A child of `commit` that has some files, named from the mission's folder, as `other` has them. Without `files`, all.
 * `texts` are written over others. It is on no branch, and touches neither the person's files nor their index.
 */
export async function withFilesFrom(
  repository: Repository,
  commit: string,
  other: string,
  files: string[] | undefined,
  texts: { path: string; text: string }[] = [],
): Promise<string> {
  const index = repository.runFolder.place(`index-${randomUUID()}`);
  const aside = (args: string[], input?: string, encoding?: BufferEncoding): Promise<string> =>
    git(repository.top, ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", ...args], {
      input,
      encoding,
      env: { ...OWN_IDENTITY, GIT_INDEX_FILE: index },
    });
  const wanted = files && new Set(files.map((path) => posix.join(repository.prefix, path)));
  const rows = (await changesBetween(repository, commit, other)).flatMap(({ mode, id, path, bytes }) =>
    (wanted?.has(path) ?? true) ? [`${mode} ${id}\t${bytes}\0`] : [],
  );
  for (const { path, text } of texts) {
    const bytes = Buffer.from(posix.join(repository.prefix, path)).toString("latin1");
    rows.push(`100644 ${await aside(["hash-object", "-w", "--stdin"], text)}\t${bytes}\0`);
  }
  try {
    await aside(["read-tree", commit]);
    await aside(["update-index", "-z", "--index-info"], rows.join(""), "latin1");
    return await aside([
      "commit-tree",
      "--no-gpg-sign",
      "-p",
      commit,
      "-m",
      "Put files back",
      await aside(["write-tree"]),
    ]);
  } finally {
    rmSync(index, { force: true });
  }
}
