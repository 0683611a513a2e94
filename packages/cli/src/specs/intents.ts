import { withOk } from "../session-answer.ts";
import type { CommandSpec, OptionSpec } from "../spec.ts";

const session: Record<string, OptionSpec> = {
  session: { value: "ID", help: "the session; by default, the one that the host names in the environment" },
  "session-id": { value: "ID", help: "the same as --session" },
};

export const INTENT_COMMANDS: CommandSpec[] = [
  {
    name: "session intent",
    summary: "Record what the session means to do, before the work. It can't be rewritten.",
    options: {
      ...session,
      task: { value: "ID", help: "the task; in a mission, the open sprint's gap by default" },
      category: { value: "C", help: "the kind of work, such as code or docs" },
      target: { value: "TEXT", help: "what will be true afterwards" },
      reason: { value: "TEXT", help: "why this task" },
      harness: { value: "H", help: "the agent's host, such as codex" },
      selector: { value: "FILE|-", help: "take these fields from a task selector's JSON; flags outrank it" },
    },
    example: "mission session intent --task flaky-login-test --category code",
    load: async () => withOk((await import("../commands/intents.ts")).intent),
  },
  {
    name: "session score",
    summary: "Grade the work against the contract, from the journal and git. No model is called.",
    options: {
      ...session,
      journal: { value: "FILE|-", help: "the session's account of its work" },
      intent: { value: "FILE", help: "score a contract file made elsewhere, and write the outcome into it" },
    },
    example: "mission session score --journal journal/today.md",
    load: async () => withOk((await import("../commands/intents.ts")).score),
  },
  {
    name: "session stats",
    summary: "Sum up the grades per task and per category, and flag the tasks that keep going badly.",
    options: session,
    example: "mission session stats --json",
    load: async () => withOk((await import("../commands/intents.ts")).stats),
  },
];
