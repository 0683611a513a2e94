import { HUMAN_ONLY } from "@mission-ledger/core/human-only";
import { RefusalError } from "@mission-ledger/core/problem";
import type { Call } from "./call.ts";
import { homeOf } from "./home.ts";

/** Refuses an agent before any other problem can hand it a hint. */
export function requirePerson(call: Call): void {
  if (homeOf(call).isAgent) throw new RefusalError(HUMAN_ONLY);
}

/** The name to record for a person's command. */
export async function personOf(call: Call): Promise<string> {
  requirePerson(call);
  // The hints in JSON end in `--by NAME`, and are pasted as they stand.
  return call.flag("by") && call.text("by") !== "NAME"
    ? call.required("by").trim()
    : (await import("@mission-ledger/project/approve/person")).defaultPerson(call.cwd);
}
