import { apply } from "@mission-ledger/core/apply";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { initialState, type MissionState } from "@mission-ledger/core/state";

interface Node {
  event: LedgerEvent;
  /** Its place in fold order. */
  place: number;
  parents: Node[];
  children: number;
  /** The fold of it and its ancestors. A fork keeps it for good; any other hands it on to its child. */
  after?: MissionState | undefined;
}

/**
 * Each event of an intact ledger, in fold order, with the state that its writer had seen: the fold of its ancestors
 * and of nothing else. A state is valid until the next one is asked for.
 */
export function* withSeenStates(events: readonly LedgerEvent[]): Generator<[LedgerEvent, MissionState]> {
  for (const node of graphOf(events)) {
    const state = seenBy(node);
    yield [node.event, state];
    apply(state, node.event);
    node.after = state;
    for (const parent of node.parents) if (parent.children === 1) parent.after = undefined;
  }
}

function graphOf(events: readonly LedgerEvent[]): Iterable<Node> {
  const nodes = new Map<string, Node>();
  for (const [place, event] of events.entries()) {
    const parents = [...new Set(event.prev)].flatMap((hash) => nodes.get(hash) ?? []);
    for (const parent of parents) parent.children += 1;
    nodes.set(event.hash, { event, place, parents, children: 0 });
  }
  return nodes.values();
}

/**
 * Walks back, latest first, until one event is left that all the rest descend from. So a link of a chain costs nothing,
 * and a merge costs the length of its branches, which must be folded together since they interleave.
 */
function seenBy({ parents }: Node): MissionState {
  const frontier = new Set(parents);
  const branches: Node[] = [];
  while (frontier.size > 1 || (frontier.size === 1 && ![...frontier][0]?.after)) {
    const latest = [...frontier].reduce((one, other) => (one.place > other.place ? one : other));
    frontier.delete(latest);
    branches.push(latest);
    for (const parent of latest.parents) frontier.add(parent);
  }
  const [base] = frontier;
  const state = base?.after ? (base.children > 1 ? structuredClone(base.after) : base.after) : initialState();
  for (const { event } of branches.reverse()) apply(state, event);
  return state;
}
