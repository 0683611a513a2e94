import type { CommandSpec } from "../spec.ts";

export const FLEET_COMMANDS: CommandSpec[] = [];
