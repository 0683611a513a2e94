import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import type { Protected } from "./changed-files.ts";
import type { MeasuredCandidate } from "./measured-candidate.ts";

/** All that a candidate does to the checks. */
export interface CheckChanges {
  /** These land only as a proposal. */
  weakenings: CheckChange[];
  /** Ordinary edits to tests, which land if the judge agrees. */
  edits: CheckChange[];
  /** These land, and the person is told of them. */
  listed: CheckChange[];
}

/** Undefined if it was interrupted. */
export async function checkChangesOf(candidate: MeasuredCandidate): Promise<CheckChanges | undefined> {
  return {
    weakenings: [...toProtectedFiles(candidate, "fixed", "protected")],
    edits: toProtectedFiles(candidate, "editable", "edit"),
    listed: [],
  };
}

function toProtectedFiles(
  { files }: MeasuredCandidate,
  protection: Protected,
  kind: CheckChange["kind"],
): CheckChange[] {
  const paths = files.filter((file) => file.protection === protection).map(({ path }) => path);
  return paths.length > 0 ? [{ kind, files: paths }] : [];
}
