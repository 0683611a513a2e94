import type { CommandSpec, OptionSpec } from "../spec.ts";

/** For a command that reads through `readSource`. */
export const STORE_OPTIONS: Record<string, OptionSpec> = {
  store: { value: "URL", help: "use the ledger in this PostgreSQL database, with --mission" },
  mission: { value: "NAME", help: "the mission's name in that database" },
};

export const FLEET_COMMANDS: CommandSpec[] = [];
