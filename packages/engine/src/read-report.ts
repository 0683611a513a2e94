import { maskFields, maskSecrets } from "@mission-ledger/system/secrets";
import type { History, SprintRecord } from "@mission-ledger/views/history/history";
import { NO_EVIDENCE, withoutQuote } from "@mission-ledger/views/report/evidence";
import { type Rendered, type Report, reportOf } from "@mission-ledger/views/report/report";
import { readHistory } from "./read-history.ts";
import { readDiffs, type Source } from "./source.ts";

/** The `detail` of any other finding is the runner's own words. */
const QUOTING_OUTPUT = ["agent-error", "commit-refused", "hook-skipped", "setup-failed"];

/** What a report is to hold, and in which form. */
export interface ReportOptions {
  /** One HTML page, by default, or Markdown for a pull request. */
  format?: "html" | "md" | undefined;
  /** False leaves out what checks, hooks and agents printed. */
  output?: boolean | undefined;
}

export interface RenderOptions extends ReportOptions {
  /** From a caller that keeps one up to date. */
  history?: History | undefined;
  /** The path of the script that keeps a served page live. */
  script?: string | undefined;
  /** Tells it as the archive of this name will have it, with no run to speak of. */
  archive?: string | undefined;
}

export type RenderedReport = Rendered & Pick<Report, "verdict">;

/** The ledger's report, with all that its folder can add. It is masked, since it is sent to others. */
export async function renderReport(source: Source, options: RenderOptions = {}): Promise<RenderedReport> {
  const { format, output = true, script, archive } = options;
  const history = options.history ?? (await readHistory(source));
  const { step } = await source.next(history.state);
  const { evidence, sessions } = (await source.forReport?.(history, output)) ?? {};
  // After the folder has made its secrets known. An earlier release may have recorded them.
  for (const sprint of history.sprints.values()) readyForSharing(sprint, output);
  const report = reportOf(history, step, {
    now: source.now(),
    evidence: { ...NO_EVIDENCE, ...evidence, isOutputLeftOut: !output, mask: maskSecrets },
    sessions,
    diffs: await readDiffs(source, history.state, "waiting", "accepted", "agreed"),
    ...(archive === undefined ? await source.local(history.state) : { archive }),
  });
  const rendered =
    format === "md"
      ? (await import("@mission-ledger/views/report/markdown")).markdown(report)
      : (await import("@mission-ledger/views/report/page")).page(report, { script });
  return { ...rendered, verdict: report.verdict };
}

/** The record gets a copy of its close, since the audit must replay the event as it was written. */
function readyForSharing(sprint: SprintRecord, withOutput: boolean): void {
  if (!sprint.closed) return;
  const data = maskFields(sprint.closed.data);
  if (!withOutput) {
    for (const finding of data.findings ?? []) if (QUOTING_OUTPUT.includes(finding.kind)) finding.detail = undefined;
    for (const result of data.results ?? []) result.cause &&= withoutQuote(result.cause);
  }
  sprint.closed = { ...sprint.closed, data };
}
