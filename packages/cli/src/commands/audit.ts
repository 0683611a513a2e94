import type { LedgerEvent } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { audit as replay } from "@mission-ledger/views/audit/audit";
import { auditText } from "@mission-ledger/views/audit/audit-text";
import type { Call } from "../call.ts";
import { readNewestSource } from "../read-source.ts";
import { stdoutScreen } from "../screen.ts";
import { type Answer, EXIT } from "../spec.ts";

export async function audit(call: Call): Promise<Answer> {
  const source = await readNewestSource(call);
  const events = await source.ledger.history({
    start: (): LedgerEvent[] => [],
    add: (all, event) => void all.push(event),
  });
  // Or deleting the ledger would be the way to pass.
  if (events.length === 0) throw new RefusalError(problem("no-mission", "There is no ledger here to audit."));
  const found = replay(events);
  const recheck = call.flag("recheck")
    ? await (await import("../recheck.ts")).recheck(call, source, events)
    : undefined;
  if (typeof recheck === "number") return { exit: recheck };
  const problems = [
    ...found.refused.flatMap(({ id, problems }) => problems.map((one) => ({ ...one, event: id }))),
    ...(recheck?.problems ?? []),
  ];
  const ok = problems.length === 0;
  return {
    json: { ok, ...found, recheck: recheck ?? null, problems },
    text: auditText(found, recheck, await stdoutScreen()),
    exit: ok ? EXIT.ok : EXIT.refused,
  };
}
