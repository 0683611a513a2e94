import type { Outcome } from "@mission-ledger/core/schema/events";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { AgentSpec, ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { Origin } from "@mission-ledger/system/origin";
import type { Sandbox } from "@mission-ledger/system/sandbox";

// Nothing here is imported from Node at the top, or users of `AgentResult` would need Node's types.

/** Where an agent works. A mission with no files has none of these. */
export interface Place {
  /** The mission's folder, in the checkout that the agent works in. */
  directory?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  /** Where an agent's process runs. Undefined if the sandbox is off. The other paths here are as they are outside it. */
  sandbox?: Sandbox | undefined;
  /** The project that the checkout was made from. A judge has none. */
  origin?: Origin | undefined;
  /** A folder for `brief.md` and `output.log`. */
  logs?: string | undefined;
  /** A folder for `MISSION_BRIEF` and `MISSION_RESULT`, out of reach of `git clean`. */
  exchange?: string | undefined;
  /** Lets a later run end the agent's processes, if this one is killed. */
  mark?: string | undefined;
  /** Told all that the agent has spent so far, so that it counts even if this process is killed. */
  spent?: ((total: Usage) => void) | undefined;
  /** Told of an agent that is still at work when its run is over. Once it ends, `ended` gives what more it has cost. */
  windsDown?: ((ended: Promise<Usage>) => void) | undefined;
}

/** The part of a mission that holds commands. */
export interface Checks {
  criteria: { check?: string | undefined; measure?: string | undefined }[];
  setup?: string | undefined;
}

/** One start of an agent. */
export interface Task {
  role: "work" | "judge" | "plan";
  /** Undefined if the mission names no agent. */
  spec: AgentSpec | undefined;
  /** Undefined for a planner, which has yet to write it. */
  mission: ApprovedMission | undefined;
  /** For a planner: the project's own checks and `setup`, which it may run. */
  checks?: Checks | undefined;
  /** The criterion that is worked on or judged. */
  gap: string;
  /** Empty unless the role is `work`. */
  sprint: string;
  /** The brief tells the agent how to answer, and that depends on its kind. */
  brief(answerIn: "last-message" | "result-file" | "return-value"): string;
  place: Place;
  /** When the agent must be done, in ISO form, by `now`. */
  ends: string;
  now(): string;
  /** What it may spend, if there is a budget in dollars. */
  usd: number | undefined;
  signal: AbortSignal;
}

/** What an agent says of its sprint. It closes no gap: only a measurement does. */
export interface AgentResult {
  /** `done` unless given. `skipped` means `failed`, since only the rules skip. */
  outcome?: Outcome | undefined;
  /** For the next sprint's brief. */
  note?: string | undefined;
  usd?: number | undefined;
  tokens?: number | undefined;
  /** With `aborted`, which it implies: when a rate limit ends, in ISO form. */
  retryAt?: string | undefined;
  /** The work is under way, and the next sprint should go on with it. */
  unfinished?: boolean | undefined;
  /** What a person must answer before the gap can be worked on. */
  question?: string | undefined;
  /** Why the work must weaken a check, as by changing a protected file. Only work in a checkout can be proposed. */
  proposal?: string | undefined;
  /** What every later sprint should know, on any gap, in a line each. So is a line of the note that starts with `LEARNED:`. */
  learned?: string | string[] | undefined;
}

/** How an agent's run ended. It is plain JSON, so that a workspace can journal it. */
export interface AgentRun extends AgentResult {
  /** What was seen of it, such as `denied` or `timeout`. */
  findings?: Finding[] | undefined;
  /** A person or a crash cut it short. */
  interrupted?: boolean | undefined;
  /** It exited with an error and gave no outcome. That is a try if it changed files, and otherwise an abort. */
  crashed?: boolean | undefined;
  /** From a judge: all that it wrote to `MISSION_RESULT` or returned, or else its last message. */
  answer?: string | undefined;
}

/** Starts agents of some kind: presets and shell commands, or a function. */
export interface AgentRunner {
  /** Throws a `RefusalError` if the agent can't start, before a sprint is spent on it. */
  check(spec: AgentSpec | undefined): void;
  /** When this resolves, the agent is gone or is no longer listened to. */
  run(task: Task): Promise<AgentRun>;
}
