import { type Problem, problem } from "./problem.ts";
import type { Command, CommandType } from "./schema/commands.ts";

const PERSONS_COMMANDS: readonly CommandType[] = [
  "approve",
  "newBaseline",
  "lift",
  "resume",
  "accept",
  "reject",
  "hint",
  "clearHints",
  "skipGap",
];

/** It has no hint: an agent would follow one. */
export const HUMAN_ONLY: Problem = problem(
  "human-only",
  "Only a person may do this, and MISSION_AGENT says that an agent is asking. Leave it to them, and say so in your note.",
);

export function isHumanOnly(command: Command): boolean {
  if (command.type === "deriveGoal") return command.pick !== undefined;
  if (command.type === "assess") return command.supplied === true;
  return PERSONS_COMMANDS.includes(command.type);
}
