import { present } from "@mission-ledger/core/gates/gate";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Intent } from "@mission-ledger/session/intent/contract-events";
import * as z from "zod/mini";

const text = z.nullish(z.union([z.string(), z.number()], "must be text"));
const list = z.nullish(z.array(z.unknown(), "must be a list"));
const fields = z.object({
  harness: text,
  tier: text,
  task_id: text,
  category: text,
  target: text,
  reason: text,
  diversity_available: list,
  warnings: list,
});

/** The fields of a contract that some other program's JSON states. Throws a `RefusalError` with `code`. */
export function statedIn(json: object, what: string, code: string): Partial<Intent> {
  const { data, error } = fields.safeParse(json);
  if (!data)
    throw new RefusalError(
      ...error.issues.map(({ path, message }) => problem(code, `${what}: ${path.join(".")} ${message}.`)),
    );
  const { tier, diversity_available, warnings, ...texts } = data;
  const filled = Object.entries(texts).map(([name, value]) => [name, String(value ?? "").trim() || undefined]);
  return present({
    ...Object.fromEntries(filled),
    tier: tier ?? undefined,
    diversity_available: diversity_available ?? undefined,
    warnings: warnings ?? undefined,
  });
}
