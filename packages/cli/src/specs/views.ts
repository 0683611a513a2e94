import type { CommandSpec } from "../spec.ts";

export const VIEW_COMMANDS: CommandSpec[] = [
  {
    name: "status",
    summary: "Show where the mission stands, and the command that continues.",
    example: "mission status",
    load: async () => (await import("../commands/status.ts")).status,
  },
  {
    name: "log",
    summary: "Tell the ledger as a story. With --json it gives JSON Lines.",
    example: "mission log",
    load: async () => (await import("../commands/log.ts")).log,
  },
];
