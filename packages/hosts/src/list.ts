import { readdirSync } from "node:fs";
import type { SessionState } from "@mission-ledger/session/state";
import { errorCode, ifExists } from "@mission-ledger/system/files";
import { LEDGER_ENDING } from "./place.ts";
import { ledgerOf, sessionsFolder } from "./session.ts";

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
