import type { CommandSpec } from "../spec.ts";
import { STORE_OPTIONS } from "./fleet.ts";

const NO_OUTPUT = { help: "leave what checks, hooks and agents printed out of the report" };

export const VIEW_COMMANDS: CommandSpec[] = [
  {
    name: "status",
    summary: "Show where the mission stands, and the command that continues.",
    options: {
      at: { value: "SEQ|ISO", help: "show an earlier moment; 8h means eight hours ago" },
      ...STORE_OPTIONS,
    },
    example: "mission status",
    load: async () => (await import("../commands/status.ts")).status,
  },
  {
    name: "watch",
    summary: "Follow a run from another terminal, or in a browser.",
    options: {
      web: { help: "serve the report, live and read-only, on this machine alone" },
      port: { value: "N", help: "with --web (default: any free port)" },
      "no-output": NO_OUTPUT,
      ...STORE_OPTIONS,
    },
    example: "mission watch --web",
    load: async () => (await import("../commands/watch.ts")).watch,
  },
  {
    name: "log",
    summary: "Tell the ledger as a story. With --json it gives JSON Lines.",
    options: {
      type: { value: "TYPE", help: "only these types, such as sprint.closed or goal,review" },
      goal: { value: "GOAL", help: "only this goal's events" },
      since: { value: "SEQ|ISO", help: "only from here on; 8h means the last eight hours" },
      follow: { short: "f", help: "go on printing events as they are appended" },
      ...STORE_OPTIONS,
    },
    example: "mission log --since 8h",
    load: async () => (await import("../commands/log.ts")).log,
  },
  {
    name: "why",
    args: ["[ID]"],
    summary: "Show the evidence for a gap, goal, sprint or event, or for the present step.",
    options: STORE_OPTIONS,
    example: "mission why type-errors",
    load: async () => (await import("../commands/why.ts")).why,
  },
  {
    name: "report",
    summary: "Write a report to share: one HTML page, or Markdown for a pull request.",
    options: {
      out: { value: "FILE", help: "where to write it (default: stdout, or a file under .mission/local)" },
      format: { value: "html|md", help: "default: md if FILE ends in .md, else html" },
      "no-output": NO_OUTPUT,
      ...STORE_OPTIONS,
    },
    example: "mission report --format md",
    load: async () => (await import("../commands/report.ts")).report,
  },
  {
    name: "audit",
    summary: "Replay every decision through its gate, and name any that it would refuse.",
    options: {
      recheck: { help: "also run the checks, and fail if a reported pass now fails" },
      ...STORE_OPTIONS,
    },
    example: "mission audit --recheck",
    load: async () => (await import("../commands/audit.ts")).audit,
  },
];
