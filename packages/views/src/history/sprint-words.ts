import type { Usage } from "@mission-ledger/core/schema/fields";
import { listed, shortId } from "@mission-ledger/core/words";
import { effectText } from "../status-words.ts";
import { joined, showDuration, showUsage } from "../values.ts";
import { gapOf, type Regression, type SprintRecord } from "./history.ts";

export function outcomeOf({ closed }: SprintRecord): string {
  return closed?.data.outcome ?? "open";
}

export function sprintName(sprint: SprintRecord): string {
  return `${shortId(sprint.opened.id)} on ${gapOf(sprint) ?? "an unknown gap"}`;
}

export function sprintEffect(sprint: SprintRecord): string {
  return outcomeOf(sprint) === "skipped" ? "it passed already" : effectText(sprint);
}

/** Time and money. Empty for a skip. */
export function sprintCost({ opened, closed, number }: SprintRecord): string {
  if (!closed || number === undefined) return "";
  return joined([showDuration(Date.parse(closed.ts) - Date.parse(opened.ts)), showUsage(closed.data.usage)], ", ");
}

export function commitsText({ closed }: SprintRecord): string {
  return listed((closed?.data.commits ?? []).map((commit) => commit.slice(0, 7)));
}

/** A sum is absent if no sprint reported a part of it. */
export function totalUsage(usages: (Usage | undefined)[]): Usage {
  const total: Usage = {};
  for (const usage of usages) {
    if (usage?.usd !== undefined) total.usd = (total.usd ?? 0) + usage.usd;
    if (usage?.tokens !== undefined) total.tokens = (total.tokens ?? 0) + usage.tokens;
  }
  return total;
}

export function usageOf(sprints: SprintRecord[]): Usage {
  return totalUsage(sprints.map(({ closed }) => closed?.data.usage));
}

export function regressionText({ criterion, sprints }: Regression): string {
  const names = listed(sprints.map(sprintName), 4);
  if (sprints.length === 0)
    return `${criterion} broke outside any sprint: the files were edited, or its check is flaky.`;
  return sprints.length === 1
    ? `${criterion} broke in sprint ${names}.`
    : `${criterion} broke in one of these sprints, which were measured together: ${names}.`;
}
