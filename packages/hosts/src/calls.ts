import { appendFileSync, closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "@mission-ledger/core/plain";
import { cut } from "@mission-ledger/core/words";
import { type DueRetro, dueRetro, type Schedule, schedulesOf, type ToolCall } from "@mission-ledger/session/schedule";
import type { SessionState } from "@mission-ledger/session/state";
import { ifExists } from "@mission-ledger/system/files";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { localZone, type Session } from "./session.ts";

// Tool calls are observations, not decisions, so they are kept beside the ledger. Adding one takes a single
// append with no lock, hash or flush, which is what lets a hook run unnoticed and in parallel with others.

const LONGEST_TOOL = 80;
const LONGEST_INTENT = 120;
/** More than the longest line. */
const CHUNK_BYTES = 16 * 1024;
const NEWLINE = 0x0a;

function callsPath({ folder, key }: Session): string {
  return join(folder.path, `${key}.calls`);
}

/** The session's ledger must exist, and with it the folder. */
export function noteCall(session: Session, tool: string, intent: string | undefined): void {
  const row = [Date.parse(session.now()), cut(oneLine(tool), LONGEST_TOOL)];
  if (intent) row.push(cut(oneLine(maskSecrets(intent)), LONGEST_INTENT));
  appendFileSync(callsPath(session), `${JSON.stringify(row)}\n`);
}

export function callsOffset(session: Session): number {
  return statSync(callsPath(session), { throwIfNoEntry: false })?.size ?? 0;
}

export function* readCalls(session: Session, from: number): Generator<ToolCall> {
  const fd = ifExists(() => openSync(callsPath(session), "r"));
  if (fd === undefined) return;
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    // A file that is shorter than that has been deleted and begun again.
    for (let offset = from > callsOffset(session) ? 0 : from; ; ) {
      const chunk = buffer.subarray(0, readSync(fd, buffer, 0, CHUNK_BYTES, offset));
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        const call = callOf(chunk.toString("utf8", start, end), offset + end + 1);
        if (call) yield call;
        start = end + 1;
      }
      if (chunk.length < CHUNK_BYTES) return;
      offset += start || CHUNK_BYTES;
    }
  } finally {
    closeSync(fd);
  }
}

export function callTimes(session: Session, since: string): number[] {
  return Array.from(readCalls(session, 0), ({ at }) => at).filter((at) => at >= Date.parse(since));
}

/** Undefined for a line that a crash tore. */
function callOf(line: string, end: number): ToolCall | undefined {
  try {
    const [at, tool, intent] = JSON.parse(line);
    return typeof at === "number" && typeof tool === "string" ? { at, tool, intent, end } : undefined;
  } catch {
    return undefined;
  }
}

export function retroDue(session: Session, state: SessionState, listed: Schedule[] | undefined): DueRetro | undefined {
  const now = Date.parse(session.now());
  const activeSince = Date.parse(state.goal?.activeSince ?? "");
  // The default schedules belong to the goal. A start in the future means that the clock was set back.
  const since = listed === undefined && activeSince <= now ? activeSince : undefined;
  return dueRetro(state, schedulesOf(state, listed), (offset) => readCalls(session, offset), now, localZone, since);
}
