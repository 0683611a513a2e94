import { proposalsThatAre } from "@mission-ledger/core/proposals";
import { initialState, type MissionState, type Proposal } from "@mission-ledger/core/state";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { tick } from "@mission-ledger/tick/tick";
import type { History } from "@mission-ledger/views/history/history";
import type { Evidence } from "@mission-ledger/views/report/evidence";
import type { Sessions } from "@mission-ledger/views/report/sessions";
import type { Local } from "@mission-ledger/views/status";
import { withoutFileHint } from "@mission-ledger/views/step-text";
import type { NextStep } from "./workspace.ts";

/** What git and the local logs add to a report. */
export type Gathered = Omit<Evidence, "isOutputLeftOut" | "mask">;

/** Where the views of a mission are read from. The optional parts need its folder. There is nothing to close. */
export interface Source {
  store: Store;
  ledger: MissionLedger;
  now(): string;
  /** The state and the next step. It counts no hand-out. A state `folded` from every line outranks a snapshot. */
  next(folded?: MissionState): Promise<NextStep>;
  local(state: Pick<MissionState, "sprints">): Promise<Local>;
  /** What a criterion's command last printed, masked and bounded. */
  outputOf?(criterion: string): Promise<string | undefined>;
  /** By sprint, masked and bounded. */
  diffsOf?(state: MissionState, proposals: Proposal[]): Promise<Map<string, string>>;
  forReport?(history: History, withOutput: boolean): Promise<{ evidence: Gathered; sessions: Sessions }>;
}

/** The diffs of the proposals that stand in one of these ways, in that order. */
export async function readDiffs(
  source: Source,
  state: MissionState,
  ...standings: Proposal["standing"][]
): Promise<Local["diffs"]> {
  const proposals = standings.flatMap((standing) => proposalsThatAre(state, standing));
  return proposals.length > 0 ? source.diffsOf?.(state, proposals) : undefined;
}

/** A mission of which only the ledger is known. */
export function ledgerSource(store: Store, ledger: MissionLedger, now: () => string): Source {
  const next = async (folded?: MissionState): Promise<NextStep> => {
    const read = folded ? { value: folded } : await ledger.read();
    const [state, damage] = "code" in read ? [initialState(), read] : [read.value, undefined];
    return { state, step: withoutFileHint(tick(state, { now: now(), damage })) };
  };
  return { store, ledger, now, next, local: async () => ({}) };
}
