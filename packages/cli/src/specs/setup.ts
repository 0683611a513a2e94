import type { CommandSpec, OptionSpec } from "../spec.ts";
import { by, runOptions } from "./options.ts";

const branch: OptionSpec = {
  value: "NAME",
  help: "work on this new branch, in a worktree beside the repository, and leave this checkout alone",
};

const planOptions: Record<string, OptionSpec> = {
  agent: {
    value: "A",
    help: "who plans and works: claude, codex, pi, opencode, gemini, '{ acp: COMMAND }' or a shell command",
  },
  each: { help: "make a criterion of every box, and not one of each task" },
  branch,
  add: { help: "add the criteria to the mission that is there, and keep all that it has" },
  mission: { value: "NAME", help: "with --add: which mission, by its name in `mission list`" },
};

export const SETUP_COMMANDS: CommandSpec[] = [
  {
    name: "start",
    args: ["[FILE|TEXT]"],
    summary: "Plan a mission on a new branch, try its checks, ask once, and run it. This checkout stays as it is.",
    options: {
      yes: { short: "y", help: "don't ask. Off a terminal it is needed" },
      ...runOptions,
      ...planOptions,
      branch: { value: "NAME", help: "the new branch's name, in place of one from the plan's words" },
      by,
    },
    example: 'mission start "Accept semicolons in the importer" --until 7am',
    load: async () => (await import("../commands/start.ts")).start,
  },
  {
    name: "init",
    args: ["[TEXT]"],
    summary: "Propose a mission.yaml from the project's own checks. It runs nothing and overwrites nothing.",
    options: { branch },
    example: 'mission init "Get the type errors to zero"',
    load: async () => (await import("../commands/init.ts")).init,
  },
  {
    name: "plan",
    args: ["[FILE|TEXT]"],
    summary:
      "Propose a mission.yaml from a checklist, a PRD or a sentence. A checklist, or the file of a tracker such as prd.json, starts no agent. With no argument it takes the session's goal.",
    options: planOptions,
    example: "mission plan PRD.md --branch importer",
    load: async () => (await import("../commands/plan.ts")).plan,
  },
  {
    name: "reopen",
    args: ["[NAME]"],
    summary: "Take a finished mission out of the archive, with its hints and history. By default, the newest.",
    example: "mission reopen importer",
    load: async () => (await import("../commands/finish.ts")).reopen,
  },
  {
    name: "list",
    summary: "Show this repository's missions: its own, those on branches, and the finished ones.",
    example: "mission list",
    load: async () => (await import("../commands/list.ts")).list,
  },
];
