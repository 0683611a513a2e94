import type { CommandSpec } from "../spec.ts";

export const SETUP_COMMANDS: CommandSpec[] = [
  {
    name: "init",
    args: ["[TEXT]"],
    summary: "Propose a mission.yaml from the project's own checks. It runs nothing and overwrites nothing.",
    example: 'mission init "Make the importer accept semicolons"',
    load: async () => (await import("../commands/init.ts")).init,
  },
];
