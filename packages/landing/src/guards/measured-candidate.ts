import type { ApprovedState } from "@mission-ledger/core/approval";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Repository } from "@mission-ledger/git/repository";
import type { CheckRun } from "@mission-ledger/measure/check-runs";
import type { ChangedFile } from "./changed-files.ts";

/** A sprint's commit on the tip, once it has been measured. */
export interface MeasuredCandidate {
  state: Pick<ApprovedState, "baseline">;
  setup?: string | undefined;
  /** It holds both commits. */
  repository: Repository;
  tip: string;
  commit: string;
  files: ChangedFile[];
  /** The tip's readings. */
  before: Reading[];
  /** What a criterion gives on any commit. It is run only if that is not remembered. Undefined if it could not be. */
  runAt(commit: string, criterion: Criterion): Promise<CheckRun | undefined>;
}
