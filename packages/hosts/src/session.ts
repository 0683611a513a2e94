import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { SessionEvent } from "@mission-ledger/session/events";
import { initialSession, type SessionState } from "@mission-ledger/session/state";
import { LedgerFile } from "@mission-ledger/store/file/ledger-file";
import { Ledger, type LedgerKind } from "@mission-ledger/store/ledger";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { fileKey, LEDGER_ENDING, SESSIONS_FOLDER } from "./place.ts";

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
}

const SESSION: LedgerKind<SessionState, SessionEvent> = {
  name: "session",
  initial: initialSession,
  engine: async () => (await import("./session-engine.ts")).sessionEngine(),
};

export function sessionsFolder(root: string): LocalFolder {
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
  const read = await session.ledger.read();
  if (!("code" in read)) return session;
  const path = join(session.folder.path, session.key + LEDGER_ENDING);
  const advice = read.code === "upgrade" ? "" : ` To start this session afresh, delete ${path}`;
  throw new RefusalError(problem(read.code, read.message + advice));
}
