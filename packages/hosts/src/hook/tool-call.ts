import { isWatched, type Schedule } from "@mission-ledger/session/schedule";
import { noteCall } from "../calls.ts";
import { retroDue } from "../due.ts";
import type { Session } from "../session.ts";
import { readSettings } from "../settings.ts";
import { isAttached } from "./attached.ts";
import type { HookAnswer, HookInput } from "./input.ts";

/** This runs after every tool call, so all that writes to the ledger is loaded only when there is something to write. */
export async function onToolCall(session: Session, input: HookInput): Promise<HookAnswer> {
  const state = await session.ledger.state();
  // An active goal's calls are noted even if the settings are broken, or the agent would seem to be only talking.
  if (!isWatched(state, []) && !isWatched(state, readSettings(session.root).retros)) return {};
  if (!isAttached(state, input)) await (await import("./attach.ts")).attach(session, input);
  noteCall(session, input.tool, input.intent);
  if (input.isInterrupt) return (await import("./turn.ts")).onInterrupt(session);
  // A subagent has a task of its own, and the agent that has the goal would never see the retro.
  return input.isSubagent ? {} : onTimer(session);
}

export async function onTimer(session: Session): Promise<HookAnswer> {
  const { retros } = readSettings(session.root);
  return retroDue(session, await session.ledger.state(), retros) ? deliver(session, retros) : {};
}

async function deliver(session: Session, retros: Schedule[] | undefined): Promise<HookAnswer> {
  const { LONGEST_INJECTION } = await import("@mission-ledger/session/goal-text");
  const delivery = await (await import("../retro.ts")).fireRetro(session, retros, LONGEST_INJECTION);
  return { context: delivery?.retro.text, notices: delivery?.warnings ?? [] };
}
