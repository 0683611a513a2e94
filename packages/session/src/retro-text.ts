import { counted, cut, listed } from "@mission-ledger/core/words";
import { lengthText, twelveHour, type Zone } from "./clock.ts";
import { paceText } from "./constraint.ts";
import { goalFileText } from "./goal-text.ts";
import type { Segment, ToolCall } from "./schedule.ts";
import type { StandingGoal } from "./state.ts";

const QUOTE = "Begin by quoting the goal above word for word.";
const VERDICT = "Give one verdict on the work since the last retro: ON TRACK, DRIFTED or DONE.";
const RECORD = `Record it with \`mission session verdict on-track|drifted|done --next "NEXT STEP"\`; drifted also needs \`--cause "WHY"\`. DONE needs evidence: a test result, a path or a command's output. Then carry on.`;

const MINI = `Mini retro. ${QUOTE} ${VERDICT} Answer in three lines: the goal, the verdict, the next step.
${RECORD}`;

const FULL = `Full retro. ${QUOTE} ${VERDICT} Then answer briefly:
1. Why did the work drift, and at which step?
2. What have you tried more than once with the same result?
3. Does a tool or library already do what you are building?
4. What is your intent for the next segment, in one sentence?
${RECORD}`;

const HOURLY = `Hourly retro. ${QUOTE} ${VERDICT} Then review the hour briefly:
1. What is finished, and what shows it?
2. What took time and brought the goal no closer?
3. At this pace, does the rest fit the constraint? If not, say what you would drop, and tell the user.
${RECORD}`;

const BUILT_IN = new Map([
  ["mini", MINI],
  ["full", FULL],
  ["hourly", HOURLY],
]);

/** A schedule of the user's own, with no prompt of its own, gets the mini's. */
export function builtInPrompt(name: string): string {
  return BUILT_IN.get(name) ?? MINI;
}

const HOUR_MS = 3_600_000;
const NOT_SET = 'NOT SET\nAsk the user what this session is for, then run: mission session set --text "THE GOAL"';
const MOST_INTENTS = 5;
const LONGEST_LIST = 300;

export interface RetroParts extends Segment {
  goal: StandingGoal | null;
  /** What a mission's sprint is for. It stands in where the session has no goal of its own. */
  sprintGoal?: string | undefined;
  transcript: string | null;
  goalFile: string;
  /** Undefined where it is not known. */
  files: { changed: string[]; outOfScope: string[] } | undefined;
  prompt: string;
}

export function retroText(parts: RetroParts, now: number, zone: Zone): string {
  const { goal, sprintGoal, transcript, goalFile, from, to, calls, files, schedule, prompt } = parts;
  const intents = [...new Set(calls.flatMap(({ intent }) => intent ?? []))].slice(-MOST_INTENTS);
  const showsPace = goal && (schedule.name === "hourly" || schedule.intervalMs >= HOUR_MS);
  return [
    transcript !== null && `<!-- session-file: ${insideComment(transcript)} -->`,
    `<!-- session-goal: ${insideComment(goalFile)} -->`,
    `<!-- session-goal-content:\n${insideComment(goal ? goalFileText(goal, zone) : sprintGoal ? `goal: ${sprintGoal}` : NOT_SET)}\n-->\n`,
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
