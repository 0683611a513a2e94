import { oneLine } from "@mission-ledger/core/plain";
import { renderReport } from "@mission-ledger/engine/read-report";
import type { Call } from "../call.ts";
import { newestReaderFor } from "../open.ts";
import { destination, writeReport } from "../report-file.ts";
import type { Answer } from "../spec.ts";

export async function report(call: Call): Promise<Answer> {
  const named = call.text("out");
  const format = call.choice("format", ["html", "md"]) ?? (/\.(md|markdown)$/i.test(named ?? "") ? "md" : "html");
  const reader = await newestReaderFor(call);
  const out = await destination(call, reader, format);
  const made = await renderReport(reader.source, { format, output: !call.flag("no-output") });
  const { content, summarised } = made;
  const { word: verdict, headline } = made.verdict;
  const facts = { format, verdict, headline, bytes: Buffer.byteLength(content), summarised };
  if (out === undefined) return { json: { ...facts, content }, text: content.trimEnd() };
  writeReport(out, content);
  return { json: { ...facts, out }, text: [`Wrote ${oneLine(out)}`, ...summarised.map(oneLine)].join("\n") };
}
