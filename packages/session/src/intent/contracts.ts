import type { Unchained } from "@mission-ledger/core/event";
import type { ContractEventData, ContractEventType, ContractOutcome, Intent } from "./contract-events.ts";

export type ContractEvent = {
  [Type in ContractEventType]: Unchained<Type, ContractEventData<Type>>;
}[ContractEventType];

export interface Contract {
  /** The id of the event that opened it. */
  id: string;
  intent: Intent;
  outcome: ContractOutcome | null;
}

/** Contracts of earlier goals are left to the history, so this stays the same size. */
export interface ContractsState {
  /** The one that `session intent` recorded. */
  declared: Contract | null;
  /** The one that the latest `set` opened. */
  goal: Contract | null;
  /** How many are in the history alone. */
  replaced: number;
}

export function initialContracts(): ContractsState {
  return { declared: null, goal: null, replaced: 0 };
}

/** Changes `contracts` in place. */
export function applyContractEvent(contracts: ContractsState, event: ContractEvent): void {
  if (event.type === "contract.opened") {
    const { origin, intent } = event.data;
    if (contracts[origin]) contracts.replaced += 1;
    contracts[origin] = { id: event.id, intent, outcome: null };
  } else if (event.type === "contract.scored") {
    const scored = [contracts.declared, contracts.goal].find((contract) => contract?.id === event.data.contract);
    if (scored) scored.outcome = event.data.outcome;
  }
}
