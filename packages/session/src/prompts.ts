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
