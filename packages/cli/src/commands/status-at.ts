import { tick } from "@mission-ledger/tick/tick";
import { beforeAnything, foldUpTo } from "@mission-ledger/views/history/moment";
import { status } from "@mission-ledger/views/status";
import { statusText } from "@mission-ledger/views/terminal/status-text";
import { showTime } from "@mission-ledger/views/values";
import type { Call } from "../call.ts";
import { pointOf } from "../point.ts";
import { readSource } from "../read-source.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

/** From the ledger alone: today's files and mission.yaml say nothing of an earlier moment. */
export async function statusAt(call: Call): Promise<Answer> {
  const point = pointOf(call, "at") ?? 0;
  const { ledger } = await readSource(call);
  const { state, ts } = await ledger.history({
    start: beforeAnything,
    add: (earlier, event) => foldUpTo(point, earlier, event),
  });
  const now = typeof point === "string" ? point : (ts ?? call.now());
  const current = status(state, tick(state, { now }));
  const asOf = `As of seq ${state.seq}, ${showTime(now)} UTC`;
  return { json: { ...current, at: now }, text: statusText(current, await stdoutScreen(), asOf) };
}
