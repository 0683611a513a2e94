import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { makeGitInert } from "@mission-ledger/system/git";
import { UsageError } from "../call.ts";
import { type Answer, type CommandSpec, EXIT, type Handler, type OptionSpec } from "../spec.ts";

const SESSION_OPTIONS: Record<string, OptionSpec> = {
  session: { value: "ID", help: "the session, or the start of its id (default: the host's, or the only active one)" },
  "session-id": { value: "ID", help: "the same as --session" },
};
const HOST = "claude|codex|pi|omp";
const user: OptionSpec = { help: "the user's settings, for every project, instead of this project's" };

function refused(problems: Problem[], exit: number): Answer {
  return { json: { ok: false, error: problems.map(({ message }) => message).join("\n"), problems }, exit };
}

/**
 * Every session command runs through this, in whatever repository the person has opened. A refusal's JSON gets the `ok`
 * and `error` that skills written for other goal helpers look for.
 */
function withOk(handler: Handler): Handler {
  return async (call) => {
    try {
      const { masked } = await import("@mission-ledger/hosts/masked");
      makeGitInert();
      return masked(await handler(call));
    } catch (error) {
      if (call.json && error instanceof RefusalError) return refused(error.problems, EXIT.refused);
      if (call.json && error instanceof UsageError) return refused([problem("usage", error.message)], EXIT.usage);
      throw error;
    }
  };
}

function goalCommand(
  name: "set" | "approve" | "tick" | "judge" | "pause" | "resume" | "clear",
): () => Promise<Handler> {
  return async () => withOk((await import("../commands/session-goal.ts"))[name]);
}

function viewCommand(name: "status" | "bare" | "list"): () => Promise<Handler> {
  return async () => withOk((await import("../commands/session-status.ts"))[name]);
}

function retroCommand(name: "activity" | "retro" | "verdict" | "close" | "prune"): () => Promise<Handler> {
  return async () => withOk((await import("../commands/session-retro.ts"))[name]);
}

function intentCommand(name: "intent" | "score" | "stats"): () => Promise<Handler> {
  return async () => withOk((await import("../commands/intents.ts"))[name]);
}

const SUBCOMMANDS: CommandSpec[] = [
  {
    name: "session set",
    summary: "Give the session a standing goal. It replaces any other, and starts from zero.",
    options: {
      text: { value: "TEXT", help: "the goal, up to 6,000 characters; - reads it from stdin" },
      "max-turns": { value: "N", help: "how many turns it may take (default: 20)" },
      check: { value: "CMD", help: "a command that must exit 0 for the goal to be met; may be repeated" },
      constraint: { value: "C", help: 'the time it has: none, "2 hours", 90m or "hard deadline 18:00"' },
      context: { value: "TEXT", help: "what the agent should know besides" },
      scope: { value: "GLOB", help: "where changes belong; may be repeated" },
      ...SESSION_OPTIONS,
    },
    example: 'mission session set --text "Make the importer accept semicolons" --check "npm test"',
    load: goalCommand("set"),
  },
  {
    name: "session approve",
    summary: "Let the goal's checks run, where an agent in a sandbox chose them or they came with a clone.",
    options: SESSION_OPTIONS,
    example: "mission session approve",
    load: goalCommand("approve"),
  },
  {
    name: "session status",
    summary: "Show the session's goal, its last verdict and grade, and when each retro fires next.",
    options: SESSION_OPTIONS,
    example: "mission session status",
    load: viewCommand("status"),
  },
  {
    name: "session tick",
    summary: "Count a turn of an active goal. The stop hook does this by itself.",
    options: SESSION_OPTIONS,
    example: "mission session tick --json",
    load: goalCommand("tick"),
  },
  {
    name: "session judge",
    summary: "Say whether the goal is done. A true verdict is refused while a check fails.",
    options: {
      done: { value: "BOOL", help: "true or false, yes or no, 1 or 0" },
      blocked: { help: "it can't be done" },
      reason: { value: "TEXT", help: "the evidence: a test result, a path, a command's output" },
      ...SESSION_OPTIONS,
    },
    example: 'mission session judge --done true --reason "npm test: 41 passed"',
    load: goalCommand("judge"),
  },
  {
    name: "session pause",
    summary: "Stop sending the agent back to the goal.",
    options: SESSION_OPTIONS,
    example: "mission session pause",
    load: goalCommand("pause"),
  },
  {
    name: "session resume",
    summary: "Restart an unachieved goal, with its turns at zero.",
    options: { from: { value: "ID", help: "move the goal here from that session" }, ...SESSION_OPTIONS },
    example: "mission session resume",
    load: goalCommand("resume"),
  },
  {
    name: "session clear",
    summary: "Remove the goal.",
    options: SESSION_OPTIONS,
    example: "mission session clear",
    load: goalCommand("clear"),
  },
  {
    name: "session activity",
    summary: "Note a tool call. The hooks do this by themselves.",
    options: {
      tool: { value: "NAME", help: "the tool's name" },
      intent: { value: "TEXT", help: "what the call was for, in a few words" },
      ...SESSION_OPTIONS,
    },
    example: "mission session activity --tool edit",
    load: retroCommand("activity"),
  },
  {
    name: "session retro",
    summary: "Print the retro that is due, if one is. It fires once.",
    options: {
      name: { value: "NAME", help: "give this one now: mini, full, hourly or one of your own" },
      ...SESSION_OPTIONS,
    },
    example: "mission session retro --name mini",
    load: retroCommand("retro"),
  },
  {
    name: "session verdict",
    args: ["on-track|drifted|done"],
    summary: "Record the answer to a retro.",
    options: {
      cause: { value: "TEXT", help: "why the work drifted; required with drifted" },
      next: { value: "TEXT", help: "the next step" },
      ...SESSION_OPTIONS,
    },
    example: 'mission session verdict drifted --cause "Began to rewrite the logger"',
    load: retroCommand("verdict"),
  },
  {
    name: "session close",
    summary: "End the session with an outcome, and archive it as Markdown.",
    options: {
      outcome: { value: "WORD", help: "achieved, partial, missed or superseded" },
      note: { value: "TEXT", help: "what to remember" },
      ...SESSION_OPTIONS,
    },
    example: "mission session close --outcome achieved",
    load: retroCommand("close"),
  },
  {
    name: "session intent",
    summary: "Record what the session means to do, before the work. It can't be rewritten.",
    options: {
      ...SESSION_OPTIONS,
      task: { value: "ID", help: "the task; in a mission, the open sprint's gap by default" },
      category: { value: "C", help: "the kind of work, such as code or docs" },
      target: { value: "TEXT", help: "what will be true afterwards" },
      reason: { value: "TEXT", help: "why this task" },
      harness: { value: "H", help: "the agent's host, such as codex" },
      selector: { value: "FILE|-", help: "take these fields from a task selector's JSON; flags outrank it" },
    },
    example: "mission session intent --task flaky-login-test --category code",
    load: intentCommand("intent"),
  },
  {
    name: "session score",
    summary: "Grade the work against the contract, from the journal and git. No model is called.",
    options: {
      ...SESSION_OPTIONS,
      journal: { value: "FILE|-", help: "the session's account of its work" },
      intent: { value: "FILE", help: "score a contract file made elsewhere, and write the outcome into it" },
    },
    example: "mission session score --journal journal/today.md",
    load: intentCommand("score"),
  },
  {
    name: "session stats",
    summary: "Sum up the grades per task and per category, and flag the tasks that keep going badly.",
    options: SESSION_OPTIONS,
    example: "mission session stats --json",
    load: intentCommand("stats"),
  },
  {
    name: "session list",
    summary: "List this project's sessions.",
    options: SESSION_OPTIONS,
    example: "mission session list",
    load: viewCommand("list"),
  },
  {
    name: "session statusline",
    summary:
      "Print the goal, the turn and the last verdict, for the status line input that Claude Code gives on stdin.",
    options: { "keep-own": { help: "first print the status line that your user settings name, if they name one" } },
    example: "mission session statusline < input.json",
    load: async () => (await import("../commands/hook.ts")).statusLine,
  },
  {
    name: "session prune",
    summary: "Remove old closed sessions. Their grades and archive pages are kept.",
    options: { "older-than": { value: "TIME", help: "how long ago they ended (default: 30d)" } },
    example: "mission session prune --older-than 7d",
    load: retroCommand("prune"),
  },
];

const NAMES = SUBCOMMANDS.map(({ name }) => name.replace("session ", ""));

export const SESSION_COMMANDS: CommandSpec[] = [
  {
    name: "session",
    args: ["[COMMAND]"],
    summary: `Work inside one agent session. Alone, it is \`session status\`.\n\nCommands: ${NAMES.join(", ")}.`,
    options: SESSION_OPTIONS,
    example: "mission session",
    load: viewCommand("bare"),
  },
  ...SUBCOMMANDS,
  {
    name: "install",
    args: [HOST],
    summary: "Add the hooks and the /mission command to an agent's host.",
    options: { user, "take-over": { help: "omp: copy the schedules of agent-retro.json into your settings" } },
    example: "mission install claude",
    load: async () => withOk((await import("../commands/install.ts")).install),
  },
  {
    name: "uninstall",
    args: [HOST],
    summary: "Remove what install added, and nothing else.",
    options: { user },
    example: "mission uninstall claude",
    load: async () => withOk((await import("../commands/install.ts")).uninstall),
  },
  {
    name: "hook",
    // The handler checks it, since a usage error's exit status would disturb the host.
    args: ["[claude|codex]"],
    summary: "Answer one of a host's hook events, read from stdin. The host runs this.",
    example: "mission hook claude < event.json",
    load: async () => (await import("../commands/hook.ts")).hook,
  },
];
