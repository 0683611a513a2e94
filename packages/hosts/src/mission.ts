import { criterionOf } from "@mission-ledger/core/state";
import { counted } from "@mission-ledger/core/words";
import { Home } from "@mission-ledger/project/home/home";
import { localMinute, type Zone } from "@mission-ledger/session/clock";
import { clipped } from "@mission-ledger/session/notices";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import { tick } from "@mission-ledger/tick/tick";
import { refuseLinks } from "./confine.ts";

// What a session reads of the mission in its folder.

const LONGEST_REASON = 160;
const NEWS_FOR_MS = 3 * 86_400_000;

export function missionLedgerIn(root: string): MissionLedger {
  const home = new Home({ cwd: root, now: () => new Date().toISOString(), isAgent: true });
  refuseLinks(home.root);
  return home.ledger;
}

/** How the last run ended, in a line. A success stops being news to the person after a few days. */
export async function lastRun(
  root: string,
  now: string,
  zone: Zone,
): Promise<{ line: string; isNews: boolean } | undefined> {
  const read = await missionLedgerIn(root).read();
  const state = "value" in read ? read.value : undefined;
  if (!state?.report) return undefined;
  const { report, sprints, sprintsClosed } = state;
  // The files are not looked at: what has been edited since is no part of how it ended.
  const step = tick(state, { now });
  if (step.action !== "DONE" && step.action !== "BLOCKED" && sprintsClosed + sprints.length === 0) return undefined;
  const ending =
    step.action === "DONE" || step.action === "BLOCKED"
      ? `ended ${step.action}${"cause" in step ? ` (${step.cause})` : ""}`
      : `is unfinished${sprints.length > 0 ? ", with a sprint open," : ""}`;
  const passing = `${report.results.filter(({ passed }) => passed).length} of ${report.results.length} criteria passed`;
  const why = step.action === "BLOCKED" ? ` ${clipped(step.reason, LONGEST_REASON)}` : "";
  return {
    line: `The last run ${ending} after ${counted(sprintsClosed, "sprint")}: ${passing} at ${localMinute(report.ts, zone)}.${why} See \`mission status\`.`,
    isNews: step.action !== "DONE" || Date.parse(now) - Date.parse(report.ts) < NEWS_FOR_MS,
  };
}

/** What the agent's sprint is for, if it is a sprint's. A private checkout may have no ledger, so the gap's name must do. */
export async function sprintGoal(root: string): Promise<string | undefined> {
  const { MISSION_GAP: gap, MISSION_BRIEF: brief } = process.env;
  if (!gap) return undefined;
  const read = await missionLedgerIn(root).read();
  const criterion = "value" in read ? criterionOf(read.value, gap) : undefined;
  const described = criterion?.description ? ` (${clipped(criterion.description, LONGEST_REASON)})` : "";
  return `Make the mission's criterion "${gap}" pass${described}.${brief ? ` The sprint's brief is in ${brief}` : ""}`;
}
