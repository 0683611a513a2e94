import { counted } from "@mission-ledger/core/words";
import type { Call } from "../call.ts";
import { readerFor } from "../open.ts";
import { warn } from "../output.ts";
import type { Answer } from "../spec.ts";

export async function verify(call: Call): Promise<Answer> {
  const found = await (await readerFor(call)).verify();
  const { events, heads, tornBytes, warnings } = found;
  warnings.forEach(warn);
  const lines = [
    `The ledger is intact: ${counted(events, "event")}.`,
    heads.length > 1 && `A merge left it with ${heads.length} heads, which the next event will join.`,
    tornBytes > 0 &&
      `It ends in a torn line of ${counted(tornBytes, "byte")}, from a write that never finished. The next write saves and removes it.`,
  ];
  return { json: { ok: true, ...found }, text: lines.filter(Boolean).join("\n") };
}
