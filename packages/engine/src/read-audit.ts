import type { LedgerEvent } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { type Audit, audit } from "@mission-ledger/views/audit/audit";
import type { Recheck } from "@mission-ledger/views/audit/recheck";
import type { Source } from "./source.ts";

/** What an audit found. */
export interface Audited extends Audit {
  /** Whether `problems` is empty. */
  ok: boolean;
  /** The newest report beside a fresh measurement, if one was asked for. */
  recheck: Recheck | null;
  /** What the gates would have refused, each with its event's id, and what the recheck found. */
  problems: { code: string; message: string; event?: string }[];
}

export async function readAudit(
  { ledger }: Source,
  measureAgain?: (events: LedgerEvent[]) => Promise<Recheck>,
): Promise<Audited> {
  const events = await ledger.history({ start: (): LedgerEvent[] => [], add: (all, event) => void all.push(event) });
  // Or deleting the ledger would be the way to pass.
  if (events.length === 0) throw new RefusalError(problem("no-mission", "There is no ledger here to audit."));
  const found = audit(events);
  const recheck = (await measureAgain?.(events)) ?? null;
  const problems = [
    ...found.refused.flatMap(({ id, problems }) => problems.map((one) => ({ ...one, event: id }))),
    ...(recheck?.problems ?? []),
  ];
  return { ok: problems.length === 0, ...found, recheck, problems };
}
