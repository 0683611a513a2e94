import type { Call } from "./call.ts";
import { folderOf } from "./open.ts";

/** The name to record for a person's command. */
export async function personOf(call: Call): Promise<string> {
  folderOf(call).home.requirePerson();
  // The hints in JSON end in `--by NAME`, and are pasted as they stand.
  return call.flag("by") && call.text("by") !== "NAME"
    ? call.required("by").trim()
    : (await import("@mission-ledger/project/approve/person")).defaultPerson(call.cwd);
}
