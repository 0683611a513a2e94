import type { LedgerEvent } from "@mission-ledger/core/event";
import { type Circumstances, decide } from "@mission-ledger/core/gates/decide";
import { accept, type Decision } from "@mission-ledger/core/gates/gate";
import { emptyPast, type Past, remember } from "@mission-ledger/core/past";
import { needsPast, type References } from "@mission-ledger/core/references";
import type { Command } from "@mission-ledger/core/schema/commands";
import { idMaker } from "@mission-ledger/store/ids";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import { learnSecrets, maskFields } from "@mission-ledger/system/secrets";

/** The events that a command appended, which may be none, or why it was refused. */
export type Executed = Decision<LedgerEvent>;

export interface Surroundings extends Pick<Circumstances, "mission" | "agent"> {
  now: () => string;
  idSeed?: string | undefined;
  /** The mission's folder, whose carried files may hold secrets. A run's checkouts have made them known already. */
  root?: string | undefined;
  /** Recorded on what is done in a person's name. */
  via?: LedgerEvent["actor"]["via"];
  /** The `seq` of the state that the command was chosen on. If anything has been appended since, nothing is done. */
  unlessMovedFrom?: number | undefined;
}

export function execute(
  ledger: MissionLedger,
  input: Command,
  { now: clock, idSeed, mission, agent, via, unlessMovedFrom, root }: Surroundings,
): Promise<Executed> {
  const references = (input ?? {}) as References;
  return ledger.transact(
    async (state) => {
      if (unlessMovedFrom !== undefined && unlessMovedFrom !== state.seq) return accept();
      const past = needsPast(state, references) ? await pastOf(ledger) : undefined;
      const carry = state.approval?.mission.carry;
      if (root !== undefined && carry) await learnSecrets(root, carry);
      // Before the gate cuts a note to length, since half a secret would no longer be found.
      const command = maskFields(input);
      const now = clock();
      const decision = decide(state, command, { now, newId: idMaker(now, state.seq, idSeed), mission, agent, past });
      if (via && decision.ok) for (const { actor } of decision.events) if (actor.role === "human") actor.via = via;
      return decision;
    },
    (state) => !needsPast(state, references),
  );
}

/** It reads the whole history, so ask `needsPast` first. */
export function pastOf(ledger: MissionLedger): Promise<Past> {
  return ledger.history({ start: emptyPast, add: remember });
}
