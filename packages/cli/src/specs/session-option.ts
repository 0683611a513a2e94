import type { OptionSpec } from "../spec.ts";

export const SESSION_OPTIONS: Record<string, OptionSpec> = {
  session: { value: "ID", help: "the session (default: the id that the agent's host puts in the environment)" },
  "session-id": { value: "ID", help: "the same as --session" },
};
