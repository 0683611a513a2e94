import { status as statusOf } from "@mission-ledger/views/status";
import { statusText } from "@mission-ledger/views/terminal/status-text";
import type { Call } from "../call.ts";
import { readLocal, readSource } from "../read-source.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

/** Past this, reading the history would make `status` slow. */
const SHORT_LEDGER = 10_000;

export async function status(call: Call): Promise<Answer> {
  if (call.flag("at")) return (await import("./status-at.ts")).statusAt(call);
  const source = await readSource(call);
  const { state, step } = await source.next();
  if (step.action === "BLOCKED" && step.cause === "no-mission" && source.home && !state.baseline) {
    const goal = await (await import("./session-status.ts")).statusWithoutMission(call);
    if (goal) return goal;
  }
  const local = await readLocal(source, state);
  if (call.json) return { json: statusOf(state, step, local) };
  // The state forgets early sprints, which matter once a person must decide.
  const isSettled = step.action === "DONE" || step.action === "BLOCKED";
  const isForgetful = isSettled && state.sprintsClosed > state.attempts.length;
  if (!isForgetful || state.seq > SHORT_LEDGER)
    return { text: statusText(statusOf(state, step, local), await stdoutScreen()) };
  const history = await (await import("../read-history.ts")).readHistory(source);
  const { wholeStatus } = await import("@mission-ledger/views/history/sprint-words");
  return { text: statusText(wholeStatus(history, step, local), await stdoutScreen()) };
}
