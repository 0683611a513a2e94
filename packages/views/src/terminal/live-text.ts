import { shortId } from "@mission-ledger/core/words";
import type { Status } from "../status.ts";
import { goalText, spentText } from "../status-words.ts";
import { joined, showDuration, showTime } from "../values.ts";
import { criteriaTable } from "./criteria-table.ts";
import { clipped, type Screen } from "./layout.ts";
import { factLines } from "./status-text.ts";

/** What a run is doing at this moment, which no ledger line says. */
export interface Activity {
  runMs: number;
  stepMs: number;
  measuring: string | undefined;
  sprintTimeout: string;
}

/** The panel under a run's progress lines. */
export function liveText(status: Status, activity: Activity, screen: Screen): string {
  const { mission, goal, criteria } = status;
  const facts = factLines(
    [
      ["Goal", goal ? goalText(goal) : "none in flight", 2],
      ["Now", doing(status, activity)],
      ["Spent", spentText(status), 2],
      ["Running", `${showDuration(activity.runMs)} · \`mission stop\` ends it after this sprint`],
    ],
    screen,
  );
  return [
    screen.paint("faint", "─".repeat(screen.width)),
    screen.paint("strong", clipped(mission ?? "", screen.width)),
    ...criteriaTable(criteria, screen.height - facts.length - 6, screen),
    "",
    ...facts,
  ].join("\n");
}

function doing({ step, sprint, spent }: Status, { stepMs, measuring, sprintTimeout }: Activity): string {
  if (measuring !== undefined) return `measuring ${measuring} · ${showDuration(stepMs)}`;
  if (step.action === "WAIT") return `waiting until ${showTime(step.until)} UTC`;
  if (step.action !== "SPRINT") return step.reason;
  const name = joined([`sprint ${spent.sprints + 1}`, sprint && `(${shortId(sprint.id)})`, `on ${step.gap}`], " ");
  return `${name} · ${showDuration(stepMs)} of ${sprintTimeout}`;
}
