import { readdirSync } from "node:fs";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { listed } from "@mission-ledger/core/words";
import type { SessionState } from "@mission-ledger/session/state";
import { errorCode, ifExists } from "@mission-ledger/system/files";
import {
  LEDGER_ENDING,
  ledgerOf,
  openSession,
  projectRoot,
  readable,
  type Session,
  sessionRoot,
  sessionsFolder,
} from "./session.ts";

export interface Listed {
  id: string;
  key: string;
  state: SessionState;
}

export interface Listing {
  /** Oldest first. */
  sessions: Listed[];
  /** Those that can't be read. They take no other with them. */
  damaged: { key: string; message: string }[];
}

export async function listSessions(root: string): Promise<Listing> {
  const folder = sessionsFolder(root);
  const listing: Listing = { sessions: [], damaged: [] };
  const files = ifExists(() => readdirSync(folder.path)) ?? [];
  for (const file of files.filter((name) => name.endsWith(LEDGER_ENDING)).sort()) {
    const key = file.slice(0, -LEDGER_ENDING.length);
    const read = await ledgerOf(folder, key)
      .read()
      .catch((error: Error) => {
        if (errorCode(error) === undefined) throw error;
        return { message: error.message };
      });
    if ("message" in read) listing.damaged.push({ key, message: read.message });
    else if (read.value.id !== null) listing.sessions.push({ id: read.value.id, key, state: read.value });
  }
  listing.sessions.sort((one, other) => Date.parse(one.state.openedAt ?? "") - Date.parse(other.state.openedAt ?? ""));
  return listing;
}

/** Our extensions set the first, since OMP has none of its own. */
const ID_VARIABLES = ["MISSION_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "PI_SESSION_ID"];

export interface SessionRequest {
  cwd: string;
  /** From `--session`. */
  id: string | undefined;
  now: () => string;
  /** Without an id, take the only unclosed session, if there is exactly one. */
  mayBeOnlyOne?: boolean;
}

/** Throws a `RefusalError` (`no-session`) that lists the sessions. It never guesses among several. */
export async function resolveSession({ cwd, id: given, now, mayBeOnlyOne }: SessionRequest): Promise<Session> {
  const id = given ?? idFromHost();
  if (id) return readable(openSession(sessionRoot(id, [cwd]), id, now));
  const root = projectRoot(cwd);
  const { sessions, damaged } = await listSessions(root);
  const open = sessions.filter(({ state }) => state.closed === null).map((session) => session.id);
  const [only] = open;
  if (mayBeOnlyOne && given === undefined && only !== undefined && open.length + damaged.length === 1)
    return openSession(root, only, now);
  const names = [...open, ...damaged.map(({ key }) => `${key} (damaged)`)];
  const known = names.length === 0 ? "There is no open session here." : `Open here: ${listed(names, 20)}.`;
  throw new RefusalError(
    problem("no-session", `Say which session, with --session ID. ${known}`, "mission session list"),
  );
}

/** A host that was started inside another inherits its variable, so with two different ids neither is trusted. */
function idFromHost(): string | undefined {
  const ids = new Set(ID_VARIABLES.flatMap((name) => process.env[name] || []));
  return ids.size === 1 ? [...ids][0] : undefined;
}
