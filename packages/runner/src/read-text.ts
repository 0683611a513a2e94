import { readFileSync, statSync } from "node:fs";
import { ifExists } from "@mission-ledger/ledger/file/disk";

/** A file that a person or an agent wrote, without its BOM; or why it can't be taken. Undefined if there is none. */
export function readText(path: string, maxBytes: number): { text: string } | { error: string } | undefined {
  const stats = ifExists(() => statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) return { error: "is not a file" };
  if (stats.size > maxBytes) return { error: `is larger than the limit of ${maxBytes / 1024 / 1024} MiB` };
  const bytes = readFileSync(path);
  try {
    return { text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    return { error: "is not UTF-8 text. Save it as UTF-8" };
  }
}
