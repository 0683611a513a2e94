import { counted, cut, listed } from "@mission-ledger/core/words";
import { lengthText, twelveHour, type Zone } from "./clock.ts";
import { paceText } from "./constraint.ts";
import { goalFileText } from "./goal-text.ts";
import type { Segment, ToolCall } from "./schedule.ts";
import type { StandingGoal } from "./state.ts";

const HOUR_MS = 3_600_000;
const NOT_SET = 'NOT SET\nAsk the user what this session is for, then run: mission session set --text "THE GOAL"';
const MOST_INTENTS = 5;
const LONGEST_LIST = 300;

export interface RetroParts extends Segment {
  goal: StandingGoal | null;
  transcript: string | null;
  goalFile: string;
  /** Undefined where it is not known. */
  files: { changed: string[]; outOfScope: string[] } | undefined;
  prompt: string;
}

export function retroText(parts: RetroParts, now: number, zone: Zone): string {
  const { goal, transcript, goalFile, from, to, calls, files, schedule, prompt } = parts;
  const intents = [...new Set(calls.flatMap(({ intent }) => intent ?? []))].slice(-MOST_INTENTS);
  const showsPace = goal && (schedule.name === "hourly" || schedule.intervalMs >= HOUR_MS);
  return [
    transcript !== null && `<!-- session-file: ${insideComment(transcript)} -->`,
    `<!-- session-goal: ${insideComment(goalFile)} -->`,
    `<!-- session-goal-content:\n${insideComment(goal ? goalFileText(goal, zone) : NOT_SET)}\n-->\n`,
    `Segment: ${twelveHour(from, zone)} → ${twelveHour(to, zone)} (${lengthText(to - from)}), ${callsText(calls)}`,
    intents.length > 0 && `Last intents: ${shortList(intents)}`,
    files && `Files changed: ${files.changed.length === 0 ? "none" : shortList(files.changed)}`,
    files?.outOfScope.length && `Outside the scope: ${shortList(files.outOfScope)}`,
    showsPace && paceText(goal, now, zone),
    prompt,
  ]
    .filter(Boolean)
    .join("\n");
}

function insideComment(text: string): string {
  return text.replace(/--(!?)>/g, "--$1&gt;");
}

function callsText(calls: ToolCall[]): string {
  const counts = new Map<string, number>();
  for (const { tool } of calls) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  const tools = [...counts].sort((one, other) => other[1] - one[1]).map(([tool, count]) => `${count} ${tool}`);
  return `${counted(calls.length, "call")}${tools.length > 0 ? ` (${shortList(tools)})` : ""}`;
}

/** As many as fit on a line, and how many more there are. */
function shortList(names: string[]): string {
  const lines = names.map((name) => cut(name.replace(/\s+/g, " "), LONGEST_LIST));
  let most = Math.min(lines.length, 20);
  while (most > 1 && listed(lines, most).length > LONGEST_LIST) most -= 1;
  return listed(lines, most);
}
