import { shortened } from "@mission-ledger/views/values";
import type { Trouble } from "./preset.ts";

const LONGEST_CAUSE = 500;
/** No plan's window is longer. A reset past it is a mistake, and would put the run to sleep for good. */
const LONGEST_WAIT_MS = 32 * 24 * 3600 * 1000;

// These are tried only on a host's own error message, never on what its model or a tool said.
const STATUS = /(?:^|\bstatus:? |\bAPI error \()([45]\d\d)\b/i;
const UNPAID = /insufficient_quota|quota exceeded\. check your plan|credit balance/i;
const BUSY = /rate.?limit|usage.limit|too many requests|overloaded|at capacity|high demand/i;
const OFFLINE =
  /connection (?:error|refused|closed|failed|dropped)|(?:unable to|can't|could not) (?:connect|reach)|stream disconnected|waiting for network|fetch failed|timed out|\bE(?:CONN\w+|NOTFOUND|AI_AGAIN)\b/i;

/** A request to the model that failed, as the host tells it. */
export interface ModelError {
  message: string;
  status?: number | undefined;
  /** In milliseconds since 1970. */
  resetsAt?: number | undefined;
}

/** What passes by itself is waited for. Anything else needs a person. */
export function troubleOf(program: string, error: ModelError): Trouble {
  const cause = `${program} reported: ${shortened(error.message, LONGEST_CAUSE)}`;
  if (!passesByItself(error)) return { kind: "broken", cause };
  const { resetsAt } = error;
  const isUsable = resetsAt !== undefined && resetsAt >= 0 && resetsAt < Date.now() + LONGEST_WAIT_MS;
  return { kind: "throttled", cause, resetsAt: isUsable ? new Date(resetsAt).toISOString() : undefined };
}

function passesByItself({ message, status = Number(STATUS.exec(message)?.[1]) }: ModelError): boolean {
  // OpenAI answers an empty account with a 429 too.
  if (UNPAID.test(message)) return false;
  if (status >= 400) return status === 408 || status === 429 || status >= 500;
  return BUSY.test(message) || OFFLINE.test(message);
}
