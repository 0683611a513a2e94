import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { Task } from "@mission-ledger/engine/agent";
import type { Ending } from "@mission-ledger/system/process";

/** What went wrong by the host's own structured account, as against by its exit status or the words in its log. */
export type Trouble =
  /** A rate limit, an overload or an outage: worth waiting for. */
  | { kind: "throttled"; cause: string; resetsAt?: string | undefined }
  /** A login or model error: no work can be done until a person mends it. */
  | { kind: "broken"; cause: string }
  /** The host worked, and ended badly. */
  | { kind: "failed"; cause: string };

/** What a host said of one sprint. */
export interface HostReport {
  /** Its last message. */
  note?: string | undefined;
  usd?: number | undefined;
  tokens?: number | undefined;
  trouble?: Trouble | undefined;
}

export interface PresetRequest {
  role: Task["role"];
  root: string;
  /** A folder of this run's own, outside the checkout. */
  exchange: string;
  mission: ApprovedMission | undefined;
  /** The person's own arguments, from `agent: { use, args }`. */
  args: string[];
  /** What is left of the budget in dollars, if there is one. */
  usdLeft: number | undefined;
}

/** Follows one run of a host. */
export interface Listener {
  /** Given each line of stdout. */
  hear(line: string): void;
  report(ending: Ending): HostReport;
}

/** One start of an agent. It gets the brief on stdin. */
export interface Launch extends Partial<Listener> {
  /** A shell command, or a program and its arguments. */
  command: string | string[];
  env?: NodeJS.ProcessEnv;
}

/** How to run one agent host headless, and understand its output. */
export interface Preset {
  program: string;
  /** The command that installs the program. */
  install: string;
  reportsCost: boolean;
  launch(request: PresetRequest): Launch;
}
