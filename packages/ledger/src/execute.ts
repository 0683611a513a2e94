import { type Circumstances, decide } from "@mission-ledger/core/decide";
import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Decision } from "@mission-ledger/core/gates/gate";
import { needsPast, type References } from "@mission-ledger/core/references";
import type { Command } from "@mission-ledger/core/schema/commands";
import { idMaker } from "./ids.ts";
import type { MissionLedger } from "./mission-ledger.ts";
import { pastFor } from "./past-for.ts";
import { maskCommand } from "./secrets.ts";

/** The events that a command appended, which may be none, or why it was refused. */
export type Executed = Decision<LedgerEvent>;

export interface Surroundings extends Pick<Circumstances, "mission" | "agent"> {
  now: () => string;
  idSeed?: string | undefined;
}

export function execute(
  ledger: MissionLedger,
  input: Command,
  { now: clock, idSeed, mission, agent }: Surroundings,
): Promise<Executed> {
  const command = maskCommand(input);
  const references = (command ?? {}) as References;
  return ledger.transact(
    async (state) => {
      const past = await pastFor(ledger, state, references);
      const now = clock();
      return decide(state, command, { now, newId: idMaker(now, state.seq, idSeed), mission, agent, past });
    },
    (state) => !needsPast(state, references),
  );
}
