// What the readers of the hosts' output have in common.

import { join } from "node:path";
import { shortened } from "@mission-ledger/core/words";
import { endOfLog } from "@mission-ledger/system/output";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { globSync } from "tinyglobby";
import * as z from "zod/mini";
import type { Trouble } from "./preset.ts";

/** Hosts change often. A field that is missing or has changed its type must not lose the rest of its event. */
export function maybe<Schema extends z.ZodMiniType>(schema: Schema): z.ZodMiniCatch<z.ZodMiniOptional<Schema>> {
  return z.catch(z.optional(schema), undefined);
}

export const text = maybe(z.string());
export const amount = maybe(z.number().check(z.minimum(0), z.maximum(Number.MAX_SAFE_INTEGER)));
const blocks = z.array(z.object({ type: text, text }));
/** The words of a message, without its thinking and tool calls. */
export const spoken = maybe(
  z.pipe(
    blocks,
    z.transform((all) => all.flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n")),
  ),
);

/** Undefined for a line that is not one of these events. */
export function readEvent<Schema extends z.ZodMiniType>(schema: Schema, line: string): z.infer<Schema> | undefined {
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** Undefined if there is nothing to add, since no count is not a count of zero. */
export function total(amounts: (number | undefined)[]): number | undefined {
  const known = amounts.filter((one) => one !== undefined);
  return known.length > 0 ? known.reduce((sum, one) => sum + one) : undefined;
}

/** The arguments that say what a tool works on, by the names that hosts give them. */
export const toolInput = maybe(z.object({ command: text, file_path: text, path: text, pattern: text, url: text }));

export function actionText(tool: string | undefined, input: z.infer<typeof toolInput>): string {
  const subject = input?.file_path ?? input?.pattern ?? input?.path ?? input?.url;
  return input?.command ?? [tool, subject].filter(Boolean).join(" ");
}

/** The files that a host keeps of its sessions: in `name` under a private home, or else in the person's `folder`. */
export function sessionFiles(home: PrivateHome | undefined, name: string, folder: string, pattern: string): string[] {
  const cwd = home ? home.find(name) : folder;
  const found = cwd === undefined ? [] : globSync(pattern, { cwd, followSymbolicLinks: !home }).sort();
  return found.flatMap((path) => (home ? (home.find(join(name, path)) ?? []) : join(folder, path)));
}

const END_BYTES = 4 * 1024 * 1024;

/**
 * The last record of a kind in the file that a host keeps of a session. A host that is cut short prints no total,
 * and those are the sprints that cost most.
 */
export function lastRecord<Schema extends z.ZodMiniType>(
  path: string | undefined,
  schema: Schema,
): z.infer<Schema> | undefined {
  const lines = (path && endOfLog(path, END_BYTES)?.split("\n")) || [];
  return lines.map((line) => readEvent(schema, line)).findLast((record) => record !== undefined);
}

const LONGEST_CAUSE = 500;
/** No plan's window is longer. A reset past it is a mistake, and would put the run to sleep for good. */
const LONGEST_WAIT_MS = 32 * 24 * 3600 * 1000;

// These are tried only on a host's own error message, never on what its model or a tool said.
const STATUS = /(?:^|\bstatus:? |\bAPI error \()([45]\d\d)\b/i;
const UNPAID = /insufficient_quota|quota exceeded\. check your plan|credit balance/i;
const BUSY =
  /rate.?limit|usage.limit|quota|resource.exhausted|too many requests|overloaded|at capacity|high demand|server error|service unavailable|bad gateway/i;
const LOGIN = /api.?key|authenticat|unauthori[sz]ed|forbidden|log.?in\b/i;
const OFFLINE =
  /connection (?:error|refused|closed|failed|dropped)|(?:unable to|can't|could not) (?:connect|reach)|stream disconnected|waiting for network|fetch failed|timed out|\bE(?:CONN\w+|NOTFOUND|AI_AGAIN)\b/i;

/** A request to the model that failed, as the host tells it. */
export interface ModelError {
  message: string;
  status?: number | undefined;
  /** Where the host names the kind of error itself. */
  kind?: "throttled" | "broken" | "failed" | undefined;
  /** The host seems to have retried for a while, as it does only after an error that can pass. */
  wasRetried?: boolean | undefined;
  /** In milliseconds since 1970. */
  resetsAt?: number | undefined;
}

/** What passes by itself is waited for. Anything else needs a person. */
export function troubleOf(program: string, error: ModelError): Trouble {
  const cause = `${program} reported: ${shortened(maskSecrets(error.message), LONGEST_CAUSE)}`;
  const { kind = passesByItself(error) ? "throttled" : "broken" } = error;
  if (kind !== "throttled") return { kind, cause };
  const { resetsAt } = error;
  const isUsable = resetsAt !== undefined && resetsAt >= 0 && resetsAt < Date.now() + LONGEST_WAIT_MS;
  return { kind: "throttled", cause, resetsAt: isUsable ? new Date(resetsAt).toISOString() : undefined };
}

function passesByItself({
  message,
  wasRetried = false,
  status = Number(STATUS.exec(message)?.[1]),
}: ModelError): boolean {
  // OpenAI answers an empty account with a 429 too.
  if (UNPAID.test(message)) return false;
  if (status >= 400) return status === 408 || status === 429 || status >= 500;
  return BUSY.test(message) || OFFLINE.test(message) || (wasRetried && !LOGIN.test(message));
}
