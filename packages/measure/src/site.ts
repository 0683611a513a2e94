import type { ApprovedState } from "@mission-ledger/core/approval";
import type { Occasion } from "@mission-ledger/core/occasion";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { AgentRunner } from "@mission-ledger/engine/agent";
import type { Watch } from "@mission-ledger/engine/workspace";
import type { Source } from "@mission-ledger/git/checkouts/source";
import type { GitAccess } from "@mission-ledger/git/committed-files";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Sandbox } from "@mission-ledger/system/sandbox";

/** Where commands run. */
export interface Site extends Watch {
  /** The mission's folder, in the checkout that is measured. */
  directory: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Undefined if it is off, or the folder is the person's own. */
  sandbox?: Sandbox | undefined;
  /** Told of the hosts that the sandbox refused a command, if it then failed. */
  onRefused?: ((criterion: string, hosts: string[]) => void) | undefined;
  /** A folder for each command's output. */
  logs: string;
  /** Lets a later run end the commands, if this one is killed. */
  mark?: string | undefined;
  /** Puts the files back as they were before any command ran. A person's own folder has none. */
  reset?: (() => Promise<unknown>) | undefined;
  /** Called after each criterion that has a command, before the next starts. */
  afterEach?: ((criterion: Criterion, reading: Reading) => Promise<void>) | undefined;
}

/** What a measurement is for, and what it compares the files with. */
export interface MeasureContext extends Occasion {
  ledger: MissionLedger;
  now(): string;
  /** Keeps the lists of tests and the verdicts. */
  memory: LocalFolder;
  state: ApprovedState;
  /** The person's repository, which is asked about commits, since a check may have rewritten a checkout's. */
  repository?: GitAccess | undefined;
  /** Where a judge's checkout comes from, in a mission that has private ones. */
  source?: Source | undefined;
  /** The commit that the directory holds. Left out, the directory is measured as it is. */
  commit?: string | undefined;
  /** For a candidate: the commit that it would land on. */
  tip?: string | undefined;
  /** Lends another checkout, set up at an earlier commit, to measure a lost list again. It may give up without calling. */
  checkOut?:
    | ((commit: string, use: (place: Pick<Site, "directory" | "env" | "sandbox">) => Promise<void>) => Promise<void>)
    | undefined;
  /** Without them no judge starts, and every verdict stands. */
  agents?: AgentRunner | undefined;
}

export interface Measured {
  /** In the criteria's order. Reviews have none, and an aborted signal leaves the list short. */
  readings: Reading[];
  /** What judges cost. */
  usage?: Usage | undefined;
}
