import { resolve } from "node:path";
import { agentsOf } from "@mission-ledger/core/approval";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { AgentSpec, ApprovedMission } from "@mission-ledger/core/schema/mission";
import { agentName } from "@mission-ledger/views/agent-name";
import which from "which";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { pi } from "./pi.ts";
import type { Launch, LaunchRequest, Preset } from "./preset.ts";
import type { Preparing } from "./settings/prepare.ts";

const PRESETS = new Map<string, Preset>(Object.entries({ claude, codex, pi }));
/** The ACP agents that are tested. Any other can be named by its command. */
const ACP_AGENTS = new Map([
  ["opencode", { acp: "opencode acp", install: "npm install --global opencode-ai" }],
  ["gemini", { acp: "gemini --acp", install: "npm install --global @google/gemini-cli" }],
]);
/** The program of a command that is plain enough to be looked for on the PATH. */
const PROGRAM = /^\s*(?!(?:exec|command|eval)\s)(\w[\w.-]*)(?:\s[^;&|\n]*)?$/;

/** How to start one agent. */
export interface Launcher extends Pick<Preparing, "words" | "isHost" | "args"> {
  allow: string[];
  launch(request: LaunchRequest): Promise<Launch>;
}

export interface KnownAgent {
  name: string;
  /** As a mission file has it. */
  agent: string | { acp: string };
  /** Whether a budget in dollars can be relied on. */
  reportsCost: boolean;
}

/** The agents that `init` looks for, in the order that it prefers them. */
export const KNOWN_AGENTS: KnownAgent[] = [
  ...[...PRESETS].map(([name, { reportsCost }]) => ({ name, agent: name, reportsCost })),
  ...[...ACP_AGENTS].map(([name, { acp }]) => ({ name, agent: { acp }, reportsCost: false })),
];

/** It looks on the PATH, and starts nothing. */
export function installedAgents(): KnownAgent[] {
  return KNOWN_AGENTS.filter(({ name }) => which.sync(name, { nothrow: true }) !== null);
}

/** How to start an agent. Throws a `RefusalError` before a sprint is spent on one that can't run. */
export function launcherFor(spec: AgentSpec | undefined): Launcher {
  if (typeof spec === "object" && "acp" in spec) {
    const program = PROGRAM.exec(spec.acp)?.[1];
    if (program) pathOf(program, ACP_AGENTS.get(program)?.install);
    return {
      ...commandLauncher(spec.acp),
      isHost: true,
      allow: spec.allow,
      launch: async (request) => (await import("./acp.ts")).launchAcp(request, agentName(spec), spec.acp),
    };
  }
  const [name, preset] = presetOf(spec);
  if (preset) {
    // Found here, since the PATH of a private checkout leaves out what is installed only in the person's own.
    const program = pathOf(name, preset.install);
    const { args = [], allow = [] } = typeof spec === "object" ? spec : {};
    return {
      words: [name],
      isHost: true,
      args,
      allow,
      async launch(request): Promise<Launch> {
        const { args: all, ...launch } = preset.launch(request);
        return { ...launch, command: [program, ...all] };
      },
    };
  }
  if (typeof spec === "string") return commandLauncher(spec);
  throw new RefusalError(
    problem("no-agent", "The mission names no agent. Add `agent: claude`, `codex`, `pi` or a shell command to it."),
  );
}

/** For a shell command, or a program and its arguments. */
export function commandLauncher(command: string | string[]): Launcher {
  const words = [command].flat().flatMap((part) => part.split(/[\s"';&|()`]+/));
  return { words, isHost: false, args: words, allow: [], launch: async () => ({ command }) };
}

function presetOf(spec: Exclude<AgentSpec, { acp: string }> | undefined): [name: string, Preset | undefined] {
  const name = (typeof spec === "object" ? spec.use : spec?.trim().toLowerCase()) ?? "";
  return [name, PRESETS.get(name)];
}

function pathOf(program: string, install: string | undefined): string {
  const path = which.sync(program, { nothrow: true });
  if (path !== null) return resolve(path);
  throw new RefusalError(problem("agent-missing", `The mission's agent, ${program}, is not on the PATH.`, install));
}

/** Says which of the mission's agents can spend more than its budget sees. */
export function costWarning(mission: ApprovedMission): string | undefined {
  const { usd, tokens } = mission.budget;
  const workers = agentsOf(mission);
  const specs = [...workers, ...(mission.judge ? [mission.judge] : [])];
  const warnings = (workers.length > 0 ? specs : [undefined, ...specs]).map((spec) => {
    if (typeof spec === "object" && "acp" in spec) {
      const units = [usd !== undefined && "usd", tokens !== undefined && "tokens"].filter(Boolean).join(" and ");
      return (
        units &&
        `What ${agentName(spec)} reports of its usage is a lower bound, so it can go past the budget in ${units}. Budget in sprints too.`
      );
    }
    const [name, preset] = presetOf(spec);
    if (usd === undefined || preset?.reportsCost) return "";
    const effect = specs.length > 1 ? "leaves out what it spends" : "will never be reached";
    return preset
      ? `${name} reports no cost, so the budget in usd ${effect}. Budget in tokens or sprints.`
      : "The budget in usd counts only the cost that the agent writes to $MISSION_RESULT. If it reports no cost, that budget is never reached.";
  });
  return [...new Set(warnings)].filter(Boolean).join(" ") || undefined;
}
