import { Journal } from "@mission-ledger/landing/journal";
import type { Home } from "@mission-ledger/project/home/home";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { runStatus } from "./presence.ts";

/**
 * A live run sees to those that are `attended`: it ends their agents on time, and measuring has no deadline. Of the
 * rest, the `unmeasured` are those whose agent has finished.
 */
export function openSprints(home: Home, runFolder: string): { attended: string[]; unmeasured: string[] } {
  const entries = new Journal({ runFolder: new LocalFolder(runFolder) }).entries();
  const isAlive = runStatus(home).state === "alive";
  const attended = entries.filter(({ isLeft }) => isAlive && !isLeft);
  const unmeasured = entries.filter((entry) => entry.run && !entry.run.interrupted && !attended.includes(entry));
  return { attended: attended.map(({ sprint }) => sprint), unmeasured: unmeasured.map(({ sprint }) => sprint) };
}
