import { gitSync, nulSeparated } from "@mission-ledger/system/git";
import { isMissionRecord } from "./left-out.ts";
import { listFromDisk, SUBMODULE } from "./listing.ts";

/** The rows of the index that `git status` doesn't answer for: submodules, and `assume-unchanged` or `skip-worktree` files. */
function unusualRows(top: string): string[] {
  return nulSeparated(gitSync(top, ["ls-files", "-z", "-v", "--stage"])).filter(
    (row) => !row.startsWith("H") || row.startsWith(SUBMODULE, 2),
  );
}

export function statusSeesEverything(top: string): boolean {
  return unusualRows(top).length === 0;
}

/** The files that differ from the index although git has been told to overlook them. */
export function overlookedChanges(top: string): string[] {
  const rows = unusualRows(top).filter((row) => !row.startsWith(SUBMODULE, 2));
  const hashes = new Map(rows.map((row) => [row.slice(row.indexOf("\t") + 1), row.split(" ")[2]]));
  return [...listFromDisk(top, hashes.keys())]
    .filter(([path, entry]) => !isMissionRecord(path) && hashes.get(path) !== entry.split(" ")[1])
    .map(([path]) => path);
}
