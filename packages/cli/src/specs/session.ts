import type { CommandSpec } from "../spec.ts";

export const SESSION_COMMANDS: CommandSpec[] = [];
