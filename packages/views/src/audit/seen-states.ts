import { isOfType, isUsersOwn, type LedgerEvent } from "@mission-ledger/core/event";
import { apply } from "@mission-ledger/core/reduce/apply";
import { readsTotals, shiftedTotals } from "@mission-ledger/core/reduce/totals";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { copyOfState } from "@mission-ledger/core/updated";

// Gives each event the state that its writer had seen. Along one branch that is a plain fold, and the state is handed
// from parent to child. At a merge the parents' ancestors interleave in fold order, so the fold is repeated from the
// last checkpoint before the first event that one parent lacks. Vector clocks say which events a view has.

/** Folding this many events costs about as much as a copy of the state. */
const EVENTS_PER_CHECKPOINT = 64;

interface Node {
  event: LedgerEvent;
  /** How many decisions come before it in fold order. */
  place: number;
  parents: Node[];
  /** How many of its children are still to come. Its `view` is kept until there are none. */
  waiting: number;
  view?: View | undefined;
  /** Every event is in one chain, where each descends from the one before. */
  chain: number;
  index: number;
}

/** An event and its ancestors. */
interface View {
  state: MissionState;
  /** A vector clock: how many events it has of each chain. */
  clock: number[];
  checkpoint: Checkpoint | undefined;
  sinceCheckpoint: number;
  /** The places of its last decision, its last reset of the budget, and its last event that reads a total. */
  last: { decision: number; reset: number; read: number };
}

/** The state of a view after the decision at `place`. Branches share those that they have in common. */
interface Checkpoint {
  place: number;
  state: MissionState;
  earlier: Checkpoint | undefined;
}

/**
 * Each event of an intact ledger, in fold order, with the state that its writer had seen: the fold of its ancestors
 * and of nothing else. A state is valid until the next one is asked for.
 */
export function* withSeenStates(events: readonly LedgerEvent[]): Generator<[LedgerEvent, MissionState]> {
  const nodes = graphOf(events);
  const decisions = nodes.filter(decides);
  const chains: Node[][] = [];
  for (const node of nodes) {
    const view = seenBy(node, chains, decisions);
    const { clock } = view;
    // It is that of the last event, whether or not that decides anything.
    view.state.seq = node.parents.reduce((seq, { event }) => Math.max(seq, event.seq), 0);
    yield [node.event, view.state];
    for (const parent of node.parents) if (--parent.waiting === 0) parent.view = undefined;
    const isFree = (last: Node | undefined): boolean =>
      last?.waiting === 0 || (node.parents.length === 1 && last === node.parents[0]);
    node.chain = chains.findIndex((chain, index) => clock[index] === chain.length && isFree(chain.at(-1)));
    if (node.chain < 0) node.chain = chains.push([]) - 1;
    node.index = clock[node.chain] ?? 0;
    clock[node.chain] = chains[node.chain]?.push(node) ?? 0;
    if (decides(node)) foldInto(view, node);
    node.view = view;
  }
}

function graphOf(events: readonly LedgerEvent[]): Node[] {
  const nodes = new Map<string, Node>();
  let place = 0;
  for (const event of events) {
    if (nodes.has(event.hash)) continue;
    const parents = [...new Set(event.prev)].flatMap((hash) => nodes.get(hash) ?? []);
    for (const parent of parents) parent.waiting += 1;
    const node = { event, place, parents, waiting: 0, chain: -1, index: 0 };
    nodes.set(event.hash, node);
    if (decides(node)) place += 1;
  }
  return [...nodes.values()];
}

function seenBy({ parents }: Node, chains: Node[][], decisions: Node[]): View {
  const views = parents.flatMap(({ view }) => view ?? []);
  const [only] = views;
  if (!only) {
    const last = { decision: -1, reset: -1, read: -1 };
    return { state: initialState(), clock: [], checkpoint: undefined, sinceCheckpoint: 0, last };
  }
  if (views.length > 1) return merged(views, chains, decisions);
  // The last child takes the view over.
  const isShared = parents.some(({ waiting }) => waiting > 1);
  return isShared ? { ...only, state: copyOfState(only.state), clock: [...only.clock], last: { ...only.last } } : only;
}

/**
 * Folds again from where the first event that one parent lacks belongs. That parent may be any number of events past
 * that place, so its own fold is repeated alongside: once the two differ only in their totals, they will to the end.
 */
function merged(views: View[], chains: Node[][], decisions: Node[]): View {
  const most = (of: (view: View) => number): number => views.reduce((max, view) => Math.max(max, of(view)), -1);
  const clock = chains.map((_, chain) => most((view) => view.clock[chain] ?? 0));
  const last = {
    decision: most(({ last }) => last.decision),
    reset: most(({ last }) => last.reset),
    read: most(({ last }) => last.read),
  };
  const { base, first, final } = views
    .map((view) => ({ base: view, ...placesLacking(view, clock, chains) }))
    .reduce((one, other) => (other.first > one.first ? other : one));
  let { checkpoint } = base;
  while (checkpoint && checkpoint.place >= first) checkpoint = checkpoint.earlier;
  const view = { state: copyOfState(checkpoint?.state ?? initialState()), clock, checkpoint, sinceCheckpoint: 0, last };

  let from: MissionState | undefined;
  for (let place = (checkpoint?.place ?? -1) + 1; place <= last.decision; place++) {
    const node = decisions[place];
    if (!node || !has(view, node)) continue;
    if (!has(base, node)) from ??= copyOfState(view.state);
    else if (from) apply(from, node.event);
    foldInto(view, node);
    if (!from || view.sinceCheckpoint > 0 || place < Math.max(final, last.read)) continue;
    const totals = shiftedTotals({ from, end: base.state, isBudgetReset: last.reset > place }, view.state);
    if (totals) return { ...view, state: { ...copyOfState(base.state), ...totals } };
  }
  return view;
}

/** The first and the final place of the events that a clock counts and a view doesn't have. */
function placesLacking(view: View, clock: number[], chains: Node[][]): { first: number; final: number } {
  let [first, final] = [Number.POSITIVE_INFINITY, -1];
  for (const [chain, count] of clock.entries()) {
    const had = view.clock[chain] ?? 0;
    if (had === count) continue;
    first = Math.min(first, chains[chain]?.[had]?.place ?? first);
    final = Math.max(final, chains[chain]?.[count - 1]?.place ?? final);
  }
  return { first, final };
}

function foldInto(view: View, { event: stored, place }: Node): void {
  const { state, last } = view;
  const event = apply(state, stored);
  last.decision = Math.max(last.decision, place);
  if (isOfType(event, "mission.approved") && event.data.resetBudget) last.reset = Math.max(last.reset, place);
  if (readsTotals(event)) last.read = Math.max(last.read, place);
  view.sinceCheckpoint = (view.sinceCheckpoint + 1) % EVENTS_PER_CHECKPOINT;
  if (view.sinceCheckpoint === 0) view.checkpoint = { place, state: copyOfState(state), earlier: view.checkpoint };
}

function has({ clock }: View, { chain, index }: Node): boolean {
  return index < (clock[chain] ?? 0);
}

function decides({ event }: Pick<Node, "event">): boolean {
  return !isUsersOwn(event.type);
}
