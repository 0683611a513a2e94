import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { missionRoot } from "@mission-ledger/git/own-files";
import type { Zone } from "@mission-ledger/session/clock";
import type { SessionEvent } from "@mission-ledger/session/events";
import { initialSession, type SessionState } from "@mission-ledger/session/state";
import { LedgerFile } from "@mission-ledger/store/file/ledger-file";
import { Ledger, type LedgerKind } from "@mission-ledger/store/ledger";
import { folderWith, ifExists } from "@mission-ledger/system/files";
import { gitTop } from "@mission-ledger/system/git";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { watchSecrets } from "@mission-ledger/system/secret-projects";
import { refuseLinks } from "./confine.ts";

export const SESSIONS_FOLDER = ".mission/local/sessions";
export const LEDGER_ENDING = ".jsonl";

const LONGEST_KEY = 160;
const HASH_LENGTH = 64;
const UNSAFE_IN_A_NAME = /[^a-z0-9_-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)$)./g;

/** The mission's root, else git's top level, else the folder itself. Hosts keep worktrees inside the main checkout, whose mission is not theirs. */
export function projectRoot(cwd: string): string {
  const [mission, top] = [missionRoot(cwd), gitTop(cwd)];
  const isAbove = mission !== undefined && top !== undefined && mission.length < top.length;
  return isAbove && isLinkedWorktree(top) ? top : (mission ?? top ?? cwd);
}

function isLinkedWorktree(top: string): boolean {
  return /^gitdir: .*[/\\]worktrees[/\\][^/\\]+$/m.test(new LocalFolder(top).read(".git") ?? "");
}

export function hasMission(root: string): boolean {
  return missionRoot(root) === root;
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

export type SessionLedger = Ledger<SessionState, SessionEvent>;

/** One session's files. Making it reads and writes nothing. */
export interface Session {
  id: string;
  root: string;
  /** Each of its files in `folder` is named this, a dot and an ending. */
  key: string;
  folder: LocalFolder;
  ledger: SessionLedger;
  now: () => string;
  /** The host whose hook this process is. */
  host?: string | undefined;
}

const SESSION: LedgerKind<SessionState, SessionEvent> = {
  name: "session",
  initial: initialSession,
  format: async () => (await import("./record.ts")).sessionFormat,
};

export function sessionsFolder(root: string): LocalFolder {
  watchSecrets(root);
  return new LocalFolder(join(root, SESSIONS_FOLDER));
}

export function ledgerOf(folder: LocalFolder, key: string): SessionLedger {
  return new Ledger(new LedgerFile(join(folder.path, key + LEDGER_ENDING), { local: folder }), SESSION, 0);
}

export function openSession(root: string, id: string, now: () => string): Session {
  const [folder, key] = [sessionsFolder(root), fileKey(id)];
  return { id, root, key, folder, ledger: ledgerOf(folder, key), now };
}

/** `mission repair` mends a mission's ledger, so a session's damage needs advice of its own. Throws a `RefusalError`. */
export async function readable(session: Session): Promise<Session> {
  refuseLinks(session.root);
  const read = await session.ledger.read();
  if (!("code" in read)) return session;
  const path = join(session.folder.path, session.key + LEDGER_ENDING);
  const advice = read.code === "upgrade" ? "" : ` To start this session afresh, delete ${path}`;
  throw new RefusalError(problem(read.code, read.message + advice));
}

/** This machine's time zone, which `TZ` overrides. */
export const localZone: Zone = (instant) => Math.round(-new Date(instant).getTimezoneOffset() * 60_000);

// A session that a host has open has a file with the host's process id. It goes once the session is archived, so the
// next start finds the few that ended unseen without reading every ledger.

export const OPEN_ENDING = ".open";
export const HOST_IS_GONE = 0;

export function markOpen({ folder, key }: Session, pid = process.ppid): void {
  if (hostPid(folder, key) !== pid) folder.replace(key + OPEN_ENDING, String(pid));
}

export function hostPid(folder: LocalFolder, key: string): number | undefined {
  const text = folder.read(key + OPEN_ENDING);
  return text === undefined ? undefined : Number(text);
}

export function keysWith(folder: LocalFolder, ending: string): string[] {
  const names = ifExists(() => readdirSync(folder.path)) ?? [];
  return names.flatMap((name) => (name.endsWith(ending) ? name.slice(0, -ending.length) : [])).sort();
}
