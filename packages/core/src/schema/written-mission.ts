import * as z from "zod/mini";
import { count, duration, filledText, positiveCount, typedInstant } from "./fields.ts";
import type { Budget, Criterion, Policy, SandboxSettings } from "./mission.ts";
import { MAX_AGENTS, MAX_CRITERIA, MAX_PARALLEL } from "./mission-limits.ts";
import { readTarget } from "./target.ts";

const TARGET_HELP =
  'must be one of <, <=, ==, >= or > and then a plain number, such as "<= 70"; or minimize or maximize';

/**
 * A mission as a person or a program writes it: only `mission` and `criteria` are required. It is built on first use,
 * since that takes longer than most commands' own work.
 */
export const writtenMission = z.lazy(() => {
  const positive = z.number().check(z.gt(0));
  const command = filledText.check(z.refine((text: string): boolean => !text.includes("\0"), "must not hold a NUL"));
  const path = command.check(
    z.refine((text: string): boolean => !/^([/~]|[a-z]:[/\\])/i.test(text), "must be relative to the mission's folder"),
  );

  const pattern = z.string().check(z.minLength(1, "must not be empty"));

  const AGENT_HELP = "must be claude, codex, pi, a shell command or { use, args }";
  const agents = [
    command,
    z.strictObject({
      use: z.enum(["claude", "codex", "pi"]),
      args: z.optional(z.array(z.string())),
      allow: z.optional(z.array(command)),
    }),
    z.strictObject({ acp: command, allow: z.optional(z.array(command)) }),
  ] as const;
  const agent = z.union(agents, AGENT_HELP);
  const agentList = z
    .array(agent)
    .check(z.minLength(1, "must list at least one agent"), z.maxLength(MAX_AGENTS, `must list at most ${MAX_AGENTS}`));

  const entries = z.optional(z.array(command));
  const sandbox = z.union(
    [z.boolean(), z.strictObject({ network: entries, read: entries, env: entries })],
    "must be false or { network, read, env }",
  );

  const criterion = z.strictObject({
    id: z
      .string()
      .check(
        z.regex(
          /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:-]{0,63}$/u,
          "must be up to 64 letters, digits, dots, colons, dashes or underscores, with no spaces",
        ),
      ),
    title: z.optional(z.string()),
    description: z.optional(z.string()),
    check: z.optional(command),
    measure: z.optional(command),
    count: z.optional(pattern),
    target: z.optional(
      z.string(TARGET_HELP).check(z.refine((text: string): boolean => readTarget(text) !== undefined, TARGET_HELP)),
    ),
    step: z.optional(positive),
    retries: z.optional(count),
    confirm: z.optional(positiveCount),
    timeout: z.optional(duration),
    review: z.optional(filledText),
    extract: z.optional(pattern),
    json: z.optional(filledText),
    invalid: z.optional(pattern),
    junit: z.optional(path),
    judge: z.optional(filledText),
    manual: z.optional(z.boolean()),
    after: z.optional(z.union([z.literal("all"), z.array(z.string())], "must be a list of criteria, or all")),
  });

  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.optional(z.literal([1, 2], "must be the number 2, or be left out")),
    mission: filledText,
    setup: z.optional(command),
    carry: z.optional(z.array(path)),
    criteria: z
      .array(criterion)
      .check(
        z.minLength(1, "must list at least one criterion"),
        z.maxLength(MAX_CRITERIA, `must list at most ${MAX_CRITERIA} criteria`),
      ),
    protect: z.optional(
      z.array(
        z.union(
          [
            path,
            z.strictObject({
              path,
              allowNew: z.optional(z.boolean()),
              allowEdits: z.optional(z.boolean()),
              allowKeys: z.optional(z.array(pattern)),
            }),
          ],
          "must be a path or { path, allowNew, allowEdits, allowKeys }",
        ),
      ),
    ),
    constraints: z.optional(z.array(z.string())),
    context: z.optional(z.array(z.string())),
    mode: z.optional(z.enum(["autonomous", "spoon-fed"])),
    agent: z.optional(z.union([...agents, agentList], AGENT_HELP)),
    judge: z.optional(agent),
    sandbox: z.optional(sandbox),
    commitMessage: z.optional(command),
    commit: z.optional(z.boolean()),
    rollback: z.optional(z.literal([true, false, "worse"])),
    budget: z.optional(
      z.strictObject({
        sprints: z.optional(count),
        usd: z.optional(positive),
        tokens: z.optional(positiveCount),
        deadline: z.optional(typedInstant),
      }),
    ),
    policy: z.optional(
      z.strictObject({
        gapsPerGoal: z.optional(positiveCount),
        attemptsPerGap: z.optional(positiveCount),
        rounds: z.optional(positiveCount),
        maxRetired: z.optional(positiveCount),
        maxAborted: z.optional(positiveCount),
        maxHandouts: z.optional(positiveCount),
        sprintTimeout: z.optional(duration),
        cadence: z.optional(duration),
        parallel: z.optional(positiveCount.check(z.lte(MAX_PARALLEL))),
        patience: z.optional(positiveCount),
        outage: z.optional(duration),
        confirmRuns: z.optional(positiveCount),
        proposals: z.optional(z.enum(["person", "judge", "never"])),
      }),
    ),
  });
});

/** Any of its keys may be left out. */
type Optional<Keys> = { [Key in keyof Keys]?: Keys[Key] | undefined };

type WrittenPreset = { use: "claude" | "codex" | "pi"; args?: string[] | undefined; allow?: string[] | undefined };
type WrittenProtection = {
  path: string;
  allowNew?: boolean | undefined;
  allowEdits?: boolean | undefined;
  allowKeys?: string[] | undefined;
};

export type WrittenAgent = string | WrittenPreset | { acp: string; allow?: string[] | undefined };

/** A mission as it is written, in `mission.yaml` or in an `approve` command. */
export type WrittenMission = {
  $schema?: string | undefined;
  /** It changes nothing. */
  version?: 1 | 2 | undefined;
  mission: string;
  setup?: string | undefined;
  carry?: string[] | undefined;
  criteria: Criterion[];
  protect?: (string | WrittenProtection)[] | undefined;
  constraints?: string[] | undefined;
  context?: string[] | undefined;
  mode?: "autonomous" | "spoon-fed" | undefined;
  agent?: WrittenAgent | WrittenAgent[] | undefined;
  judge?: WrittenAgent | undefined;
  sandbox?: boolean | SandboxSettings | undefined;
  commitMessage?: string | undefined;
  commit?: boolean | undefined;
  rollback?: boolean | "worse" | undefined;
  budget?: Optional<Budget> | undefined;
  policy?: Optional<Policy> | undefined;
};
