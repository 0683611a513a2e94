import { cut } from "@mission-ledger/core/words";
import { localMinute, type Zone } from "./clock.ts";
import { clipped } from "./notices.ts";
import type { StandingGoal } from "./state.ts";

/** Hosts cut, or move to a file, a hook's text that reaches 10,000 characters. */
export const LONGEST_INJECTION = 9900;

export const JUDGE_DECIDES =
  "The user's judge decides when the goal is done, so don't declare it done yourself. When every part is done, end your turn with the evidence: a test result, a path or a command's output.";

const LONGEST_IN_A_LINE = 100;
const FIELD = /^(?:[-*]\s+)?\**(goal|started|constraint|context|scope|check)\**\s*:\**\s*(.*)$/i;

/** The goal file, and the goal as a retro shows it. */
export function goalFileText(goal: StandingGoal, zone: Zone): string {
  return [
    `goal: ${goal.text}`,
    `started: ${localMinute(goal.createdAt, zone)}`,
    `constraint: ${goal.constraint ?? "none"}`,
    `context: ${goal.context ?? "none"}`,
    ...(goal.scope.length > 0 ? [`scope: ${goal.scope.join(", ")}`] : []),
  ].join("\n");
}

/** Of a goal file that a person or another tool wrote. It yields no checks: a found file never brings commands. */
export function readGoalFile(file: string): Pick<StandingGoal, "text" | "constraint" | "context"> | undefined {
  const fields = new Map<string, string>();
  let open = "goal";
  for (const line of file.split(/\r\n?|\n/).filter((row) => row.trim() !== "---")) {
    const [, name, value] = FIELD.exec(line.trimStart()) ?? [];
    if (name) open = name.toLowerCase();
    fields.set(open, name ? (value ?? "") : `${fields.get(open) ?? ""}\n${line}`);
  }
  const [text, constraint, context] = ["goal", "constraint", "context"].map(
    (name) => fields.get(name)?.trim() || undefined,
  );
  return text === undefined || text === "NOT SET" ? undefined : { text, constraint, context };
}

export function terms({ text, constraint, context, scope, checks }: StandingGoal): string {
  const details = [
    constraint && `Constraint: ${constraint}`,
    context && `Context: ${context}`,
    scope.length > 0 && `Scope: ${scope.join(", ")}`,
    checks.length > 0 && `Checks, which must all pass:\n- ${checks.join("\n- ")}`,
  ];
  return [text, details.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}

export function howToFinish({ checks, checksDecide }: StandingGoal, hasJudge: boolean): string {
  const finish = checksDecide
    ? 'The checks run again when you end your turn, and achieve the goal if they pass. Make them pass by doing the work, not by weakening them. If they pass too early, run `mission session judge --done false --reason "WHAT IS LEFT"`, and later the same with `true`.'
    : hasJudge
      ? JUDGE_DECIDES
      : 'When every part is done, run `mission session judge --done true --reason "EVIDENCE"`, where the evidence is a test result, a path or a command\'s output. Doubt means not done.';
  const caveat =
    checks.length > 0 && !checksDecide ? "The checks must pass, but can't show that the goal is met. " : "";
  return `${caveat}${finish} If it can't be done, run \`mission session judge --blocked --reason "EVIDENCE"\` and stop. If only the user can settle something, and no reasonable assumption will do, end your turn with a line that starts with \`QUESTION:\`. To wait for a job, wait inside a tool call: ending your turn to look again uses one up.`;
}

function notYet({ turnsUsed, maxTurns }: StandingGoal): string {
  return `Your standing goal is not achieved yet (turn ${turnsUsed} of ${maxTurns})`;
}

function reasonOf({ lastReason, judgedBy }: StandingGoal): string {
  return lastReason && judgedBy !== "checks" ? `Last verdict: ${lastReason}` : (lastReason ?? "");
}

/** What keeps the agent going. Only the reason is ever cut. */
export function continuationText(goal: StandingGoal, hasJudge: boolean): string {
  const opening = `${notYet(goal)}. Take the next step toward it.\n\nGoal:\n${terms(goal)}`;
  const closing = howToFinish(goal, hasJudge);
  const room = Math.max(0, LONGEST_INJECTION - opening.length - closing.length - 4);
  return [opening, cut(reasonOf(goal), room), closing].filter(Boolean).join("\n\n");
}

/** The same in one line, for a host that shows the person all of it. The rest goes with the agent's next tool call. */
export function continuationLine(goal: StandingGoal): string {
  const reason = clipped(goal.lastReason?.split("\n").at(-1) ?? "", LONGEST_IN_A_LINE);
  return `${notYet(goal)}. Go on with "${clipped(goal.text, LONGEST_IN_A_LINE)}".${reason && ` Last result: ${reason}`}`;
}

/** After the host has compacted or resumed the conversation. */
export function restatedText(goal: StandingGoal, hasJudge: boolean): string {
  return goal.state === "active"
    ? `This session has a standing goal (${goal.turnsUsed} of ${goal.maxTurns} turns used). Keep working toward it.\n\nGoal:\n${terms(goal)}\n\n${howToFinish(goal, hasJudge)}`
    : `This session has a standing goal, which is ${goal.state}. Don't take it up again unless the user asks.\n\nGoal:\n${terms(goal)}`;
}
