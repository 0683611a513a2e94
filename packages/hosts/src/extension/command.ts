import { setTimeout as sleep } from "node:timers/promises";
import { type Context, type HostApi, tell } from "./host-api.ts";
import type { Link } from "./link.ts";

const SUBCOMMAND = /^(status|pause|clear|continue|retro|close|resume)?$|^(resume)\s+--from[\s=]+(.+)$/i;
const CLOSE =
  'Close this session\'s goal: run `mission session close --outcome achieved|partial|missed|superseded --note "…"` with the outcome that the evidence supports.';
const START_MS = 10_000;
const SETTLED_MS = 1000;
const POLL_MS = 20;

/** `/mission`. The goal goes to the ledger as it was typed, with no model in between. */
export async function missionCommand(api: HostApi, link: Link, typed: string, context: Context): Promise<void> {
  const session = async (args: string[], input?: string): Promise<string | undefined> => {
    const id = `--session=${context.sessionManager.getSessionId()}`;
    const { ok, out, error } = await link.run(context, ["session", ...args, id], input);
    if (!ok) tell(context, error);
    return ok ? out : undefined;
  };
  const work = async (): Promise<void> => {
    const restated = (await link.ask(context, "SessionStart")).hookSpecificOutput?.additionalContext;
    if (restated) await prompt(api, link, context, restated);
    else tell(context, "There is no unfinished goal to work on.");
  };

  const match = SUBCOMMAND.exec(typed.trim());
  const name = match ? (match[1] ?? match[2] ?? "status").toLowerCase() : "set";
  if (name === "set" || name === "resume") {
    const flags = name === "set" ? ["--text", "-"] : match?.[3] ? [`--from=${match[3]}`] : [];
    if ((await session([name, ...flags], typed)) !== undefined) await work();
  } else if (name === "continue") await work();
  else if (name === "close") await prompt(api, link, context, CLOSE);
  else {
    const out = await session(name === "retro" ? ["retro", "--name", "full"] : [name]);
    if (out && name === "retro") await prompt(api, link, context, out);
    else if (out) tell(context, out);
  }
}

async function prompt(api: HostApi, link: Link, context: Context, text: string): Promise<void> {
  api.sendUserMessage(text, context.isIdle() ? undefined : { deliverAs: "followUp" });
  if (context.hasUI) return;
  // Headless, the host exits as soon as the command returns. OMP is briefly idle between a stop and its continuation.
  for (let waited = 0; context.isIdle() && waited < START_MS; waited += POLL_MS) await sleep(POLL_MS);
  for (let idle = 0; idle < SETTLED_MS; idle = context.isIdle() && !link.isAsking ? idle + POLL_MS : 0)
    await sleep(POLL_MS);
}
