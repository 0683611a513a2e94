import { agentsOf } from "@mission-ledger/core/approval";
import { oneLine } from "@mission-ledger/core/plain";
import type { AgentSpec } from "@mission-ledger/core/schema/mission";
import type { MissionState } from "@mission-ledger/core/state";
import { shortened } from "@mission-ledger/core/words";

const LONGEST_NAME = 40;
/** Words that come before the program that matters: variables, options, and programs that start another. */
const PRELUDE = /^(?:\w+=.*|-.*|env|exec|npx|bunx|uvx|node|python3?|(?:ba|z)?sh)$/;
const SHELL_SYNTAX = /^(?:case|if|for|while|until|cd|set|export|[({].*)$/;
const MODEL = /(?:^| )(?:--model[ =]|-m )([\w./:[\]-]+)/;

/** A word or two that tells a mission's agents apart, such as `claude haiku` or `fix.sh`. */
export function agentName(spec: AgentSpec): string {
  const command = oneLine(
    typeof spec === "string" ? spec : "acp" in spec ? spec.acp : [spec.use, ...spec.args].join(" "),
  );
  const words = (command.match(/(?:[^ "']|"[^"]*"|'[^']*')+/g) ?? []).map((word) => word.replace(/["']/g, ""));
  const program = (words.find((word) => !PRELUDE.test(word)) ?? command).split("/").at(-1);
  if (SHELL_SYNTAX.test(program ?? "")) return "script";
  // After a shell command, `-m` is as likely to be a module or a message.
  const model = typeof spec === "string" ? undefined : MODEL.exec(command.slice(command.indexOf(program ?? "")))?.[1];
  return shortened([program, model].filter(Boolean).join(" "), LONGEST_NAME);
}

/** The names of the mission's agents, in order. Those that would read the same get their place in the list. */
export function agentNames({ approval }: MissionState): string[] {
  const names = approval ? agentsOf(approval.mission).map(agentName) : [];
  return names.map((name, index) =>
    names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} (${index + 1})`,
  );
}
