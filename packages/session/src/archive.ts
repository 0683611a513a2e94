import { localMinute, localTime, type Zone } from "./clock.ts";
import { gradeText } from "./goal-view.ts";
import { VERDICT_NAMES } from "./notices.ts";
import { slugOf } from "./slug.ts";
import type { RetroAnswer, SessionState } from "./state.ts";

const MONTHS = "January February March April May June July August September October November December".split(" ");

export const OUTCOME_NAMES = {
  achieved: "ACHIEVED",
  partial: "PARTIALLY ACHIEVED",
  missed: "MISSED",
  superseded: "SUPERSEDED",
  unfinished: "UNFINISHED",
} as const;

/** How a page ends: as the session was closed, or as its goal was left. */
export interface Closed {
  outcome: keyof typeof OUTCOME_NAMES;
  note?: string | undefined;
  at: string;
}

/** Below the archive's folder, without its `.md`. */
export function archiveName({ goal }: SessionState, closed: Closed, zone: Zone): string {
  const time = localTime(Date.parse(closed.at), zone);
  const month = time.slice(5, 7);
  const slug = slugOf(goal?.text ?? "");
  return `${time.slice(0, 4)}/${month}-${MONTHS[Number(month) - 1]}/${time.replace(" ", "_").replaceAll(":", "-")} - ${slug}`;
}

/** Front matter and an outline, which both Logseq and Obsidian read. */
export function archiveText(state: SessionState, closed: Closed, verdicts: RetroAnswer[], zone: Zone): string {
  const { goal, id, openedAt } = state;
  const outcome = OUTCOME_NAMES[closed.outcome];
  const labelled = (label: string, text: string | null | undefined, depth = 1): string[] =>
    text ? [block(`${label}: ${text}`, depth)] : [];
  return [
    "---",
    `session: ${JSON.stringify(id)}`,
    `outcome: ${outcome}`,
    `started: ${localMinute(goal?.createdAt ?? openedAt ?? closed.at, zone)}`,
    `closed: ${localMinute(closed.at, zone)}`,
    "---",
    "",
    "- ## Goal",
    block(goal?.text ?? "NOT SET", 1),
    ...labelled("Constraint", goal?.constraint),
    ...labelled("Context", goal?.context),
    ...labelled("Scope", goal?.scope.join(", ")),
    ...(goal?.checks ?? []).flatMap((check) => labelled("Check", check)),
    ...labelled("Turns", goal && `${goal.turnsUsed} of ${goal.maxTurns}`),
    "- ## Verdicts",
    ...(verdicts.length === 0 ? [block("None recorded.", 1)] : []),
    ...verdicts.flatMap(({ at, verdict, cause, next }) => [
      block(`${localMinute(at, zone)} ${VERDICT_NAMES[verdict]}`, 1),
      ...labelled("Cause", cause, 2),
      ...labelled("Next", next, 2),
    ]),
    "- ## Outcome",
    block(outcome, 1),
    ...labelled("Note", closed.note),
    ...[gradeText(state) ?? []].flat().map((grade) => block(grade, 1)),
    ...labelled("Last reason", goal?.lastReason),
    "",
  ].join("\n");
}

/** Every line stays inside its block, and nothing in it becomes HTML or loads an image. */
function block(text: string, depth: number): string {
  const indent = "\t".repeat(depth);
  const inert = text.replace(/<(?=[a-z/!?])/gi, "&lt;").replaceAll("![", "!\\[");
  return `${indent}- ${inert.split(/\r\n?|\n/).join(`\n${indent}  `)}`;
}
