import { resolveSession } from "@mission-ledger/hosts/resolve";
import type { Session } from "@mission-ledger/hosts/session";
import type { Call } from "./call.ts";

/** The session that `--session`, `--session-id` or the host's environment names. */
export function sessionOf(call: Call, { mayBeOnlyOne = false } = {}): Promise<Session> {
  const id = call.text("session") ?? call.text("session-id");
  return resolveSession({ cwd: call.cwd, id, now: call.now, mayBeOnlyOne });
}
