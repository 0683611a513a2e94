import { oneLine, plain } from "@mission-ledger/core/plain";
import { RefusalError } from "@mission-ledger/core/problem";
import { cut } from "@mission-ledger/core/words";
import { listSessions } from "@mission-ledger/hosts/resolve";
import { localZone, projectRoot } from "@mission-ledger/hosts/session";
import { readSettings, settingsOrFault } from "@mission-ledger/hosts/settings";
import { localMinute, segmentEnd } from "@mission-ledger/session/clock";
import { NO_GOAL } from "@mission-ledger/session/gates";
import { goalJson, standing } from "@mission-ledger/session/goal-view";
import { schedulesOf } from "@mission-ledger/session/schedule";
import type { Call } from "../call.ts";
import { warn } from "../output.ts";
import { sessionOf } from "../session-of.ts";
import { type Answer, UsageError } from "../spec.ts";

export async function status(call: Call): Promise<Answer> {
  const session = await sessionOf(call, { mayBeOnlyOne: true });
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
  const lines = [
    `Session ${oneLine(session.id)}: ${standing(goal)}${closed ? `; closed as ${closed.outcome}` : ""}.`,
    `Goal: ${goal.text}`,
    goal.constraint && `Constraint: ${goal.constraint}`,
    goal.context && `Context: ${goal.context}`,
    goal.scope.length > 0 && `Scope: ${goal.scope.join(", ")}`,
    ...goal.checks.map((check) => `Check: ${check}`),
    goal.lastReason && `Last reason: ${goal.lastReason}`,
    ...upcoming,
  ];
  const indented = lines.flatMap((line) => (line ? plain(line).replaceAll("\n", "\n  ") : []));
  const json = { ok: true, goal: goalJson(goal), session_id: session.id, closed: closed?.outcome ?? null, retros };
  return { json, text: indented.join("\n") };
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
    const stands = closed ? `closed as ${closed.outcome}` : goal ? standing(goal) : "no goal";
    return `${oneLine(id)}  ${stands}${goal ? `  ${cut(oneLine(goal.text), 60)}` : ""}`;
  });
  return { json: { ok: true, sessions: json, damaged }, text: rows.join("\n") || "There are no sessions here." };
}

export function bare(call: Call): Promise<Answer> {
  if (call.args[0] !== undefined) throw new UsageError(`"session ${call.args[0]}" is not a command.`);
  return status(call);
}
