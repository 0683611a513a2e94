import { apply } from "@mission-ledger/core/apply";
import { isUsersOwn, type LedgerEvent } from "@mission-ledger/core/event";
import { initialState, type MissionState } from "@mission-ledger/core/state";

/** Folding this many events costs about as much as a copy of the state. */
const EVENTS_PER_CHECKPOINT = 128;

interface Node {
  event: LedgerEvent;
  /** Its place in fold order. */
  place: number;
  parents: Node[];
  /** How many of its children are still to come. Its `view` is kept until there are none. */
  waiting: number;
  view?: View | undefined;
}

/** An event and its ancestors. */
interface View {
  state: MissionState;
  folded: Folded | undefined;
  /** A vector clock: how many events it has of each chain. */
  clock: number[];
}

/** The events that made a state, as a list from the newest back. Branches share the part that they have in common. */
interface Folded {
  node: Node;
  before: Folded | undefined;
  length: number;
  /** The state after it, now and then. */
  checkpoint: MissionState | undefined;
}

/**
 * Each event of an intact ledger, in fold order, with the state that its writer had seen: the fold of its ancestors
 * and of nothing else. A state is valid until the next one is asked for.
 */
export function* withSeenStates(events: readonly LedgerEvent[]): Generator<[LedgerEvent, MissionState]> {
  // Every event is in one chain, where each descends from the one before.
  const chains: Node[][] = [];
  for (const node of graphOf(events)) {
    const view = seenBy(node, chains);
    const { clock } = view;
    yield [node.event, view.state];
    for (const parent of node.parents) if (--parent.waiting === 0) parent.view = undefined;
    const isFree = (last: Node | undefined): boolean =>
      last?.waiting === 0 || (node.parents.length === 1 && last === node.parents[0]);
    let chain = chains.findIndex((nodes, index) => clock[index] === nodes.length && isFree(nodes.at(-1)));
    if (chain < 0) chain = chains.push([]) - 1;
    clock[chain] = chains[chain]?.push(node) ?? 0;
    foldInto(view, node);
    node.view = view;
  }
}

function graphOf(events: readonly LedgerEvent[]): Iterable<Node> {
  const nodes = new Map<string, Node>();
  for (const [place, event] of events.entries()) {
    const parents = [...new Set(event.prev)].flatMap((hash) => nodes.get(hash) ?? []);
    for (const parent of parents) parent.waiting += 1;
    parents.sort((one, other) => other.place - one.place);
    nodes.set(event.hash, { event, place, parents, waiting: 0 });
  }
  return nodes.values();
}

/** Starts from the latest parent's state, and folds again only from where the first of the others' news belongs. */
function seenBy({ parents: [latest, ...others] }: Node, chains: Node[][]): View {
  if (!latest?.view) return { state: initialState(), folded: undefined, clock: [] };
  const clock = [...latest.view.clock];
  const news = others
    .flatMap(({ view }) =>
      (view?.clock ?? []).flatMap((count = 0, chain) => {
        const had = clock[chain] ?? 0;
        clock[chain] = Math.max(had, count);
        return chains[chain]?.slice(had, count) ?? [];
      }),
    )
    .filter(decides);
  if (news.length === 0) {
    // The last child takes the state over. Immer's drafts would spare these copies, and make each event twenty times dearer.
    const { state, folded } = latest.view;
    return { state: latest.waiting > 1 ? structuredClone(state) : state, folded, clock };
  }

  const first = news.reduce((place, node) => Math.min(place, node.place), latest.place);
  let { folded } = latest.view;
  for (; folded && !(folded.checkpoint && folded.node.place < first); folded = folded.before) news.push(folded.node);
  // The state's `seq` is that of the last event, whether or not it decides anything.
  if (!decides(latest)) news.push(latest);
  const view = { state: structuredClone(folded?.checkpoint ?? initialState()), folded, clock };
  for (const node of news.sort((one, other) => one.place - other.place)) foldInto(view, node);
  return view;
}

function foldInto(view: View, node: Node): void {
  apply(view.state, node.event);
  if (!decides(node)) return;
  const length = (view.folded?.length ?? 0) + 1;
  const checkpoint = length % EVENTS_PER_CHECKPOINT === 0 ? structuredClone(view.state) : undefined;
  view.folded = { node, before: view.folded, length, checkpoint };
}

function decides({ event }: Node): boolean {
  return !isUsersOwn(event.type);
}
