import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RefusalError } from "@mission-ledger/core/problem";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { listed } from "@mission-ledger/core/words";
import { isSandboxed } from "@mission-ledger/git/checkouts/mission-sandbox";
import { remove } from "@mission-ledger/system/untrusted";

const MOST_NAMED = 50;

/** The refusal that a run would meet, if the mission wants a sandbox and this machine can make none. */
export async function sandboxRefusal(mission: Pick<WrittenMission, "sandbox">): Promise<RefusalError | undefined> {
  if (!isSandboxed(mission)) return undefined;
  const folder = mkdtempSync(join(tmpdir(), "mission-probe-"));
  try {
    await (await import("@mission-ledger/system/bubblewrap/open")).openSandbox({ folder });
    return undefined;
  } catch (error) {
    if (error instanceof RefusalError) return error;
    throw error;
  } finally {
    remove(folder);
  }
}

/** What a mission's agent may reach, for the person who is about to approve it. */
export function reachText(mission: WrittenMission): string {
  const { sandbox, carry = [] } = mission;
  if (!isSandboxed(mission))
    return "The agent may reach everything: there is no sandbox, so the agent's code runs as you, with all your files and your network.";
  const { network = [], read = [], env = [] } = typeof sandbox === "object" ? sandbox : {};
  const more = (what: string, names: string[]): string =>
    names.length > 0 ? ` It ${what} ${listed(names, MOST_NAMED)}.` : "";
  return [
    "The agent may reach its own checkout, its model and your package registries, from a sandbox.",
    more("gets copies of", carry),
    more("may connect to", network),
    more("may read", read),
    more("gets the variables", env),
  ].join("");
}
