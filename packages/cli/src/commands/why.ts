import { whyText } from "@mission-ledger/views/why/why";
import type { Call } from "../call.ts";
import { readerFor } from "../open.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

export async function why(call: Call): Promise<Answer> {
  const answer = await (await readerFor(call)).why(call.args[0]);
  return call.json ? { json: answer } : { text: whyText(answer, await stdoutScreen()) };
}
