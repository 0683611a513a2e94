import { hash } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { stampOf } from "@mission-ledger/ledger/file/cursor";
import { ifExists } from "@mission-ledger/ledger/file/disk";
import { globSync } from "tinyglobby";
import { fingerprint } from "../fingerprint.ts";
import { isLog } from "../git/left-out.ts";

/** Returns a function that says whether any file has changed since this call. */
export function watchFiles(root: string): () => boolean {
  const look = (): string => fingerprint(root, null)?.tree ?? stampsOutsideGit(root);
  const before = look();
  return () => look() !== before;
}

function stampsOutsideGit(root: string): string {
  const paths = globSync("**", {
    cwd: root,
    dot: true,
    followSymbolicLinks: false,
    ignore: ["**/.mission/**", "**/node_modules/**"],
  });
  const rows = paths
    .filter((path) => !isLog(path))
    .map((path) => `${path} ${stampOf(ifExists(() => lstatSync(join(root, path), { bigint: true })))}`);
  return hash("sha256", rows.sort().join("\0"));
}
