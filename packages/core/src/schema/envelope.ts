import * as z from "zod/mini";
import { id, instant, optionalText, positiveCount } from "./fields.ts";

const actor = z.object({
  role: z.string(),
  name: optionalText,
  via: z.optional(z.object({ host: z.string(), session: z.string() })),
});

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
export type Actor = {
  role: string;
  name?: string | undefined;
  /** A person's command that was run from inside an agent's conversation, so the agent may have run it. */
  via?: Conversation | undefined;
};

type Conversation = { host: string; session: string };

export type Envelope = {
  hash: string;
  prev: string[];
  id: string;
  seq: number;
  ts: string;
  v: number;
  type: string;
  actor: Actor;
  data?: unknown;
  ignorable?: boolean | undefined;
};
