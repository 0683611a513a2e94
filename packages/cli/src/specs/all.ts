import type { CommandSpec } from "../spec.ts";
import { FLEET_COMMANDS } from "./fleet.ts";
import { LEDGER_COMMANDS } from "./ledger.ts";
import { MISSION_COMMANDS } from "./mission.ts";
import { SESSION_COMMANDS } from "./session.ts";
import { SETUP_COMMANDS } from "./setup.ts";
import { STEP_COMMANDS } from "./steps.ts";
import { VIEW_COMMANDS } from "./views.ts";

/** A command that takes `--mission` looks for its mission, where the folder has none. */
function named(commands: CommandSpec[]): CommandSpec[] {
  const mission = { value: "NAME", help: "which mission, by its name in `mission list`" };
  return commands.map((command) => ({ ...command, options: { mission, ...command.options } }));
}

/** What people type, in the order that they do. */
export const EVERYDAY = [
  "start",
  "init",
  "plan",
  "approve",
  "run",
  "watch",
  "status",
  "hint",
  "skip",
  "report",
  "finish",
];

/** In the order that help lists them. */
export const GROUPS: [heading: string, commands: CommandSpec[]][] = [
  ["Steering", named(MISSION_COMMANDS)],
  ["Looking", [...SETUP_COMMANDS, ...named(VIEW_COMMANDS)]],
  ["One step at a time", named(STEP_COMMANDS)],
  ["The ledger", [...named(LEDGER_COMMANDS), ...FLEET_COMMANDS]],
  ["In an agent's session", SESSION_COMMANDS],
];

export const COMMANDS: CommandSpec[] = GROUPS.flatMap(([, commands]) => commands);
