import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { commandsOf, WHAT_MAY_RUN } from "./checks.ts";
import { listenToClaude } from "./claude-stream.ts";
import { flagValue, hasFlag } from "./flags.ts";
import type { Preset } from "./preset.ts";

const CAP_FLAG = "--max-budget-usd";
const SMALLEST_CAP = 0.000001;
/** With its usual ten, a refused key takes minutes to be reported. Longer waits are the runner's job. */
const RETRIES = "4";

export const claude: Preset = {
  program: "claude",
  install: "npm install --global @anthropic-ai/claude-code",
  reportsCost: true,
  launch: ({ mission, args, usdLeft }) => ({
    command: [
      "claude",
      ...permissions(mission, args),
      ...["--print", "--output-format", "stream-json", "--verbose"],
      ...args,
      ...spendingCap(args, usdLeft),
    ],
    env: { CLAUDE_CODE_MAX_RETRIES: process.env.CLAUDE_CODE_MAX_RETRIES ?? RETRIES },
    ...listenToClaude(),
  }),
};

function permissions(mission: ApprovedMission | undefined, args: string[]): string[] {
  const rules = commandsOf(mission).map((command) => `Bash(${command.replace(/[\\()]/g, "\\$&")})`);
  // The flag ends a rule at its first closing parenthesis, escaped or not. Settings take a rule whole.
  const nested = rules.filter((rule) => rule.includes("\\)"));
  const flat = rules.filter((rule) => !nested.includes(rule));
  const hasOwnMode = hasFlag(args, "--permission-mode", "--dangerously-skip-permissions");
  return [
    ...(hasOwnMode ? [] : ["--permission-mode", "acceptEdits", "--append-system-prompt", WHAT_MAY_RUN]),
    ...(flat.length > 0 ? ["--allowedTools", ...flat] : []),
    ...(nested.length > 0 ? ["--settings", JSON.stringify({ permissions: { allow: nested } })] : []),
  ];
}

/** The last cap given is the one that counts, so a person's own stands unless less than that is left. */
function spendingCap(args: string[], usdLeft: number | undefined): string[] {
  if (usdLeft === undefined || Number(flagValue(args, CAP_FLAG)) <= usdLeft) return [];
  return [CAP_FLAG, String(Math.max(Number(usdLeft.toFixed(6)), SMALLEST_CAP))];
}
