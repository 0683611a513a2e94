import type { ContractEvent, ContractOutcome, Intent } from "./events.ts";

export interface Contract {
  intent: Intent;
  /** Null until it is scored. */
  outcome: ContractOutcome | null;
}

export interface SessionContract extends Contract {
  /** The id of the event that opened it. */
  id: string;
  /** Git's HEAD when it was opened. */
  head: string | null;
  /** The agent's last message, where that was the journal. */
  journal: string | null;
}

/** Contracts of earlier goals are left to the history, so this stays the same size. */
export interface ContractsState {
  /** The one that `session intent` recorded. */
  declared: SessionContract | null;
  /** The one that the latest `set` opened. */
  goal: SessionContract | null;
  /** How many are in the history alone. */
  replaced: number;
}

export function initialContracts(): ContractsState {
  return { declared: null, goal: null, replaced: 0 };
}

/** Changes `contracts` in place. */
export function applyContractEvent(contracts: ContractsState, event: ContractEvent): void {
  if (event.type === "contract.opened") {
    const { origin, intent, head = null } = event.data;
    if (contracts[origin]) contracts.replaced += 1;
    contracts[origin] = { id: event.id, intent, head, outcome: null, journal: null };
  } else if (event.type === "contract.scored") {
    const scored = [contracts.declared, contracts.goal].find((contract) => contract?.id === event.data.contract);
    if (scored) Object.assign(scored, { outcome: event.data.outcome, journal: event.data.journal ?? null });
  }
}

export function newIntent(session_id: string, created_at: string, stated: Partial<Intent>): Intent {
  const { harness = null, tier = null, task_id = null, category = null, target = null, reason = null } = stated;
  const { diversity_available = [], warnings = [] } = stated;
  return { session_id, created_at, harness, tier, task_id, category, target, reason, diversity_available, warnings };
}

/** A contract as users see it. */
export function contractJson({ intent, outcome }: Contract): object {
  return {
    ...newIntent(intent.session_id, intent.created_at, intent),
    outcome: outcome ?? { state: "pending", deliverable_paths: [], lessons_updated: [] },
  };
}
