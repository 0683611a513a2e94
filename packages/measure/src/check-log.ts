import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { cut } from "@mission-ledger/core/words";
import type { CheckOutput } from "@mission-ledger/engine/brief/page";
import { ifExists } from "@mission-ledger/system/files";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { countsByFile } from "./counts-by-file.ts";

/** Folders in `local/`. The brief reads the first, so a measurement that is not recorded goes to the second. */
export const CHECK_LOGS = "checks";
export const DRY_RUN_LOGS = "dry-run";

/** More than a brief shows. */
const AT_EACH_END = 8 * 1024;
/** A line of a stack trace from JavaScript or the JVM. TAP leaves out the `at`. */
const FRAME = /^\s+(?:at \S.{0,400}:\d+\)?|\S.{0,400} \(\S+:\d+:\d+\)|node:\S+:\d+)\s*$/;

/** Ids that a file system would confuse or refuse are told apart by a checksum. */
export function logPath(folder: string, criterion: string): string {
  const safe = criterion.toLowerCase().replace(/[^a-z0-9_-]/g, "_");
  return join(folder, `${safe === criterion ? safe : `${safe}.${crc32(criterion)}`}.log`);
}

/** Every failure's trace runs through the same lines of the test runner. Its first line says where it failed, and stays. */
function withoutRepeatedFrames(text: string): string {
  const seen = new Set<string>();
  let isInTrace = false;
  const isNews = (line: string): boolean => {
    const wasInTrace = isInTrace;
    isInTrace = FRAME.test(line);
    if (!isInTrace) return true;
    const isRepeat = wasInTrace && seen.has(line.trim());
    seen.add(line.trim());
    return !isRepeat;
  };
  return text.split("\n").filter(isNews).join("\n");
}

/** The start and the end of what a command printed, in whole lines. A short output is all in `end`. */
export function outputIn(
  path: string,
  { reworded = (text) => text, count }: { reworded?: (text: string) => string; count?: string | undefined } = {},
): CheckOutput | undefined {
  // Masked before it is cut, since half a secret would no longer be found. A log is half a megabyte or so.
  const text = ifExists(() => withoutRepeatedFrames(maskSecrets(reworded(readFileSync(path, "utf8")))));
  if (text === undefined) return undefined;
  const rest = { path, ...(count !== undefined && { counts: countsByFile(text, count) }) };
  if (text.length <= 2 * AT_EACH_END) return { start: "", end: text, ...rest };
  const [start, end] = [cut(text, AT_EACH_END), text.trimEnd().slice(-AT_EACH_END)];
  // A single line that fills its end is kept in part.
  return {
    start: start.slice(0, start.lastIndexOf("\n") + 1) || start,
    end: end.slice(end.indexOf("\n") + 1),
    ...rest,
  };
}
