import type { Audited } from "@mission-ledger/engine/read-audit";
import { auditText } from "@mission-ledger/views/audit/audit-text";
import type { Call } from "../call.ts";
import { newestReaderFor } from "../open.ts";
import { stdoutScreen } from "../screen.ts";
import { unlessInterrupted, watching } from "../signals.ts";
import { type Answer, EXIT } from "../spec.ts";

export async function audit(call: Call): Promise<Answer> {
  const reader = await newestReaderFor(call);
  if (!call.flag("recheck")) return answer(await reader.audit());
  const watch = watching();
  return unlessInterrupted(watch, async () => answer(await reader.audit({ recheck: true, ...watch })));
}

async function answer(found: Audited): Promise<Answer> {
  const text = auditText(found, found.recheck ?? undefined, await stdoutScreen());
  return { json: found, text, exit: found.ok ? EXIT.ok : EXIT.refused };
}
