import type { ApprovedState } from "@mission-ledger/core/approval";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Repository } from "@mission-ledger/git/repository";
import type { ChangedFile } from "./changed-files.ts";

/** A sprint's commit on the tip, once it has been measured. */
export interface MeasuredCandidate {
  state: ApprovedState;
  gap: string | null;
  /** It holds both commits. */
  repository: Repository;
  tip: string;
  commit: string;
  files: ChangedFile[];
  /** The readings of the tip, and of the commit. */
  before: Reading[];
  after: Reading[];
  /** Measures some criteria on any commit of the repository, as a candidate on the tip. Undefined if it was interrupted. */
  measure(commit: string, criteria: string[]): Promise<Reading[] | undefined>;
}
