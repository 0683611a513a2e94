import * as z from "zod/mini";
import { count, instant, names, optionalText, positiveCount } from "./fields.ts";

// These describe what a ledger holds. They are looser than what may be written, so old ledgers keep opening.

export const criterion = z.object({
  id: z.string(),
  title: optionalText,
  description: optionalText,
  check: optionalText,
  measure: optionalText,
  count: optionalText,
  target: optionalText,
  step: z.optional(z.number()),
  retries: z.optional(count),
  confirm: z.optional(positiveCount),
  timeout: optionalText,
  review: optionalText,
  extract: optionalText,
  json: optionalText,
  invalid: optionalText,
  junit: optionalText,
  judge: optionalText,
  manual: z.optional(z.boolean()),
  after: z.optional(z.union([z.literal("all"), names])),
});

const preset = z.object({ use: z.string(), args: names, allow: z.optional(names) });
const agentSpec = z.union([z.string(), preset, z.object({ acp: z.string(), allow: names })]);

export const protection = z.object({
  path: z.string(),
  allowNew: z.boolean(),
  allowEdits: z.optional(z.boolean()),
  allowKeys: z.optional(z.array(z.string())),
});

export const mission = z.object({
  mission: z.string(),
  criteria: z.array(criterion),
  protect: z.array(protection),
  constraints: names,
  context: names,
  mode: z.enum(["autonomous", "spoon-fed"]),
  agent: z.optional(z.union([z.string(), preset])),
  agents: z.optional(z.array(agentSpec)),
  judge: z.optional(agentSpec),
  setup: optionalText,
  carry: z.optional(names),
  sandbox: z.optional(
    z.union([
      z.literal(false),
      z.object({ network: z.optional(names), read: z.optional(names), env: z.optional(names) }),
    ]),
  ),
  commitMessage: optionalText,
  commit: z.boolean(),
  rollback: z.literal([true, false, "worse"]),
  budget: z.object({
    sprints: count,
    usd: z.optional(z.number()),
    tokens: z.optional(count),
    deadline: z.optional(instant),
  }),
  policy: z.object({
    gapsPerGoal: positiveCount,
    attemptsPerGap: positiveCount,
    rounds: z.optional(positiveCount),
    maxRetired: z.optional(positiveCount),
    maxAborted: positiveCount,
    maxHandouts: positiveCount,
    sprintTimeout: z.string(),
    cadence: optionalText,
    parallel: z.optional(positiveCount),
    patience: z.optional(positiveCount),
    outage: optionalText,
    confirmRuns: z.optional(positiveCount),
    proposals: z.optional(z.enum(["person", "judge", "never"])),
  }),
});

/** One measurable condition of the mission. */
export type Criterion = {
  id: string;
  title?: string | undefined;
  description?: string | undefined;
  check?: string | undefined;
  measure?: string | undefined;
  count?: string | undefined;
  target?: string | undefined;
  step?: number | undefined;
  retries?: number | undefined;
  confirm?: number | undefined;
  timeout?: string | undefined;
  review?: string | undefined;
  extract?: string | undefined;
  json?: string | undefined;
  invalid?: string | undefined;
  junit?: string | undefined;
  judge?: string | undefined;
  /** With `review`: a step for a person, which starts no sprint. */
  manual?: boolean | undefined;
  /** The criteria that must pass before it is worked on. */
  after?: "all" | string[] | undefined;
};

/** A glob of files that the agent must leave as they are. With `allowEdits`, it may edit them if the judge agrees. */
export type Protection = {
  path: string;
  allowNew: boolean;
  allowEdits?: boolean | undefined;
  /** As `allowEdits`, but only for these keys of a JSON, TOML or INI file. */
  allowKeys?: string[] | undefined;
};

type Preset = { use: string; args: string[]; allow?: string[] | undefined };

/** A shell command, a preset, or a program that speaks the Agent Client Protocol. */
export type AgentSpec = string | Preset | { acp: string; allow: string[] };

/** What the sandbox lets through beyond its defaults: hosts, paths to read, and environment variables. */
export type SandboxSettings = {
  network?: string[] | undefined;
  read?: string[] | undefined;
  env?: string[] | undefined;
};

export type Budget = {
  sprints: number;
  usd?: number | undefined;
  tokens?: number | undefined;
  deadline?: string | undefined;
};

export type Policy = {
  gapsPerGoal: number;
  attemptsPerGap: number;
  /** Left out, only the patience limits the rounds. */
  rounds?: number | undefined;
  /** Left out, there is no breaker. */
  maxRetired?: number | undefined;
  maxAborted: number;
  maxHandouts: number;
  sprintTimeout: string;
  cadence?: string | undefined;
  parallel?: number | undefined;
  patience?: number | undefined;
  outage?: string | undefined;
  /** How many times running a check that was a gap must pass before DONE. */
  confirmRuns?: number | undefined;
  /** Who has the last word on a change that weakens a check. Left out, the person. */
  proposals?: "person" | "judge" | "never" | undefined;
};

/** An approved mission, with its defaults filled in. */
export type ApprovedMission = {
  mission: string;
  criteria: Criterion[];
  protect: Protection[];
  constraints: string[];
  context: string[];
  mode: "autonomous" | "spoon-fed";
  agent?: string | Preset | undefined;
  /** In place of `agent`, if that was written as a list or an ACP agent. From cheap to strong. */
  agents?: AgentSpec[] | undefined;
  judge?: AgentSpec | undefined;
  setup?: string | undefined;
  carry?: string[] | undefined;
  /** Left out, the sandbox is on, with its defaults. */
  sandbox?: false | SandboxSettings | undefined;
  commitMessage?: string | undefined;
  commit: boolean;
  rollback: boolean | "worse";
  budget: Budget;
  policy: Policy;
};
