import type { LedgerEvent } from "@mission-ledger/core/event";
import type { Command, CommandOf, CommandType, Reading } from "@mission-ledger/core/schema/commands";
import type { MissionState } from "@mission-ledger/core/state";
import type { Executed } from "@mission-ledger/engine/execute";
import type { Audited } from "@mission-ledger/engine/read-audit";
import type { MissionViews } from "@mission-ledger/engine/views";
import type { Watching } from "@mission-ledger/engine/watching";
import type { Approved, ApproveOptions } from "@mission-ledger/project/approve/approve";
import type { Step } from "@mission-ledger/tick/step";
import type { FinishedMission, FinishOptions } from "./finish/finish.ts";
import type { Reopened } from "./finish/reopen.ts";
import type { RunFolderOptions } from "./run-folder.ts";

/** Takes the fields of a command, and gives the events that it appended: none, if that was already so. */
export type Steer<Type extends CommandType> = (fields: Omit<CommandOf<Type>, "type">) => Promise<LedgerEvent[]>;

/**
 * A mission with files. Each method does what the command of its name does, and rejects with a `RefusalError` where that
 * refuses. With no mission under way, `audit` and `report` are of the newest finished one.
 */
export interface Folder extends MissionViews {
  /** Where its `mission.yaml` is. */
  readonly directory: string;
  /** Accepts `mission.yaml` as it stands, and pins the protected files. */
  approve(options: ApproveOptions): Promise<Approved>;
  /** Follows `tick` until DONE or BLOCKED, or until `signal` aborts, and resolves to the step at which it ended. */
  run(options?: RunFolderOptions): Promise<Step>;
  /** Tells every later sprint something. With `gap` it tells only that one's, and answers its question. */
  hint: Steer<"hint">;
  /** Takes back every hint. */
  clearHints: Steer<"clearHints">;
  /** Starts no more sprints on a gap. */
  skip: Steer<"skipGap">;
  /** Frees a retired goal's gaps, or lifts the present block. */
  lift: Steer<"lift">;
  /** Lets the open sprints finish, then stops every run. */
  stop: Steer<"stop">;
  /** Undoes a stop. */
  resume: Steer<"resume">;
  /** Accepts the work on a review `criterion`, the proposal of a `sprint`, or `all` proposals that wait. */
  accept: Steer<"accept">;
  /** Turns one down, and takes a proposal back in a commit. The reason goes into the next brief. */
  reject: Steer<"reject">;
  /** Archives the mission, and writes its pull request. */
  finish(options?: FinishOptions): Promise<FinishedMission>;
  /** Takes a finished mission out of the archive: the one of that name, or the newest. */
  reopen(options?: { name?: string | undefined }): Promise<Reopened>;
  /** With `recheck` it also runs the checks, and finds any reported pass that now fails. */
  audit(options?: { recheck?: boolean | undefined } & Omit<Watching, "onStep">): Promise<Audited>;
  /** The next step. It changes nothing. With `wait` it sleeps through a WAIT, unless `signal` aborts. */
  tick(options?: { wait?: boolean | undefined; signal?: AbortSignal | undefined }): Promise<Step>;
  /** Measures every criterion and records the report, or records `results` from elsewhere. */
  assess(options?: { results?: Reading[] | undefined } & Omit<Watching, "onStep">): Promise<LedgerEvent[]>;
  /** What an agent needs to know for the open sprint, or else for the next. With several open, name one by its id. */
  brief(sprint?: string): Promise<string>;
  /** Decides any command and appends its events. Here a refusal is a value. */
  execute(command: Command): Promise<Executed>;
  /** A copy of the state. */
  state(): Promise<MissionState>;
}
