import type { Readable } from "node:stream";
import type { Task } from "@mission-ledger/engine/agent";
import type { Ending } from "@mission-ledger/system/process";
import type { Prepared } from "./settings/prepare.ts";

/** What went wrong by the host's own structured account, as against by its exit status or the words in its log. */
export type Trouble =
  /** A rate limit, an overload or an outage: worth waiting for. */
  | { kind: "throttled"; cause: string; resetsAt?: string | undefined }
  /** A login or model error: no work can be done until a person mends it. */
  | { kind: "broken"; cause: string }
  /** The host worked, and ended badly. */
  | { kind: "failed"; cause: string }
  /** It never answered, whatever its exit status says. */
  | { kind: "unanswered"; cause: string };

/** What a host said of one sprint. */
export interface HostReport {
  /** Its last message. */
  note?: string | undefined;
  usd?: number | undefined;
  tokens?: number | undefined;
  trouble?: Trouble | undefined;
  /** What it was refused, and the change to the mission that would allow it. */
  denied?: { commands: string[]; remedy: string | undefined } | undefined;
}

/** What a host's output tells the runner while it works. */
export interface Watcher {
  doing(action: string): void;
  /** Whether it has given its final result, and has only to exit. */
  finished(isFinished: boolean): void;
  /** It means to go on, having spent this much. */
  goesOn(usd: number | undefined): void;
}

export interface LaunchRequest {
  role: Task["role"];
  /** Where it starts: the mission's folder, as the agent sees it. */
  root: string;
  /** The folder that it may change: `root`, or the top of the checkout that `root` is in. */
  top: string;
  /** A folder of this run's own, outside the checkout. */
  exchange: string;
  /** The mission's commands, which it may run. */
  commands: string[];
  /** More that it may run. A last ` *` stands for any further words, and `*` alone for any command. */
  allow: string[];
  prepared: Pick<Prepared, "start" | "home" | "flags" | "memory" | "wasLoginOutdated">;
  /** What it may spend, if there is a budget in dollars. */
  usd: number | undefined;
  watcher: Watcher;
}

/** Follows one run of a host. */
export interface Listener {
  /** Given each line of stdout. */
  hear(line: string): void;
  report(ending: Ending): HostReport;
}

/** For an agent that is talked to. Any other gets its brief on stdin, and nothing more. */
export interface Conversation {
  /** Gives what goes to its stdin. */
  begin(brief: string): Readable;
  /** Asks it to stop, shortly before it is made to. */
  cancel(): void;
  /** Resolves once all that it said has been read. */
  end(): Promise<void>;
}

/** One start of an agent. */
export interface Launch extends Partial<Listener> {
  /** A shell command, or a program and its arguments. */
  command: string | string[];
  env?: NodeJS.ProcessEnv;
  conversation?: Conversation;
}

/** How to run one agent host headless, and understand its output. */
export interface Preset {
  /** The command that installs the program. */
  install: string;
  reportsCost: boolean;
  launch(request: LaunchRequest): Listener & { args: string[]; env?: NodeJS.ProcessEnv };
}

/** Whether the person's own arguments set one of these, as `--name`, `--name value` or `--name=value`. */
export function hasFlag(args: string[], ...names: string[]): boolean {
  return args.some((arg) => names.some((name) => arg === name || arg.startsWith(`${name}=`)));
}

export function flagValue(args: string[], name: string): string | undefined {
  const words = args.flatMap((arg) => (arg.startsWith(`${name}=`) ? [name, arg.slice(name.length + 1)] : [arg]));
  return words.includes(name) ? words[words.lastIndexOf(name) + 1] : undefined;
}

/** An agent's entry in a mission file, to be pasted as it stands. */
export function agentEntry(key: "use" | "acp", name: string, lists: { args?: string[]; allow?: string[] }): string {
  const yaml = (word: string): string =>
    /^(?:--)?[a-z][\w-]*[\w]$/i.test(word) && !YAML_WORD.test(word) ? word : JSON.stringify(word);
  const filled = Object.entries(lists).filter(([, list]) => list.length > 0);
  const fields = filled.map(([field, list]) => `${field}: [${list.map(yaml).join(", ")}]`);
  return `name the agent as \`{ ${[`${key}: ${yaml(name)}`, ...fields].join(", ")} }\``;
}

const YAML_WORD = /^(?:true|false|null)$/i;
