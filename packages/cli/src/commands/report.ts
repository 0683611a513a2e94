import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isatty } from "node:tty";
import { oneLine } from "@mission-ledger/core/plain";
import { type Rendered, type Report, reportOf } from "@mission-ledger/views/report/report";
import { LEDGER_PATH, MISSION_FILE } from "@mission-ledger/workspace/root";
import type { Call } from "../call.ts";
import { readHistory } from "../read-history.ts";
import { readSessions } from "../read-sessions.ts";
import { type ReadSource, readSource } from "../read-source.ts";
import { type Answer, UsageError } from "../spec.ts";

const RENDERERS: Record<"html" | "md", () => Promise<(report: Report) => Rendered>> = {
  html: async () => (await import("@mission-ledger/views/report/page")).page,
  md: async () => (await import("@mission-ledger/views/report/markdown")).markdown,
};

export async function report(call: Call): Promise<Answer> {
  const named = call.text("out");
  const format = call.choice("format", ["html", "md"]) ?? (/\.(md|markdown)$/i.test(named ?? "") ? "md" : "html");
  const source = await readSource(call);
  const out = destination(call, source, format);
  const history = await readHistory(source);
  const { step } = await source.standing(history.state);
  const sessions = source.home && (await readSessions(source.home.root));
  const report = reportOf(history, step, call.now(), sessions);
  const { content, summarised } = (await RENDERERS[format]())(report);
  const facts = { format, verdict: report.verdict.word, bytes: Buffer.byteLength(content), summarised };
  if (out === undefined) return { json: { ...facts, content }, text: content.trimEnd() };
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(out, content);
  return { json: { ...facts, out }, text: [`Wrote ${oneLine(out)}`, ...summarised.map(oneLine)].join("\n") };
}

/** Undefined for stdout. A page is no use on a terminal, and among the project's files it would outdate the newest report. */
function destination(call: Call, { home }: ReadSource, format: string): string | undefined {
  const named = call.text("out");
  if (named === "-") return undefined;
  if (named === undefined) {
    if (format !== "html" || call.json || !isatty(1)) return undefined;
    return home?.local.place("report.html") ?? resolve(call.cwd, "report.html");
  }
  if (named.trim() === "" || [MISSION_FILE, basename(LEDGER_PATH)].includes(basename(named).toLowerCase()))
    throw new UsageError(`--out needs a file of its own, such as report.${format}, not "${named}".`);
  return resolve(call.cwd, named);
}
