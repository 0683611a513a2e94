import type { CommandSpec, OptionSpec } from "../spec.ts";

/** For a command that reads through `readerFor`. */
export const STORE_OPTIONS: Record<string, OptionSpec> = {
  store: { value: "URL", help: "use the ledger in this PostgreSQL database, with --mission" },
  mission: { value: "NAME", help: "which mission: a name from `mission list`, or with --store its name there" },
};

export const FLEET_COMMANDS: CommandSpec[] = [
  {
    name: "export",
    args: ["[FILE]"],
    summary: "Copy a mission's ledger out of PostgreSQL: print it, or add to FILE the events that it lacks.",
    options: STORE_OPTIONS,
    example: "mission export .mission/ledger.jsonl --store postgres://localhost/fleet --mission api",
    load: async () => (await import("../commands/transfer.ts")).exportLedger,
  },
  {
    name: "import",
    args: ["[FILE]"],
    summary: "Copy this folder's ledger, or FILE, into PostgreSQL. It adds the events that the database lacks.",
    options: STORE_OPTIONS,
    example: "mission import --store postgres://localhost/fleet --mission api",
    load: async () => (await import("../commands/transfer.ts")).importLedger,
  },
];
