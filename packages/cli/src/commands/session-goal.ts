import { readFileSync } from "node:fs";
import { plain } from "@mission-ledger/core/plain";
import { approvalRequest, approve as approveChecks, listedChecks } from "@mission-ledger/hosts/approval";
import * as goals from "@mission-ledger/hosts/goal/goal";
import { record } from "@mission-ledger/hosts/record";
import { hasJudge } from "@mission-ledger/hosts/settings";
import { countTurn, type Judgement, judgeGoal, pauseGoal } from "@mission-ledger/session/gates";
import { JUDGE_DECIDES } from "@mission-ledger/session/goal-text";
import { goalJson, gradeText, progressText } from "@mission-ledger/session/goal-view";
import { CHECKS_INCONCLUSIVE } from "@mission-ledger/session/notices";
import type { SessionState } from "@mission-ledger/session/state";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { type Call, UsageError } from "../call.ts";
import { warn } from "../output.ts";
import type { Answer } from "../spec.ts";
import { sessionOf } from "./session-status.ts";

const TRUE_WORDS = ["true", "yes", "1"];
const FALSE_WORDS = ["false", "no", "0"];

function answer(state: SessionState, more: object = {}): Answer {
  const { goal } = state;
  return {
    json: { ok: true, goal: goal && goalJson(goal), ...more },
    text: goal ? plain(`The goal is ${progressText(goal)}. ${gradeText(state) ?? ""}`).trim() : "",
  };
}

function filled(call: Call, name: string): string[] {
  if (call.all(name).some((value) => !value.trim())) throw new UsageError(`--${name} must not be empty.`);
  return call.all(name);
}

export async function set(call: Call): Promise<Answer> {
  const typed = call.required("text");
  const text = typed === "-" ? readFileSync(0, "utf8").replace(/\r\n/g, "\n").trim() : typed;
  if (!text) throw new UsageError("--text - found nothing on standard input.");
  const terms = {
    text,
    maxTurns: call.count("max-turns", 1),
    checks: filled(call, "check"),
    scope: filled(call, "scope"),
    constraint: call.text("constraint")?.trim() || undefined,
    context: call.text("context")?.trim() || undefined,
  };
  const session = await sessionOf(call, "starts");
  const state = await goals.set(session, terms);
  const checksDecide = state.goal?.checksDecide;
  const warnings =
    terms.checks.length > 0 && !checksDecide ? [(await approvalRequest(session, state)) ?? CHECKS_INCONCLUSIVE] : [];
  for (const warning of warnings) warn(warning);
  const answered = answer(state, { warnings });
  return !checksDecide && hasJudge() ? { ...answered, text: `${answered.text}\n${JUDGE_DECIDES}` } : answered;
}

export async function approve(call: Call): Promise<Answer> {
  const session = await sessionOf(call);
  const checks = await approveChecks(session);
  const text = checks.length > 0 ? `These checks may run: ${listedChecks(checks)}` : "The goal has no checks.";
  return { ...answer(await session.ledger.state()), text };
}

export async function clear(call: Call): Promise<Answer> {
  await goals.clear(await sessionOf(call));
  return { json: { ok: true, goal: null, cleared: true }, text: "The session has no goal now." };
}

export async function tick(call: Call): Promise<Answer> {
  const session = await sessionOf(call);
  const state = await record(session, countTurn);
  return answer(await goals.gradeIfEnded(session, state));
}

export async function pause(call: Call): Promise<Answer> {
  return answer(await record(await sessionOf(call), (state, write) => pauseGoal(state, write)));
}

export async function resume(call: Call): Promise<Answer> {
  const from = call.text("from");
  return answer(await goals.resume(await sessionOf(call, from === undefined ? "changes" : "starts"), from));
}

function verdictOf(call: Call): Judgement["verdict"] {
  const word = call.choice("done", [...TRUE_WORDS, ...FALSE_WORDS]);
  const isDone = word !== undefined && TRUE_WORDS.includes(word);
  if (call.flag("blocked") ? isDone : word === undefined)
    throw new UsageError("Give one of --done BOOL and --blocked.");
  return call.flag("blocked") ? "blocked" : isDone ? "done" : "not-done";
}

export async function judge(call: Call): Promise<Answer> {
  const judgement = { verdict: verdictOf(call), reason: maskSecrets(call.required("reason")), hasJudge: hasJudge() };
  const done = judgement.verdict === "done";
  const session = await sessionOf(call);
  const state = await record(session, async (before, write) =>
    judgeGoal(before, write, judgement, await goals.failingIf(done && !before.closed, session, before)),
  );
  return answer(await goals.gradeIfEnded(session, state), { done });
}
