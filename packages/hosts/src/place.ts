import { dirname, join } from "node:path";
import { folderWith } from "@mission-ledger/system/files";
import { gitTop } from "@mission-ledger/system/git";
import { missionRoot } from "@mission-ledger/workspace/root";

export const SESSIONS_FOLDER = ".mission/local/sessions";
export const LEDGER_ENDING = ".jsonl";

const LONGEST_KEY = 160;
const HASH_LENGTH = 64;
const UNSAFE_IN_A_NAME = /[^a-z0-9_-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)$)./g;

/** The mission's root, else git's top level, else the folder itself. */
export function projectRoot(cwd: string): string {
  return missionRoot(cwd) ?? gitTop(cwd) ?? cwd;
}

/** Where a session already lives, at or above one of these folders. A new one goes in the first folder's project. */
export function sessionRoot(id: string, folders: [string, ...string[]]): string {
  const ledger = join(SESSIONS_FOLDER, fileKey(id) + LEDGER_ENDING);
  for (const folder of new Set(folders)) {
    const root = folderWith(folder, ledger);
    if (root !== undefined) return root;
  }
  return projectRoot(folders[0]);
}

/** The start of the names of a session's files. No two ids share one, even where file names ignore case. */
export function fileKey(id: string): string {
  const key = id.replace(UNSAFE_IN_A_NAME, (unit) => {
    const code = unit.charCodeAt(0);
    return code < 256 ? `%${code.toString(16).padStart(2, "0")}` : `%u${code.toString(16).padStart(4, "0")}`;
  });
  if (key.length <= LONGEST_KEY) return key;
  // Loaded only here, since hooks can't spare the time.
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256").update(key).digest("hex");
  return `${key.slice(0, LONGEST_KEY - HASH_LENGTH)}~${hash}`;
}

/** The extensions keep the goal file beside the host's transcript. */
export function goalFileBeside(
  key: string,
  { host, transcript }: { host: string | null; transcript: string | null },
): string | undefined {
  return transcript && (host === "pi" || host === "omp") ? join(dirname(transcript), `${key}.goal.md`) : undefined;
}
