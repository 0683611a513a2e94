import type { MissionFileFinding } from "@mission-ledger/core/approval";
import type { Problem } from "@mission-ledger/core/problem";
import type { RunTimes } from "@mission-ledger/core/tuning";

/** What was handed out since the ledger last moved. Whoever calls `tick` keeps these counts. */
export interface Handouts {
  /** How many times in a row the next command has already been handed out, with nothing appended. */
  repeats?: number | undefined;
  /** How many reports in a row changed files have outdated, the newest included. */
  outdated?: number | undefined;
  /** The files that outdated the newest. */
  files?: string[] | undefined;
}

/** What only the outside knows. A field that is left out skips its check. */
export interface Observed {
  /** The time, in ISO form. */
  now: string;
  /** Why the ledger can't be read: `ledger-damaged` or `upgrade`. */
  damage?: Problem | undefined;
  /** The mission file as it is now. */
  mission?: MissionFileFinding | undefined;
  /** Why the folder's branch is not the one that the ledger tells of, such as `diverged`. */
  branch?: Problem | undefined;
  /** The fingerprint of the files, or a function that is called only if the step depends on it. */
  tree?: string | (() => string | undefined) | undefined;
  handouts?: Handouts | undefined;
  /** For a run that must end by a time of its own. */
  run?: RunTimes | undefined;
  /** The open sprints that a live runner will close itself. They don't expire. */
  attended?: string[] | undefined;
  /** The open sprints whose agent has finished and whose runner is gone. The next measurement takes them up. */
  unmeasured?: string[] | undefined;
}
