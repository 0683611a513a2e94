import { type Problem, problem } from "@mission-ledger/core/problem";
import { counted, cut, listed, shortId } from "@mission-ledger/core/words";
import { linesOf } from "@mission-ledger/store/file/rewrite";
import type { LinkedLine } from "@mission-ledger/store/salvage";
import type { Home } from "../home/home.ts";
import { linesAtRisk } from "./committed.ts";

/**
 * Damage that the file alone can't show, since every prefix of a ledger is valid: events that git's HEAD holds intact
 * are gone from it. While the file has only grown since the last commit, this costs one call to git and one checksum.
 */
export async function lostEventsProblem({ root, file }: Home): Promise<Problem | undefined> {
  const atRisk = await linesAtRisk(root);
  if (!atRisk) return undefined;
  const { missionFormat } = await import("@mission-ledger/store/mission-format");
  const { salvage } = await import("@mission-ledger/store/salvage");
  const { readLine } = missionFormat;
  const present = salvage(linesOf(file.path), readLine);
  // A bad line is the cause to name, and whatever reads the ledger names it.
  if (present.bad.length > 0) return undefined;
  const hashes = new Set([...present.kept, ...present.orphans].map(({ hash }) => hash));
  const lost = salvage(atRisk, readLine).kept.filter(({ hash }) => !hashes.has(hash));
  if (lost.length === 0) return undefined;
  const message = `The ledger is damaged: it has lost ${counted(lost.length, "event")} that git's HEAD holds (${named(lost)}).`;
  return problem("ledger-damaged", message, "mission repair");
}

export function named(events: LinkedLine[]): string {
  return listed(events.map(({ type, id }) => `${cut(type, 40)} ${shortId(id)}`));
}
