import type { CommandSpec } from "../spec.ts";
import { FLEET_COMMANDS } from "./fleet.ts";
import { LEDGER_COMMANDS } from "./ledger.ts";
import { MISSION_COMMANDS } from "./mission.ts";
import { SESSION_COMMANDS } from "./session.ts";
import { SETUP_COMMANDS } from "./setup.ts";
import { STEP_COMMANDS } from "./steps.ts";
import { VIEW_COMMANDS } from "./views.ts";

/** In the order that help lists them. */
export const COMMANDS: CommandSpec[] = [
  ...SETUP_COMMANDS,
  ...MISSION_COMMANDS,
  ...VIEW_COMMANDS,
  ...STEP_COMMANDS,
  ...LEDGER_COMMANDS,
  ...FLEET_COMMANDS,
  ...SESSION_COMMANDS,
];
