import { isApproved } from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { holderOf } from "@mission-ledger/core/hold";
import { RefusalError } from "@mission-ledger/core/problem";
import { isSame } from "@mission-ledger/core/same";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { MissionState } from "@mission-ledger/core/state";
import { counted, listed } from "@mission-ledger/core/words";
import type { ApprovalRequest } from "@mission-ledger/engine/functions";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { checkPins, type Pinning, pinFiles } from "@mission-ledger/git/pins";
import { headOf } from "@mission-ledger/system/git";
import { missionChanges } from "@mission-ledger/views/mission-changes";
import { joined, showUsage } from "@mission-ledger/views/values";
import type { Home } from "../home/home.ts";
import { loadMissionFile } from "../mission-file/load.ts";
import { pinTip } from "./pin-tip.ts";
import { missionWarnings, nothingToDo, refuseIfCannotFail } from "./warnings.ts";

/** What a person says in an approval. The rest is read from the folder. */
export interface ApproveOptions {
  by: string;
  reason?: string | undefined;
  /** Counts sprints, dollars and tokens from zero again. */
  resetBudget?: boolean | undefined;
  /** Accepts the protected files as they are now, as `mission baseline new` does. */
  newBaseline?: boolean | undefined;
}

/** An approval, as `mission approve --json` gives it. */
export interface Approved {
  events: LedgerEvent[];
  /** What differs from the last approval. */
  changes: string[];
  warnings: string[];
}

/** The command that would approve the mission file as it stands and pin the protected files, and what it was made from. */
export async function readApproval(
  home: Home,
  request: ApprovalRequest,
): Promise<{
  command: Command;
  mission: ApprovedMission;
  pinning: Pinning & { unmatched: string[] };
  changedPins: string[];
}> {
  const { root } = home;
  await home.catchUp();
  const { written, mission } = loadMissionFile(root);
  const state = await home.ledger.state();
  // New criteria set a baseline too, which would make a clone that is behind the one to go on from.
  const diverged = request.type === "approve" && isApproved(state) && (await home.branchProblem(state));
  if (diverged) throw new RefusalError(diverged);
  // An older release may have approved such a check, and its mission must still be able to take a new baseline.
  const approved = request.type === "newBaseline" ? state.baseline?.criteria : undefined;
  refuseIfCannotFail(
    root,
    mission.criteria.filter((criterion) => !approved?.some((one) => isSame(one, criterion))),
  );
  const pinned = (await home.usesCheckouts(mission))
    ? await pinTip(root, mission, state.baseline)
    : {
        pinning: await pinFiles(root, mission),
        changedPins: state.baseline ? checkPins(root, state.baseline).changed : [],
      };
  const { pinning, changedPins } = pinned;
  const { pins, ignoreRules } = pinning;
  const commit = await headOf(root);
  const command = { ...request, mission: written, file: MISSION_FILE, pins, ignoreRules, changedPins, commit };
  return { command, mission, ...pinned };
}

export async function approveFile(home: Home, options: ApproveOptions): Promise<Approved> {
  const { root } = home.requirePerson();
  const { by, reason, resetBudget, newBaseline } = options;
  const request = { type: newBaseline ? "newBaseline" : "approve", by, reason, resetBudget } as const;
  const { command, mission, pinning, changedPins } = await readApproval(home, request);
  const before = await home.ledger.state();
  const { approval } = before;
  const events = await home.execute(command);
  const changes = [
    ...(approval ? missionChanges(approval.mission, mission) : []),
    ...changedPins.map((path) => `${path}: accepted as it is now`),
  ];
  const after = await home.ledger.state();
  const warnings = [
    ...whatWasReset(before, after),
    ...missionWarnings(root, mission, pinning),
    ...nothingToDo(home.local, after),
  ];
  return { events, changes, warnings };
}

/** A person who approves a small edit at night doesn't expect the agent to get its whole budget again. */
function whatWasReset(before: MissionState, after: MissionState): string[] {
  const { sprints, usd, tokens } = before.spent;
  const spent = joined(
    [counted(sprints, "sprint"), showUsage({ usd: usd || undefined, tokens: tokens || undefined })],
    ", ",
  );
  const isRefilled = after.spent.sprints < sprints || after.spent.usd < usd || after.spent.tokens < tokens;
  const freed = (before.baseline?.criteria ?? []).flatMap(({ id }) =>
    holderOf(before, id) && !holderOf(after, id) ? id : [],
  );
  return [
    isRefilled &&
      `This resets the budget: what was spent (${spent}) no longer counts, and all of it can be spent again.`,
    freed.length > 0 && `This frees the gaps that were held, for new tries: ${listed(freed)}.`,
  ].filter((one) => one !== false);
}
