import type { Call } from "../call.ts";
import { readerFor } from "../open.ts";
import type { Answer } from "../spec.ts";

export async function brief(call: Call): Promise<Answer> {
  const briefing = await (await readerFor(call)).briefing(call.args[0]);
  return { json: briefing, text: briefing.brief.trimEnd() };
}
