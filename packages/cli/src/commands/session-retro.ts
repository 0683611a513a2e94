import { oneLine, plain } from "@mission-ledger/core/plain";
import { isDuration } from "@mission-ledger/core/schema/typed-time";
import { durationMs } from "@mission-ledger/core/time";
import { counted } from "@mission-ledger/core/words";
import { noteCall } from "@mission-ledger/hosts/calls";
import { beginWatchingFiles, treeOf } from "@mission-ledger/hosts/files";
import { prune as pruneSessions } from "@mission-ledger/hosts/goal/archive";
import { close as closeAndArchive, failingIf } from "@mission-ledger/hosts/goal/goal";
import { open, record } from "@mission-ledger/hosts/record";
import { fireRetro, retroNow } from "@mission-ledger/hosts/retro";
import { projectRoot } from "@mission-ledger/hosts/session";
import { readSettings } from "@mission-ledger/hosts/settings";
import { OUTCOME_NAMES } from "@mission-ledger/session/archive";
import { OUTCOMES, VERDICTS } from "@mission-ledger/session/events";
import { answerRetro } from "@mission-ledger/session/gates";
import { goalJson, reviewJson, reviewLines } from "@mission-ledger/session/goal-view";
import { VERDICT_NAMES } from "@mission-ledger/session/notices";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { type Call, UsageError } from "../call.ts";
import { warn } from "../output.ts";
import type { Answer } from "../spec.ts";
import { sessionOf } from "./session-status.ts";

function freeText(call: Call, name: string): string | undefined {
  return maskSecrets(call.text(name) ?? "").trim() || undefined;
}

export async function activity(call: Call): Promise<Answer> {
  const tool = call.required("tool");
  const session = await sessionOf(call, "starts");
  if (await open(session)) await beginWatchingFiles(session);
  noteCall(session, tool, call.text("intent"));
  return { json: { ok: true } };
}

export async function retro(call: Call): Promise<Answer> {
  const session = await sessionOf(call, "reads");
  const { retros, warnings } = readSettings(session.root);
  const name = call.text("name")?.trim().toLowerCase();
  const delivery = await (name === undefined ? fireRetro(session, retros) : retroNow(session, retros, name));
  for (const warning of [...warnings, ...(delivery?.warnings ?? [])]) warn(warning);
  return { json: { retro: delivery?.retro ?? null }, text: delivery && plain(delivery.retro.text) };
}

export async function verdict(call: Call): Promise<Answer> {
  const typed = call.args[0] ?? "";
  const given = VERDICTS.find((word) => word === typed.trim().toLowerCase().replace(/[\s_]/g, "-"));
  if (!given) throw new UsageError(`The verdict is one of ${VERDICTS.join(", ")}, not "${typed}".`);
  const answer = { verdict: given, cause: freeText(call, "cause"), next: freeText(call, "next") };
  if (given === "drifted" && !answer.cause) throw new UsageError("drifted needs --cause: what led the work astray.");
  const session = await sessionOf(call);
  const { goal } = await record(session, async (state, write) => {
    const tree = state.goal?.checksDecide ? await treeOf(session.root) : undefined;
    return answerRetro(write, { ...answer, tree }, await failingIf(given === "done", session, state));
  });
  return { json: { ok: true, ...answer, goal: goal && goalJson(goal) }, text: `Recorded: ${VERDICT_NAMES[given]}.` };
}

export async function close(call: Call): Promise<Answer> {
  const outcome = call.choice("outcome", OUTCOMES);
  if (!outcome) throw new UsageError(`--outcome is required: one of ${OUTCOMES.join(", ")}.`);
  const session = await sessionOf(call);
  for (const warning of readSettings(session.root).warnings) warn(warning);
  const { state, archive } = await closeAndArchive(session, { outcome, note: freeText(call, "note") });
  return {
    json: { ok: true, outcome, archive, goal: state.goal && goalJson(state.goal), ...reviewJson(state) },
    text: [`Closed as ${OUTCOME_NAMES[outcome]}, and archived in ${archive}`, ...reviewLines(state)]
      .map(oneLine)
      .join("\n"),
  };
}

export async function prune(call: Call): Promise<Answer> {
  const age = call.text("older-than")?.trim() ?? "30d";
  if (!isDuration(age)) throw new UsageError(`--older-than takes a length of time, such as 7d, not "${age}".`);
  const removed = await pruneSessions(projectRoot(call.cwd), durationMs(age), call.now);
  return { json: { ok: true, removed }, text: `Removed ${counted(removed.length, "session")}.` };
}
