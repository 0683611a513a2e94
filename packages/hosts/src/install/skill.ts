export type Host = "claude" | "codex" | "pi" | "omp";

/** Tells our files from the user's own of the same name. */
export const MARK = "Written by `mission install`";

export const HOW_TO_PLAN =
  "Run `mission plan`, and allow it 30 minutes, since it starts an agent. Show the user the criteria that it wrote, and stop. Only the user may approve them.";

const WAIT_IN_A_CALL =
  "Wait inside one tool call, such as `until TEST; do sleep 15; done`. Never end your turn just to look again: each costs a turn, and quick empty ones pause the goal.";
const WAIT_TOOL =
  " For a long wait, call the `mission_wait` tool, then end your turn: you are woken when the time is up.";
const WAKE_LATER: Record<Host, string> = {
  claude:
    " If a background job or subagent is running, end your turn: that costs none, and its end wakes you. For any other long wait, schedule a wake-up (CronCreate, one-shot, or ScheduleWakeup) whose prompt is exactly `/mission continue`, then end your turn: the hook lets you stop while it is pending.",
  codex: "",
  pi: WAIT_TOOL,
  omp: WAIT_TOOL,
};

/** `program` is how to run the CLI from a shell. */
export function skillText(host: Host, program: string): string {
  const asked =
    host === "claude"
      ? "The user's arguments: $ARGUMENTS"
      : "The arguments are what the user wrote after the skill's name.";
  const elsewhere =
    program === "mission"
      ? ""
      : `\n\`mission\` is not on the PATH here. Wherever you are told to run it, run \`${program}\` instead.\n`;
  return `---
name: mission
description: Sets a standing goal and keeps working until it is really done. Use it for /mission, and when the user says "keep working until…", "don't stop until…" or the like. Also shows, pauses, resumes, clears and closes the goal, gives a retro, and turns the goal into a mission.
---

<!-- ${MARK}, which replaces any edits. -->

${asked}
${elsewhere}
A hook may tell you that it has carried out the command already. Then don't repeat it, and do as it says. Otherwise:

| Arguments | What to do |
|---|---|
| none, or \`status\` | Run \`mission session status\` and show it |
| \`pause\` or \`stop\`; \`clear\` or \`cancel\` | Run \`mission session pause\` or \`mission session clear\`, and stop |
| \`resume\`, \`resume --from ID\` | Run \`mission session resume\` with the same flag, then \`mission session status\`, and go on working |
| \`continue\` | Run \`mission session status\`. If the goal is active, go on working. If not, say so and stop |
| \`retro\` | Run \`mission session retro --name full\` and do what it says |
| \`close\` | Run \`mission session close --outcome achieved\\|partial\\|missed\\|superseded --note "…"\` with the outcome that the evidence supports |
| \`approve\` | Only the user can. Tell them to run \`mission session approve\` in their own terminal |
| \`plan\` | ${HOW_TO_PLAN} |
| what looks like one of these, mistyped | Ask what was meant |
| anything else | It is a goal. Set it, and start work at once, without asking whether to |

## Setting a goal

Pass the user's words whole and unchanged, down to the last requirement:

\`\`\`sh
mission session set --text - <<'GOAL'
THE GOAL
GOAL
\`\`\`

Add \`--check "COMMAND"\` for each command that exits 0 only when the whole goal is met, if the user named one or the project plainly has one. Add \`--max-turns N\`, \`--constraint "2 hours"\` (or \`"hard deadline 18:00"\`), \`--scope GLOB\` and \`--context "…"\` if the user gave them. The hook sets only the text, so if any of these apply, set the goal again with them before you start.

## While it is active

- When you end a turn, a hook counts it and sends you back until the goal is met or the turns are used up.
- Checks decide, if one failed when the goal was set, unless you say that it is not done or ask a question. Those that passed then must still pass, but prove nothing. Otherwise, once every part is done, run \`mission session judge --done true --reason "EVIDENCE"\`. Evidence is a test result, a path or a command's output. Doubt means not done. But if \`set\` or the hook says that the user's judge decides, leave it to that, and end your turn with the evidence.
- If it can't be done, run \`mission session judge --blocked --reason "EVIDENCE"\`. Never call that done.
- If only the user can settle something, and no reasonable assumption will do, end your turn with a line that starts with \`QUESTION:\`. You are not sent back until they answer. Never use it to ask whether to go on.
- If the goal outgrows this conversation (its turns run out, or it needs hours more), offer \`mission plan\`: it turns the goal into a mission with protected checks, which \`mission run\` works on unattended.
- Don't set, clear, pause or resume the goal unless the user asks. They are told each time.
- When a retro arrives, answer it, record the verdict, and carry on.
- ${WAIT_IN_A_CALL}${WAKE_LATER[host]}
`;
}
