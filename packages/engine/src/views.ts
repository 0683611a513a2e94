import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Status } from "@mission-ledger/views/status";
import type { Why } from "@mission-ledger/views/why/why";
import type { Audited } from "./read-audit.ts";
import type { ReportOptions } from "./read-report.ts";
import type { Source } from "./source.ts";

/**
 * What can be read of any mission. Each call sees whatever other writers have appended. On a damaged ledger `status`
 * gives a BLOCKED step, and the rest reject with a `RefusalError`.
 */
export interface MissionViews {
  /** Where the mission stands, as `mission status --json` gives it. */
  status(): Promise<Status>;
  /** The evidence for a gap, goal, sprint or event, or else for the next step, as `mission why --json` gives it. */
  why(id?: string): Promise<Why>;
  /** Replays every decision through its gate, as `mission audit --json` does. */
  audit(): Promise<Audited>;
  /** The page of `mission report`. */
  report(options?: ReportOptions): Promise<string>;
  /** The events whose `seq` is above `after`, or all, in fold order. Asked again later, it reads only what is new. */
  events(options?: { after?: number | undefined }): Promise<LedgerEvent[]>;
  /** Yields what `events` gives, and then each event once as any writer appends it. It ends when `signal` aborts. */
  follow(options?: { after?: number | undefined; signal?: AbortSignal | undefined }): AsyncGenerator<LedgerEvent, void>;
}

/** Each view is loaded when it is first asked for, since `tick` needs none, and the page brings a chart library. */
export function viewsOf(source: Source): MissionViews {
  return {
    status: async () => (await import("./read-status.ts")).readStatus(source),
    why: async (id) => (await import("./read-why.ts")).readWhy(source, id),
    audit: async () => (await import("./read-audit.ts")).readAudit(source),
    report: async (options) => (await (await import("./read-report.ts")).renderReport(source, options)).content,
    events: async (options) => (await import("./follow.ts")).eventsAfter(source, options?.after),
    async *follow(options): AsyncGenerator<LedgerEvent, void> {
      yield* (await import("./follow.ts")).follow(source, options?.after, options?.signal);
    },
  };
}
