import { appended, evaluated, executed } from "../appended.ts";
import { type Call, UsageError } from "../call.ts";
import { folderOf } from "../open.ts";
import { personOf } from "../person.ts";
import type { Answer } from "../spec.ts";

// The commands that are one gate each.

export async function evaluate(call: Call): Promise<Answer> {
  return evaluated(call, await folderOf(call).append({ type: "evaluate" }));
}

export async function deriveGoal(call: Call): Promise<Answer> {
  const top = call.count("top", 1);
  const source = { type: "deriveGoal", eval: call.text("eval") } as const;
  if (!call.flag("pick")) return executed(call, { ...source, top });
  const pick = call
    .all("pick")
    .flatMap((ids) => ids.split(",").map((id) => id.trim()))
    .filter(Boolean);
  if (top !== undefined || pick.length === 0)
    throw new UsageError("--pick takes one or more gaps, and can't stand beside --top.");
  return executed(call, { ...source, pick, by: await personOf(call) });
}

export function createIntents(call: Call): Promise<Answer> {
  return executed(call, { type: "createIntents", goal: call.args[0] });
}

export function endGoal(call: Call, type: "closeGoal" | "retireGoal"): Promise<Answer> {
  return executed(call, { type, goal: call.args[0], eval: call.text("eval") });
}

export function newIntent(call: Call): Promise<Answer> {
  const [goal, target, reason] = [call.text("goal"), call.text("target"), call.text("reason")];
  return executed(call, { type: "newIntent", gap: call.required("gap"), goal, target, reason });
}

export function startSprint(call: Call): Promise<Answer> {
  return executed(call, {
    type: "startSprint",
    intent: call.args[0],
    goal: call.text("goal"),
    plan: call.text("plan"),
  });
}

export function skipSprint(call: Call): Promise<Answer> {
  return executed(call, { type: "skipSprint", intent: call.args[0], goal: call.text("goal") });
}

export function closeSprint(call: Call): Promise<Answer> {
  const [usd, tokens, retryAt] = [call.number("usd"), call.count("tokens"), call.instant("retry-at")];
  const outcome = call.choice("outcome", ["done", "failed", "aborted"]);
  if (retryAt !== undefined && outcome !== "aborted") throw new UsageError("--retry-at goes with --outcome aborted.");
  const usage = usd === undefined && tokens === undefined ? undefined : { usd, tokens };
  return executed(call, {
    type: "closeSprint",
    sprint: call.args[0],
    outcome,
    note: call.text("note"),
    usage,
    retryAt,
    unfinished: call.flag("unfinished") || undefined,
    question: call.flag("question") ? call.required("question") : undefined,
  });
}

/** A command that is pasted from a view as it stands would tell the agent nothing. */
function ownWords(text: string): string {
  if (["…", "TEXT", "ANSWER"].includes(text)) throw new UsageError(`Put your own words in place of "${text}".`);
  return text;
}

export async function hint(call: Call): Promise<Answer> {
  const [by, text, gap] = [await personOf(call), call.args[0]?.trim(), call.text("gap")];
  if (!call.flag("clear")) {
    if (!text) throw new UsageError("TEXT is missing.");
    return appended(await folderOf(call).hint({ by, text: ownWords(text), gap }));
  }
  if (text !== undefined || gap !== undefined)
    throw new UsageError("--clear takes back every hint, so it stands alone.");
  return appended(await folderOf(call).clearHints({ by }));
}

export async function skip(call: Call): Promise<Answer> {
  return appended(await folderOf(call).skip({ by: await personOf(call), gap: call.args[0] ?? "" }));
}

export async function lift(call: Call): Promise<Answer> {
  return appended(await folderOf(call).lift({ goal: call.args[0], by: await personOf(call) }));
}

export async function stop(call: Call): Promise<Answer> {
  const folder = folderOf(call);
  const by = folder.home.isAgent ? undefined : await personOf(call);
  return appended(await folder.stop({ by, reason: call.text("reason") }));
}

export async function resume(call: Call): Promise<Answer> {
  return appended(await folderOf(call).resume({ by: await personOf(call), reason: call.text("reason") }));
}

export async function review(call: Call, type: "accept" | "reject"): Promise<Answer> {
  const by = await personOf(call);
  const reason = type === "reject" ? ownWords(call.required("reason")) : call.text("reason");
  const [criterion, all] = [call.args[0], type === "accept" && call.flag("all")];
  if (all && criterion !== undefined) throw new UsageError("--all accepts every proposal, so it takes no ID.");
  if (!all && criterion === undefined) throw new UsageError("ID is missing.");
  return appended(await folderOf(call)[type]({ by, reason, ...(all ? { all } : { criterion }) }));
}

export async function emit(call: Call): Promise<Answer> {
  const data = readData(call.text("data") ?? "{}");
  return executed(call, { type: "emit", event: call.args[0] ?? "", data });
}

function readData(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`--data is not JSON: ${(error as SyntaxError).message}`);
  }
}
