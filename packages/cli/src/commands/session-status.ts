import { oneLine, plain } from "@mission-ledger/core/plain";
import { RefusalError } from "@mission-ledger/core/problem";
import { cut } from "@mission-ledger/core/words";
import { approvalRequest } from "@mission-ledger/hosts/approval";
import { enclosingIds } from "@mission-ledger/hosts/environment";
import { masked } from "@mission-ledger/hosts/masked";
import { listSessions, resolveSession, type SessionRequest } from "@mission-ledger/hosts/resolve";
import { localZone, openSession, projectRoot, type Session } from "@mission-ledger/hosts/session";
import { hasJudge, readSettings, settingsOrFault } from "@mission-ledger/hosts/settings";
import { localMinute, segmentEnd } from "@mission-ledger/session/clock";
import { NO_GOAL } from "@mission-ledger/session/gates";
import { howToFinish } from "@mission-ledger/session/goal-text";
import { goalJson, progressText, reviewJson, reviewLines } from "@mission-ledger/session/goal-view";
import { CHECKS_INCONCLUSIVE, waitingText } from "@mission-ledger/session/notices";
import { schedulesOf } from "@mission-ledger/session/schedule";
import { isUnfinished } from "@mission-ledger/session/state";
import { type Call, UsageError } from "../call.ts";
import { warn } from "../output.ts";
import type { Answer } from "../spec.ts";

/** The session that `--session` or the host's environment names, or else the only active one. */
export function sessionOf(call: Call, use: SessionRequest["use"] = "changes"): Promise<Session> {
  return resolveSession({ cwd: call.cwd, id: call.text("session") ?? call.text("session-id"), now: call.now, use });
}

export async function status(call: Call): Promise<Answer> {
  return statusOf(await sessionOf(call, "reads"), call);
}

/** What `mission status` shows in a folder with no mission. Undefined if no open session has a goal either. */
export async function statusWithoutMission(call: Call): Promise<Answer | undefined> {
  const root = projectRoot(call.cwd);
  const withGoals = (await listSessions(root)).sessions.filter(({ state }) => state.goal && !state.closed);
  if (withGoals.length === 0) return undefined;
  const likeliest = await sessionOf(call, "reads").catch((error: unknown) => {
    if (!(error instanceof RefusalError)) throw error;
  });
  const shown = withGoals.length === 1 ? withGoals[0] : withGoals.find(({ id }) => id === likeliest?.id);
  const answer = await (shown ? statusOf(openSession(root, shown.id, call.now), call) : list(call));
  return masked({
    ...answer,
    text: `${answer.text}\n\nThere is no mission here. \`mission plan\` makes one of a session's goal.`,
  });
}

async function statusOf(session: Session, call: Call): Promise<Answer> {
  const state = await session.ledger.state();
  const settings = settingsOrFault(() => readSettings(session.root));
  if (settings.fault) warn(settings.fault);
  for (const warning of settings.warnings) warn(warning);
  const retros = schedulesOf(state, settings.retros).map(({ name, intervalMs }) => ({
    name,
    next: new Date(segmentEnd(Date.parse(call.now()), intervalMs, localZone)).toISOString(),
  }));
  const upcoming = retros.map(({ name, next }) => `Next ${name} retro: ${localMinute(next, localZone)}`);
  const { goal, closed } = state;
  if (!goal) throw new RefusalError({ ...NO_GOAL, message: [NO_GOAL.message, ...upcoming].join("\n") });
  const request = isUnfinished(state) ? await approvalRequest(session, state) : undefined;
  const isAgents = enclosingIds().includes(session.id);
  const lines = [
    `Session ${oneLine(session.id)}: ${progressText(goal)}${closed ? `; closed as ${closed.outcome}` : ""}.`,
    `Goal: ${goal.text}`,
    goal.constraint && `Constraint: ${goal.constraint}`,
    goal.context && `Context: ${goal.context}`,
    goal.scope.length > 0 && `Scope: ${goal.scope.join(", ")}`,
    ...goal.checks.map((check) => `Check: ${check}`),
    request ?? (goal.checks.length > 0 && !goal.checksDecide && CHECKS_INCONCLUSIVE),
    goal.lastReason && `Last reason: ${goal.lastReason}`,
    goal.state === "active" && goal.waiting && waitingText(goal.waiting),
    ...reviewLines(state),
    ...upcoming,
    goal.state === "active" && isAgents && `How to finish: ${howToFinish(goal, hasJudge())}`,
  ];
  const indented = lines.flatMap((line) => (line ? plain(line).replaceAll("\n", "\n  ") : []));
  const json = { ok: true, goal: goalJson(goal), session_id: session.id, closed: closed?.outcome ?? null, retros };
  return { json: { ...json, ...reviewJson(state) }, text: indented.join("\n") };
}

export async function list(call: Call): Promise<Answer> {
  const { sessions, damaged } = await listSessions(projectRoot(call.cwd));
  for (const { key, message } of damaged) warn(`Session ${key} can't be read. ${message}`);
  const json = sessions.map(({ id, state: { goal, closed, host, updatedAt } }) => ({
    id,
    host,
    closed: closed?.outcome ?? null,
    updated_utc: updatedAt,
    goal: goal && goalJson(goal),
  }));
  const rows = sessions.map(({ id, state: { goal, closed } }) => {
    const stands = closed ? `closed as ${closed.outcome}` : goal ? progressText(goal) : "no goal";
    return `${oneLine(id)}  ${stands}${goal ? `  ${cut(oneLine(masked(goal.text)), 60)}` : ""}`;
  });
  return { json: { ok: true, sessions: json, damaged }, text: rows.join("\n") || "There are no sessions here." };
}

export function bare(call: Call): Promise<Answer> {
  if (call.args[0] !== undefined) throw new UsageError(`"session ${call.args[0]}" is not a command.`);
  return status(call);
}
