import type { CommandSpec, OptionSpec } from "../spec.ts";
import { STORE_OPTIONS } from "./fleet.ts";
import { by, reason, runOptions } from "./options.ts";

const resetBudget: OptionSpec = { help: "count sprints, dollars and tokens from zero again" };

export const MISSION_COMMANDS: CommandSpec[] = [
  {
    name: "approve",
    summary: "Accept mission.yaml as it stands, and pin the protected files. It refuses while a pinned file differs.",
    options: { by, reason, "reset-budget": resetBudget },
    example: 'mission approve --reason "Raised the budget"',
    load: async () => async (call) => (await import("../commands/approve.ts")).approve(call, "approve"),
  },
  {
    name: "baseline new",
    summary: "Approve, accepting the protected files as they are now. It supersedes the goal in flight.",
    options: { by, reason, "reset-budget": resetBudget },
    example: 'mission baseline new --reason "Rewrote the parser tests"',
    load: async () => async (call) => (await import("../commands/approve.ts")).approve(call, "newBaseline"),
  },
  {
    name: "run",
    summary: "Follow tick until the mission is met or blocked. It exits 0 if it is met, and 2 if it is blocked.",
    options: runOptions,
    example: "nohup mission run --until 7am &",
    load: async () => (await import("../commands/run.ts")).run,
  },
  {
    name: "finish",
    summary: "Archive the mission, and write its pull request. It never pushes.",
    options: {
      unmet: { help: "finish it even though it is not met" },
      "code-only": { help: "also make a branch with the work alone, and no mission file or ledger" },
      "no-output": { help: "leave the output of commands out of the body" },
    },
    example: "mission finish",
    load: async () => (await import("../commands/finish.ts")).finish,
  },
  {
    name: "tick",
    summary: "Say what comes next. It exits 0 with a step to take, 2 if BLOCKED, 3 if DONE and 4 to WAIT.",
    options: {
      wait: { help: "sleep through a WAIT, and commit the ledger at DONE or BLOCKED" },
      peek: { help: "don't count this as a hand-out" },
      force: { help: "lift the block if a lift helps, clear the hand-out counts, and tick again" },
      by,
      ...STORE_OPTIONS,
    },
    example: "mission tick --json",
    load: async () => (await import("../commands/tick.ts")).tick,
  },
  {
    name: "hint",
    args: ["[TEXT]"],
    summary: "Tell every later sprint something, or answer a question. It works during a run.",
    options: {
      gap: {
        value: "GAP",
        help: "tell only this gap's sprints; it answers its question, frees it and renews its tries",
      },
      clear: { help: "take back every hint" },
      by,
    },
    example: 'mission hint "Keep Python 3.9 working"',
    load: async () => (await import("../commands/gates.ts")).hint,
  },
  {
    name: "skip",
    args: ["GAP"],
    summary: "Start no more sprints on a gap. The mission isn't met while it fails, and a hint for it undoes this.",
    options: { by },
    example: "mission skip dark-mode",
    load: async () => (await import("../commands/gates.ts")).skip,
  },
  {
    name: "lift",
    args: ["[GOAL]"],
    summary: "Free a retired goal's gaps, or let a failing agent try again. With no goal it lifts the present block.",
    options: { by },
    example: "mission lift 7Q2M4X --by Ada",
    load: async () => (await import("../commands/gates.ts")).lift,
  },
  {
    name: "stop",
    summary: "Let the open sprint finish, then stop.",
    options: { by, reason },
    example: 'mission stop --reason "Release day"',
    load: async () => (await import("../commands/gates.ts")).stop,
  },
  {
    name: "resume",
    summary: "Undo a stop.",
    options: { by, reason },
    example: "mission resume && mission run",
    load: async () => (await import("../commands/gates.ts")).resume,
  },
  {
    name: "accept",
    args: ["[ID]"],
    summary: "Accept a sprint's proposal, or the work on a review criterion.",
    options: { all: { help: "accept every proposal that waits" }, by, reason },
    example: "mission accept readme",
    load: async () => async (call) => (await import("../commands/gates.ts")).review(call, "accept"),
  },
  {
    name: "reject",
    args: ["ID"],
    summary:
      "Take back a sprint's proposal, or make a review criterion fail again. The reason goes into the next brief.",
    options: { by, reason },
    example: 'mission reject readme --reason "The install step is missing"',
    load: async () => async (call) => (await import("../commands/gates.ts")).review(call, "reject"),
  },
];
