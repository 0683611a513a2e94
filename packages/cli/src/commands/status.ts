import { status as statusOf, statusText } from "@mission-ledger/views/status";
import type { Call } from "../call.ts";
import { readSource } from "../read-source.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

export async function status(call: Call): Promise<Answer> {
  if (call.flag("at")) return (await import("./status-at.ts")).statusAt(call);
  const { state, step } = await (await readSource(call)).standing();
  const standing = statusOf(state, step);
  return call.json ? { json: standing } : { text: statusText(standing, await stdoutScreen()) };
}
