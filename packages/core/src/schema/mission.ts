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
});

const preset = z.object({ use: z.string(), args: names });
const agentSpec = z.union([z.string(), preset, z.object({ acp: z.string(), allow: names })]);

export const protection = z.object({ path: z.string(), allowNew: z.boolean() });

export const mission = z.object({
  version: z.optional(positiveCount),
  mission: z.string(),
  criteria: z.array(criterion),
  protect: z.array(protection),
  constraints: names,
  context: names,
  mode: z.enum(["autonomous", "spoon-fed"]),
  agent: z.optional(z.union([z.string(), preset])),
  /** Version 2's agents, from cheap to strong. Ask `agentsOf`. */
  agents: z.optional(z.array(agentSpec)),
  judge: z.optional(agentSpec),
  setup: optionalText,
  carry: z.optional(names),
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
    maxRetired: positiveCount,
    maxAborted: positiveCount,
    maxHandouts: positiveCount,
    sprintTimeout: z.string(),
    cadence: optionalText,
    /** False if a version 2 mission did not write `maxRetired`, which then counts for nothing. */
    breaker: z.optional(z.boolean()),
    parallel: z.optional(positiveCount),
    patience: z.optional(positiveCount),
    outage: optionalText,
  }),
});

/** One measurable condition of the mission. */
export type Criterion = z.infer<typeof criterion>;
/** A glob of files that the agent must leave as they are. */
export type Protection = z.infer<typeof protection>;
/** A shell command, a preset, or a program that speaks the Agent Client Protocol. */
export type AgentSpec = z.infer<typeof agentSpec>;
/** An approved mission, with its defaults filled in. */
export type ApprovedMission = z.infer<typeof mission>;
