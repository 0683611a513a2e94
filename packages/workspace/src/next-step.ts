import { initialState, type MissionState } from "@mission-ledger/core/state";
import { sortedHeads } from "@mission-ledger/store/tip";
import type { Observed } from "@mission-ledger/tick/observed";
import type { Step } from "@mission-ledger/tick/step";
import { tick } from "@mission-ledger/tick/tick";
import { type HandoutCounts, readHandouts, writeHandouts } from "./handouts.ts";
import type { Home } from "./home.ts";
import { knownTree } from "./known-tree.ts";

export interface Standing {
  step: Step;
  /** That of an empty ledger, if this one is damaged. */
  state: MissionState;
}

/** Gathers what `tick` can't know, asks it, and counts the hand-out unless this is a `peek`. */
export async function nextStep(
  home: Home,
  { peek, folded }: { peek: boolean; folded?: MissionState | undefined },
): Promise<Standing> {
  const now = home.now();
  const read = await home.ledger.read();
  if ("code" in read) return { step: tick(initialState(), { now, damage: read }), state: initialState() };
  const state = folded ?? read.value;
  const observed: Observed = { now, mission: await home.missionFile() };

  const before = readHandouts(home.local);
  const phase = `${state.approval?.id} ${state.goal?.id} ${state.sprintsClosed}`;
  let counts: HandoutCounts = before.phase === phase ? before : { ...before, phase, outdated: 0 };
  if (dependsOnFiles(state, observed)) {
    const tree = knownTree(home.local, { root: home.root, baseline: state.baseline?.id });
    const look =
      tree !== undefined && tree === state.report?.tree
        ? { tree, files: [], counts: { ...counts, outdated: 0 } }
        : (await import("./outdated.ts")).lookAtTree(home, state, counts);
    counts = look.counts;
    observed.tree = look.tree;
    observed.handouts = { outdated: counts.outdated, files: look.files };
  }

  let step = tick(state, observed);
  if ("command" in step) {
    const handed = JSON.stringify([sortedHeads(read.tip), step.command]);
    const repeats = counts.handed === handed ? counts.repeats : 0;
    step = tick(state, { ...observed, handouts: { ...observed.handouts, repeats } });
    counts = { ...counts, handed, repeats: repeats + Number("command" in step) };
  }
  if (!peek && state.approval && JSON.stringify(counts) !== JSON.stringify(before)) writeHandouts(home.local, counts);
  return { step, state };
}

/** Fingerprinting costs more than all the rest of a tick, and few rows need it. */
function dependsOnFiles(state: MissionState, observed: Observed): boolean {
  let isAsked = false;
  const tree = (): undefined => {
    isAsked = true;
  };
  tick(state, { ...observed, tree });
  return isAsked;
}
