import * as z from "zod/mini";
import { id, instant, optionalText, positiveCount } from "./fields.ts";

const actor = z.object({ role: z.string(), name: optionalText });

/** What every line of every ledger has, whatever its type. */
export const envelope = z.object({
  hash: z.string(),
  prev: z.array(z.string()),
  id,
  seq: positiveCount,
  ts: instant,
  v: positiveCount,
  type: z.string(),
  actor,
  data: z.optional(z.unknown()),
  ignorable: z.optional(z.boolean()),
});

/** Who wrote an event: a role of the tick table, or `human` with a name. */
export type Actor = z.infer<typeof actor>;
export type Envelope = z.infer<typeof envelope>;
