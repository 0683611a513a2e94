import { existsSync } from "node:fs";
import { type ApprovedState, isApproved } from "@mission-ledger/core/approval";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import type { NextStep } from "@mission-ledger/engine/workspace";
import type { Home } from "@mission-ledger/project/home/home";
import { sortedHeads } from "@mission-ledger/store/tip";
import { runFolderOf } from "@mission-ledger/system/git";
import type { Observed } from "@mission-ledger/tick/observed";
import { tick } from "@mission-ledger/tick/tick";
import { type HandoutCounts, readHandouts, writeHandouts } from "./handouts.ts";

/** Gathers what `tick` can't know, asks it, and counts the hand-out unless this is a `peek`. */
export async function nextStep(
  home: Home,
  { peek, folded }: { peek: boolean; folded?: MissionState | undefined },
): Promise<NextStep> {
  const now = home.now();
  const read = await home.ledger.read();
  if ("code" in read) return { step: tick(initialState(), { now, damage: read }), state: initialState() };
  const state = folded ?? read.value;
  const observed = await observe(home, state, { now, mission: await home.missionFile() }, { peek });
  const first = tick(state, observed);
  if (!("command" in first)) return { step: first, state };
  const counts = readHandouts(home.local);
  const handed = JSON.stringify([sortedHeads(read.tip), first.command]);
  const repeats = counts.handed === handed ? counts.repeats : 0;
  const step = tick(state, { ...observed, handouts: { ...observed.handouts, repeats } });
  if (!peek && "command" in step) writeHandouts(home.local, { ...counts, handed, repeats: repeats + 1 });
  return { step, state };
}

/** Adds the files' fingerprint, if the next step depends on it. Unless this is a `peek`, it counts outdated reports. */
export async function observe(
  home: Home,
  state: MissionState,
  observed: Observed,
  { peek }: { peek: boolean },
): Promise<Observed> {
  // An archive's verdict is of the files as they were.
  if (home.archive) return observed;
  if (isApproved(state) && (await home.usesCheckouts(state.approval.mission))) return observeTip(home, state, observed);
  if (!dependsOnFiles(state, observed)) return observed;
  const before = readHandouts(home.local);
  const phase = `${state.approval?.id} ${state.goal?.id} ${state.sprintsClosed}`;
  const from: HandoutCounts = before.phase === phase ? before : { ...before, phase, outdated: 0 };
  const { files, counts, tree } = await (await import("./outdated.ts")).lookAtTree(home, state, from);
  if (!peek && JSON.stringify(counts) !== JSON.stringify(before)) writeHandouts(home.local, counts);
  return { ...observed, tree, handouts: { outdated: counts.outdated, files } };
}

/** Where only commits are measured, a verdict is about the branch's tip. */
async function observeTip(home: Home, state: ApprovedState, known: Observed): Promise<Observed> {
  const { root } = home;
  const observed = { ...known, branch: known.branch ?? (await home.branchProblem(state)) };
  const folder = state.sprints.length > 0 ? runFolderOf(root) : undefined;
  const hasRun = folder !== undefined && existsSync(folder);
  const seen = { ...observed, ...(hasRun && (await import("./open-sprints.ts")).openSprints(home, folder)) };
  if (!dependsOnFiles(state, seen)) return seen;
  return { ...seen, tree: await (await import("./tip.ts")).filesOfTip(root, state) };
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
