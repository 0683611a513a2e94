import type { CommandSpec, OptionSpec } from "../spec.ts";

const branch: OptionSpec = {
  value: "NAME",
  help: "work on this new branch, in a worktree beside the repository, and leave this checkout alone",
};

export const SETUP_COMMANDS: CommandSpec[] = [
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
    options: {
      agent: {
        value: "A",
        help: "who plans and works: claude, codex, pi, opencode, gemini, '{ acp: COMMAND }' or a shell command",
      },
      each: { help: "make a criterion of every box, and not one of each task" },
      branch,
    },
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
