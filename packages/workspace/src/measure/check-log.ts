import { join, relative } from "node:path";
import { crc32 } from "node:zlib";
import type { CheckOutput } from "@mission-ledger/engine/brief";
import { endOfLog } from "@mission-ledger/system/output";
import { maskSecrets } from "@mission-ledger/system/secrets";
import type { Home } from "../home.ts";

/** Well over what a brief shows, so that a secret cut in two at the start is never in it. */
const END_BYTES = 32 * 1024;

/** The brief reads `checks`, so a measurement that is not recorded goes elsewhere. */
export function logFolder({ local }: Home, name: "checks" | "dry-run"): string {
  return local.place(name);
}

/** Ids that a file system would confuse or refuse are told apart by a checksum. */
export function logPath(folder: string, criterion: string): string {
  const safe = criterion.toLowerCase().replace(/[^a-z0-9_-]/g, "_");
  return join(folder, `${safe === criterion ? safe : `${safe}.${crc32(criterion)}`}.log`);
}

export function checkOutput(
  { root, local }: Home,
  criterion: string,
  logs: string = join(local.path, "checks"),
): CheckOutput | undefined {
  const path = logPath(logs, criterion);
  const end = endOfLog(path, END_BYTES);
  return end === undefined ? undefined : { end: maskSecrets(end), path: relative(root, path) };
}
