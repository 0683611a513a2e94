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
  /** The folders with the checks' output on the tip, and on the commit. */
  logs: { before: string; after: string };
  /** Measures some criteria on the commit with some of its files as the tip has them. Undefined if it was interrupted. */
  measureWithout(paths: string[], criteria: string[]): Promise<Reading[] | undefined>;
}
