import type { Protection } from "@mission-ledger/core/schema/mission";
import { fromMissionFolder } from "@mission-ledger/git/own-files";
import { entriesCovering, type Pinning } from "@mission-ledger/git/pins";
import type { Repository } from "@mission-ledger/git/repository";
import { changesBetween } from "@mission-ledger/git/trees";

/**
 * How `protect` bears on a change to a file: it forbids it, lets the judge agree to it (`allowEdits`), allows it
 * (`allowNew`), or doesn't cover the file.
 */
export type Protected = "fixed" | "editable" | "allowed" | undefined;

/** A rename is a deletion and an addition. */
export interface ChangedFile {
  /** From the mission's folder. */
  path: string;
  status: "added" | "changed" | "deleted";
  protection: Protected;
}

export async function changedFiles(
  repository: Repository,
  pinning: Pinning,
  from: string,
  to: string,
): Promise<ChangedFile[]> {
  const protectionOf = protections(repository.root, pinning);
  return (await changesBetween(repository, from, to)).map(({ path: fromTop, status: letter }): ChangedFile => {
    const path = fromMissionFolder(repository.prefix, fromTop);
    const status = letter === "A" ? "added" : letter === "D" ? "deleted" : "changed";
    return { path, status, protection: protectionOf(path, status === "added") };
  });
}

/** Where entries overlap, the strictest decides. */
export function protections(root: string, pinning: Pinning): (path: string, isNew: boolean) => Protected {
  const covering = entriesCovering(root, pinning);
  const allowsEdits = ({ allowEdits }: Protection): boolean => allowEdits === true;
  return (path, isNew) => {
    const entries = covering(path);
    if (Object.hasOwn(pinning.pins, path))
      return entries.length > 0 && entries.every(allowsEdits) ? "editable" : "fixed";
    if (entries.length === 0) return undefined;
    if (!entries.every(({ allowNew }) => allowNew)) return "fixed";
    return !isNew && entries.some(allowsEdits) ? "editable" : "allowed";
  };
}
