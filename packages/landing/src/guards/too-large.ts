import type { Outgoing } from "@mission-ledger/git/checkouts/outgoing";
import { changesBetween } from "@mission-ledger/git/trees";
import { git } from "@mission-ledger/system/git";

/** GitHub warns above this, and refuses a push at twice as much. A file in LFS is only a pointer. */
export const MAX_FILE_MB = 50;

/** The files of a tree that are over the limit, and were not in `base`, as git's bytes. A large file may be moved or changed. */
export async function tooLargeIn({ top, env }: Outgoing, base: string, tree: string): Promise<string[]> {
  const rows = await changesBetween({ top, env }, base, tree);
  const input = rows.map(({ oldId, id }) => `${oldId}\n${id}\n`).join("");
  const sizes = await git(top, ["cat-file", "--batch-check=%(objectname) %(objectsize)"], { env, input });
  const large = new Set(
    sizes.split("\n").flatMap((line) => {
      const [id, size] = line.split(" ");
      return Number(size) > MAX_FILE_MB * 1024 * 1024 ? [id] : [];
    }),
  );
  const were = new Set(rows.map(({ oldId }) => oldId));
  return rows.filter(({ oldId, id }) => large.has(id) && !large.has(oldId) && !were.has(id)).map(({ bytes }) => bytes);
}
