import type { CommandSpec } from "../spec.ts";

export const LEDGER_COMMANDS: CommandSpec[] = [];
