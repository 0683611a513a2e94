import type { CommandSpec } from "../spec.ts";
import { STORE_OPTIONS } from "./fleet.ts";
import { by } from "./options.ts";

export const LEDGER_COMMANDS: CommandSpec[] = [
  {
    name: "verify",
    summary: "Check every line of the ledger, and that it has lost nothing since the last commit. Damage exits 2.",
    options: STORE_OPTIONS,
    example: "mission verify",
    load: async () => (await import("../commands/verify.ts")).verify,
  },
  {
    name: "repair",
    summary: "Mend a damaged ledger: save a copy, keep every valid line, and bring back missing events from git.",
    options: { drop: { help: "set aside the events whose ancestor can't be found" }, by },
    example: "mission repair",
    load: async () => (await import("../commands/repair.ts")).repair,
  },
];
