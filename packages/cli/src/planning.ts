import { dirname } from "node:path";
import { leftBehind, onBranch } from "@mission-ledger/authoring/branch";
import { addToMission, type Planned, type Planning, planMission } from "@mission-ledger/authoring/plan/plan-mission";
import { reachText, sandboxRefusal } from "@mission-ledger/authoring/reach";
import { counted } from "@mission-ledger/core/words";
import type { Watch } from "@mission-ledger/engine/workspace";
import { pinsChangedAt } from "@mission-ledger/project/approve/changed-pins";
import type { Home } from "@mission-ledger/project/home/home";
import { loadMissionFile } from "@mission-ledger/project/mission-file/load";
import { joined, showUsage } from "@mission-ledger/views/values";
import { agrees, canAsk } from "./ask.ts";
import { type Call, UsageError } from "./call.ts";
import { folderOf } from "./open.ts";
import { say } from "./output.ts";

// What `plan` and `start` share.

const DRAFTING = "An agent is drafting the criteria, in a private checkout. That takes a few minutes.";

export interface Written extends Planned {
  branch: string | undefined;
  /** With `--add`: the protected files that have changed since the last approval. */
  changedPins?: string[];
  /** With `--add`: whether earlier nights have spent some of the budget. */
  hasSpent?: boolean;
}

/** Writes a new mission, on `branch` if that is given, or with `--add` adds to the one that is there. */
export async function writePlan(
  call: Call,
  input: Watch & Pick<Planning, "plan" | "agent" | "willRun">,
  branch: string | undefined,
): Promise<Written> {
  const { cwd, now } = call;
  const planning = { ...input, cwd, now, onDraft: (): void => say(DRAFTING) };
  const home = await homeToAddTo(call);
  if (!home) {
    const made = await onBranch(cwd, branch, (root) => planMission(root, planning));
    return { ...made, branch, notes: [...made.notes, ...(branch ? await leftBehind(cwd) : [])] };
  }
  const changedPins = await pinsChangedAt(home);
  const hasSpent = (await home.ledger.state()).spent.sprints > 0;
  return { ...(await addToMission(home.root, planning)), branch, changedPins, hasSpent };
}

async function homeToAddTo(call: Call): Promise<Home | undefined> {
  if (!call.flag("add")) {
    if (call.flag("mission")) throw new UsageError("--mission goes with --add. To name a new one, use --branch.");
    return undefined;
  }
  if (call.flag("branch")) throw new UsageError("--add goes to the mission that is there, so it takes no --branch.");
  return (await folderOf(call).orNewestArchive()).home.requireLive();
}

/** Where none can be made, only a person at a terminal can turn it off, and only for this command. */
export async function requireSandboxOrConsent(call: Call, { signal }: Watch): Promise<void> {
  const home = await homeToAddTo(call);
  const refusal = await sandboxRefusal(home ? loadMissionFile(home.root).written : {});
  if (!refusal) return;
  if (!canAsk()) throw refusal;
  say(refusal.message);
  if (!(await agrees("Let agents and their code run as you, with no sandbox?", signal))) throw refusal;
  process.env.MISSION_SANDBOX = "off";
  say("That holds for this command. For later ones: export MISSION_SANDBOX=off");
}

/** What a yes allows. */
export function termsOf({ path, hasSpent }: Written): string[] {
  const { written, mission } = loadMissionFile(dirname(path));
  const { sprints, usd, tokens } = mission.budget;
  const limits = joined([sprints !== undefined && counted(sprints, "sprint"), showUsage({ usd, tokens })], ", ");
  return [`Budget: ${limits || "none"}${limits && hasSpent ? ", counted from zero again" : ""}`, reachText(written)];
}
