import { readStatus } from "@mission-ledger/engine/read-status";
import { statusText } from "@mission-ledger/views/terminal/status-text";
import { showTime } from "@mission-ledger/views/values";
import type { Call } from "../call.ts";
import { readerFor } from "../open.ts";
import { pointOf } from "../point.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

export async function status(call: Call): Promise<Answer> {
  const point = pointOf(call, "at");
  const { source, home } = await readerFor(call);
  if (point !== undefined) {
    const then = await (await import("@mission-ledger/engine/read-history")).statusAt(source, point);
    return {
      json: then,
      text: statusText(then, await stdoutScreen(), `As of seq ${then.seq}, ${showTime(then.at)} UTC`),
    };
  }
  const current = await readStatus(source, { forPerson: !call.json });
  const { step, mission } = current;
  if (step.action === "BLOCKED" && step.cause === "no-mission" && home && mission === null) {
    const goal = await (await import("./session-status.ts")).statusWithoutMission(call);
    if (goal) return goal;
  }
  return call.json ? { json: current } : { text: statusText(current, await stdoutScreen()) };
}
