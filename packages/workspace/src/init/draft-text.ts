import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { stringify } from "yaml";

/** A mission that `init` proposes. */
export interface Draft {
  /** Where editors find the JSON Schema, from the mission's folder. */
  schema: string | undefined;
  mission: string;
  criteria: WrittenCriterion[];
  settings: string[];
  /** One pattern for the settings that don't exist yet. */
  newSettings: string | undefined;
  tests: string[];
  agent: { name: string; reportsCost: boolean } | undefined;
}

const ABOUT_CRITERIA = `# The mission is met when every criterion passes. They are worked on in this order.
# Those that pass already keep the agent from breaking things. The work is in those that fail.`;
const MORE_CRITERIA = `  # A command that must exit 0:
  # - id: accepts-semicolons
  #   check: ./import fixtures/semicolons.csv
  # A number to move, printed on the command's last line. Each gain counts as progress:
  # - id: p50-ms
  #   measure: ./bench.sh
  #   target: "<= 70"`;
const ABOUT_REVIEW = `  # No command measures this, so the run ends by asking you to accept or reject the work.
  # A check that fails today is better: the agent keeps trying until it passes.`;
const ABOUT_PROTECT = `# An agent that can edit a check can make it pass. If it changes these, they are put back.
# So if a check faults one of them, fix that yourself before you approve.`;

export function draftText({ schema, mission, criteria, agent, ...protection }: Draft): string {
  const listed = criteria.map((one) => `${one.review === undefined ? "" : `${ABOUT_REVIEW}\n`}${item(one)}`);
  const sections = [
    [schema && `# yaml-language-server: $schema=${schema}`, yaml({ mission })],
    [ABOUT_CRITERIA, "criteria:", ...listed, MORE_CRITERIA],
    [ABOUT_PROTECT, ...protectLines(protection)],
    [
      "# Repeated to the agent in every brief.",
      "constraints:",
      "  - Fix the cause. Don't skip, weaken or special-case a test or a check.",
    ],
    [
      "# claude, codex, pi, or any shell command that reads its brief on stdin.",
      agent ? `agent: ${agent.name}` : "# agent: claude",
    ],
    [
      "# The run stops when any of these is spent. There are also tokens and a deadline.",
      "budget:",
      "  sprints: 30",
      agent?.reportsCost && "  usd: 20",
    ],
  ];
  return `${sections.map((lines) => lines.filter(Boolean).join("\n")).join("\n\n")}\n`;
}

function protectLines({ settings, newSettings, tests }: Pick<Draft, "settings" | "newSettings" | "tests">): string[] {
  if (settings.length + tests.length === 0) return ["# protect: [bench.sh, { path: test/**, allowNew: true }]"];
  return [
    "protect:",
    ...settings.map(item),
    ...tests.map(
      (path) => `  - ${stringify({ path, allowNew: true }, { collectionStyle: "flow", lineWidth: 0 }).trim()}`,
    ),
    ...(newSettings ? ["  # Adding one of these would also change what the checks do.", item(newSettings)] : []),
  ];
}

function item(value: unknown): string {
  return yaml([value]).replaceAll(/(?<=^|\n)(?!\n)/g, "  ");
}

function yaml(value: unknown): string {
  return stringify(value, { lineWidth: 0, blockQuote: false }).trimEnd();
}
