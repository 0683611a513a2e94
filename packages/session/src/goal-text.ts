import { cut } from "@mission-ledger/core/words";
import { localMinute, type Zone } from "./clock.ts";
import type { StandingGoal } from "./state.ts";

/** Hosts cut, or move to a file, a hook's text that reaches 10,000 characters. */
export const LONGEST_INJECTION = 9900;

export const JUDGE_DECIDES =
  "The user's judge decides when the goal is done, so don't declare it done yourself. When every part is done, end your turn with the evidence: a test result, a path or a command's output.";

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

function terms({ text, constraint, context, scope, checks }: StandingGoal): string {
  const details = [
    constraint && `Constraint: ${constraint}`,
    context && `Context: ${context}`,
    scope.length > 0 && `Scope: ${scope.join(", ")}`,
    checks.length > 0 && `Checks, which must all pass:\n- ${checks.join("\n- ")}`,
  ];
  return [text, details.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}

function howToFinish({ checks }: StandingGoal, hasJudge: boolean): string {
  const finish =
    checks.length > 0
      ? "The checks run again when you end your turn. Make them pass by doing the work, not by weakening them."
      : hasJudge
        ? JUDGE_DECIDES
        : 'When every part is done, run `mission session judge --done true --reason "EVIDENCE"`, where the evidence is a test result, a path or a command\'s output. Doubt means not done.';
  return `${finish} If it can't be done, run \`mission session judge --blocked --reason "EVIDENCE"\` and stop. To wait for a job, wait inside a tool call: ending your turn uses one up.`;
}

/** What keeps the agent going. Only the reason is ever cut. */
export function continuationText(goal: StandingGoal, hasJudge: boolean): string {
  const opening = `Your standing goal is not achieved yet (turn ${goal.turnsUsed} of ${goal.maxTurns}). Take the next step toward it.\n\nGoal:\n${terms(goal)}`;
  const closing = howToFinish(goal, hasJudge);
  const room = Math.max(0, LONGEST_INJECTION - opening.length - closing.length - 4);
  const reason =
    goal.lastReason && cut(goal.checks.length > 0 ? goal.lastReason : `Last verdict: ${goal.lastReason}`, room);
  return [opening, reason, closing].filter(Boolean).join("\n\n");
}

/** After the host has compacted or resumed the conversation. */
export function restatedText(goal: StandingGoal, hasJudge: boolean): string {
  return goal.state === "active"
    ? `This session has a standing goal (${goal.turnsUsed} of ${goal.maxTurns} turns used). Keep working toward it.\n\nGoal:\n${terms(goal)}\n\n${howToFinish(goal, hasJudge)}`
    : `This session has a standing goal, which is ${goal.state}. Don't take it up again unless the user asks.\n\nGoal:\n${terms(goal)}`;
}
