import { createInterface } from "node:readline/promises";
import { plain } from "@mission-ledger/core/plain";
import { agentRetroPath, canTakeOver, installInto, takeOver } from "@mission-ledger/hosts/install/install";
import { HOSTS, hasOurStatusLine, programAt } from "@mission-ledger/hosts/install/plan";
import type { Host } from "@mission-ledger/hosts/install/skill";
import { projectRoot } from "@mission-ledger/hosts/session";
import { canAsk } from "../ask.ts";
import { type Call, UsageError } from "../call.ts";
import type { Answer } from "../spec.ts";

const UNPROMPTED = "The agent may now run `mission session verdict`, `judge` and `status` without a permission prompt.";
const OWN_STATUS_LINE =
  "Your own status line was left as it is. To show the goal in it, have it pipe its input to `mission session statusline`.";
const NEXT_STEPS: Record<Host, string[]> = {
  claude: [UNPROMPTED, "Start Claude Code, and type: /mission YOUR GOAL"],
  codex: [
    UNPROMPTED,
    "Codex skips hooks until you trust them: start it, trust this folder, and review them with /hooks.",
    "Then type: $mission YOUR GOAL",
  ],
  pi: ["Start pi, trust the project if it asks, and type: /mission YOUR GOAL"],
  omp: ["Start OMP, and type: /mission YOUR GOAL"],
};

function target(call: Call): [host: Host, root: string | undefined] {
  const host = HOSTS.find((name) => name === call.args[0]?.toLowerCase());
  if (!host) throw new UsageError(`The host is one of ${HOSTS.join(", ")}, not "${call.args[0]}".`);
  return [host, call.flag("user") ? undefined : projectRoot(call.cwd)];
}

export async function install(call: Call): Promise<Answer> {
  const [host, root] = target(call);
  if (call.flag("take-over") && host !== "omp") throw new UsageError("--take-over is for omp.");
  const program = programAt(process.argv[1] ?? "");
  const changed = await installInto(host, root, program);
  const notes = [...NEXT_STEPS[host]];
  if (host === "claude" && !hasOurStatusLine(root)) notes.unshift(OWN_STATUS_LINE);
  if (program.shell !== "mission")
    notes.push(
      "`mission` is not on your PATH, so its full path was written. The agent needs it too: put it there, then install again.",
    );
  if (host === "omp" && canTakeOver()) {
    if (await wantsTakeOver(call)) {
      changed.push(takeOver());
      notes.push(`Remove the extension that read ${agentRetroPath()}, or each retro will come twice.`);
    } else notes.push(`To take over the schedules in ${agentRetroPath()}, run this again with --take-over.`);
  }
  const lines =
    changed.length > 0 ? changed.map((path) => `Wrote ${path}`) : ["It is installed already. Nothing changed."];
  return { json: { ok: true, host, changed, notes }, text: plain([...lines, ...notes].join("\n")) };
}

async function wantsTakeOver(call: Call): Promise<boolean> {
  if (call.flag("take-over") || call.json || !canAsk()) return call.flag("take-over");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await terminal
    .question(plain(`Take over the schedules in ${agentRetroPath()}? [y/N] `))
    .catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(reply.trim());
}

export async function uninstall(call: Call): Promise<Answer> {
  const [host, root] = target(call);
  const changed = await installInto(host, root, undefined);
  const text =
    changed.map((path) => `Removed our part of ${path}`).join("\n") || "It was not installed. Nothing changed.";
  return { json: { ok: true, host, changed }, text: plain(text) };
}
