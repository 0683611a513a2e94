import type { CommandSpec } from "../spec.ts";

export const SETUP_COMMANDS: CommandSpec[] = [];
