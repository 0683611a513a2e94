import type { CommandSpec } from "../spec.ts";

export const INTENT_COMMANDS: CommandSpec[] = [];
