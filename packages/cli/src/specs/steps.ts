import type { CommandSpec, OptionSpec } from "../spec.ts";
import { STORE_OPTIONS } from "./fleet.ts";
import { by, reason } from "./options.ts";

const evalOption: OptionSpec = { value: "EVAL", help: "the eval to decide on (default: the newest)" };
const goal: OptionSpec = { value: "GOAL", help: "the goal (default: the one in flight)" };

export const STEP_COMMANDS: CommandSpec[] = [
  {
    name: "assess",
    summary: "Measure every criterion, and record the report.",
    options: {
      "dry-run": { help: "measure mission.yaml as it stands, warn of traps, and append nothing" },
      results: { value: "FILE|-", help: "record this JSON array of results, marked as supplied" },
    },
    example: "mission assess --dry-run",
    load: async () => (await import("../commands/assess.ts")).assess,
  },
  {
    name: "evaluate",
    summary: "List the gaps of the newest report, for the goal in flight or the mission.",
    example: "mission evaluate",
    load: async () => (await import("../commands/gates.ts")).evaluate,
  },
  {
    name: "goal derive",
    summary: "Make a goal of the first gaps that are not held.",
    options: {
      top: { value: "N", help: "take this many gaps (default: policy.gapsPerGoal)" },
      pick: { value: "A,B", help: "take these gaps" },
      by,
      eval: evalOption,
    },
    example: "mission goal derive --pick tests,lint",
    load: async () => (await import("../commands/gates.ts")).deriveGoal,
  },
  {
    name: "goal intents",
    args: ["[GOAL]"],
    summary: "Create an intent for each gap of the goal that has none.",
    example: "mission goal intents",
    load: async () => (await import("../commands/gates.ts")).createIntents,
  },
  {
    name: "goal next",
    args: ["[GOAL]"],
    summary: "Show the goal's next piece of work, without starting it.",
    options: STORE_OPTIONS,
    example: "mission goal next",
    load: async () => (await import("../commands/goal.ts")).nextInGoal,
  },
  {
    name: "goal check",
    args: ["[GOAL]"],
    summary: "Show whether a goal is active, met, retired or superseded.",
    options: STORE_OPTIONS,
    example: "mission goal check 7Q2M4X --json",
    load: async () => (await import("../commands/goal.ts")).checkGoal,
  },
  {
    name: "goal close",
    args: ["[GOAL]"],
    summary: "Close a goal whose newest eval is met.",
    options: { eval: evalOption },
    example: "mission goal close",
    load: async () => async (call) => (await import("../commands/gates.ts")).endGoal(call, "closeGoal"),
  },
  {
    name: "goal retire",
    args: ["[GOAL]"],
    summary: "Give up a goal that has had its sprints, and hold its gaps.",
    options: { eval: evalOption },
    example: "mission goal retire 7Q2M4X",
    load: async () => async (call) => (await import("../commands/gates.ts")).endGoal(call, "retireGoal"),
  },
  {
    name: "intent new",
    summary: "Queue one more attempt at a gap. A gap may have three in each goal.",
    options: {
      gap: { value: "GAP", help: "the gap (required)" },
      goal,
      target: { value: "TEXT", help: "what the attempt is to achieve" },
      reason,
    },
    example: 'mission intent new --gap tests --target "Fix the date parser first"',
    load: async () => (await import("../commands/gates.ts")).newIntent,
  },
  {
    name: "sprint start",
    args: ["[INTENT]"],
    summary: "Open the next sprint, for an agent that you run yourself.",
    options: { plan: { value: "TEXT", help: "how the work will go" }, goal },
    example: 'mission sprint start --plan "Split the parser"',
    load: async () => (await import("../commands/gates.ts")).startSprint,
  },
  {
    name: "sprint skip",
    args: ["[INTENT]"],
    summary: "Skip the next sprint, whose gap passes already.",
    options: { goal },
    example: "mission sprint skip",
    load: async () => (await import("../commands/gates.ts")).skipSprint,
  },
  {
    name: "sprint brief",
    args: ["[SPRINT]"],
    summary: "Print what an agent needs to know for the open or next sprint.",
    options: STORE_OPTIONS,
    example: "mission sprint brief | my-agent",
    load: async () => (await import("../commands/brief.ts")).brief,
  },
  {
    name: "sprint exec",
    args: ["[-- CMD…]"],
    summary: "Start the next sprint, run the agent under the guards, and close it.",
    example: "mission sprint exec -- npx eslint --fix .",
    load: async () => (await import("../commands/exec.ts")).exec,
  },
  {
    name: "sprint close",
    args: ["[SPRINT]"],
    summary: "Close a sprint. What it says of itself closes no gap.",
    options: {
      outcome: { value: "O", help: "done (the default), failed, or aborted, which costs no try" },
      note: { value: "TEXT", help: "a hand-off note for the next brief" },
      usd: { value: "X", help: "what it cost" },
      tokens: { value: "N", help: "the tokens that it used" },
      "retry-at": { value: "ISO", help: "with aborted: when a rate limit ends" },
      unfinished: { help: "the work is under way: it costs no try, and the next sprint goes on with it" },
      question: { value: "TEXT", help: "hold the gap until a person answers this with a hint" },
    },
    example: 'mission sprint close --outcome failed --note "The fixture is stale" --usd 0.42',
    load: async () => (await import("../commands/gates.ts")).closeSprint,
  },
  {
    name: "events emit",
    args: ["TYPE"],
    summary: "Append an event of your own. Its type starts with x. and it decides nothing.",
    options: { data: { value: "JSON", help: "its data" } },
    example: 'mission events emit x.deploy --data \'{"env":"staging"}\'',
    load: async () => (await import("../commands/gates.ts")).emit,
  },
];
