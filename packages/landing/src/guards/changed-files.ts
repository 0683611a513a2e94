import type { Protection } from "@mission-ledger/core/schema/mission";
import { fromMissionFolder } from "@mission-ledger/git/own-files";
import { entriesCovering, type Pinning } from "@mission-ledger/git/pins";
import type { Repository } from "@mission-ledger/git/repository";
import { changesBetween } from "@mission-ledger/git/trees";
import { hasOpenKeys, protectedKeysChanged } from "./changed-keys.ts";
import { readBlobs } from "./diff.ts";
import { type Commands, keysInUse } from "./keys-in-use.ts";

/**
 * How `protect` bears on a change to a file: it forbids it, lets the judge agree to it (`allowEdits`, or
 * `allowKeys` if no other key changed), allows it (`allowNew`), or doesn't cover the file.
 */
export type Protected = "fixed" | "editable" | "open-keys" | "allowed" | undefined;

/** A rename is a deletion and an addition. */
export interface ChangedFile {
  /** From the mission's folder. */
  path: string;
  status: "added" | "changed" | "deleted";
  protection: Protected;
  /** The protected keys that changed, in a file that has open ones. */
  keys?: string[] | undefined;
}

export async function changedFiles(
  repository: Repository,
  commands: Commands,
  from: string,
  to: string,
): Promise<ChangedFile[]> {
  const pinning = commands.baseline;
  const [protectionOf, covering] = [protections(repository.root, pinning), entriesCovering(repository.root, pinning)];
  const files: ChangedFile[] = [];
  for (const { oldMode, mode, oldId, id, ...change } of await changesBetween(repository, from, to)) {
    const path = fromMissionFolder(repository.prefix, change.path);
    const status = change.status === "A" ? "added" : change.status === "D" ? "deleted" : "changed";
    const file: ChangedFile = { path, status, protection: protectionOf(path, status === "added") };
    if (file.protection === "fixed" && oldMode === mode && mode.startsWith("100") && hasOpenKeys(covering(path))) {
      const texts = await readBlobs(repository, [oldId, id]);
      const [before = "", after = ""] = [texts.get(oldId), texts.get(id)];
      const isInUse = await keysInUse(repository, commands, from, { path, before });
      file.keys = protectedKeysChanged(covering(path), { path, before, after }, isInUse);
      if (file.keys?.length === 0) file.protection = "open-keys";
    }
    files.push(file);
  }
  return files;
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
