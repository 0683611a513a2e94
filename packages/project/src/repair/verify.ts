import { missionProblem } from "@mission-ledger/core/approval";
import { type Problem, RefusalError } from "@mission-ledger/core/problem";
import { initialState } from "@mission-ledger/core/state";
import { missionRoot } from "@mission-ledger/git/own-files";
import { tornBytes } from "@mission-ledger/store/file/lines";
import { missionFormat } from "@mission-ledger/store/mission-format";
import type { Store } from "@mission-ledger/store/store";
import { sortedHeads } from "@mission-ledger/store/tip";
import { errorCode } from "@mission-ledger/system/files";
import type { Home } from "../home/home.ts";
import { lostEventsProblem } from "./lost-events.ts";

/** An intact ledger. */
export interface Verified {
  events: number;
  /** More than one after a merge, until the next event joins them. */
  heads: string[];
  /** The length of a last line that was cut short, which is no damage. */
  tornBytes: number;
  warnings: string[];
}

/** Checks every line, using no snapshot and writing nothing. Throws a `RefusalError` if the ledger is damaged. */
export async function verify(store: Store, home: Home | undefined): Promise<Verified> {
  const read = await missionFormat.replay(store, { start: () => undefined, add: () => undefined }).catch((error) => {
    // `repair` mends only a file.
    if (!home && error instanceof RefusalError) for (const one of error.problems) delete one.hint;
    throw error;
  });
  const found: Verified = { events: read.tip.events, heads: sortedHeads(read.tip), tornBytes: 0, warnings: [] };
  if (!home) return found;
  const lost = await lostEventsProblem(home).catch((error: Error) => withoutGit(error, found.warnings));
  const wrong = lost ?? noMissionProblem(home);
  if (wrong) throw new RefusalError(wrong);
  return { ...found, tornBytes: tornBytes(read.cursor) };
}

/** So that a check that is run in the wrong folder doesn't pass. */
export function noMissionProblem({ root }: Home): Problem | undefined {
  return missionRoot(root) === undefined ? missionProblem(initialState(), undefined) : undefined;
}

/** Git is not required, even in a checkout. Any other failure is thrown on. */
export function withoutGit(error: unknown, warnings: string[]): undefined {
  if (!(error instanceof Error) || errorCode(error) !== "EGIT") throw error;
  if (warnings.length === 0) warnings.push(`The ledger was not compared with git's history. ${error.message}`);
  return undefined;
}
