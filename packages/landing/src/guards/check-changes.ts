// What a candidate does to the checks. Each detector is a function of the diff, the mission, and what the checks gave on
// the tip and on the candidate. None decides anything: core's ruling does, from what they find.

import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import { listed, shortened } from "@mission-ledger/core/words";
import type { Protected } from "./changed-files.ts";
import { checksOf } from "./checks.ts";
import { filesAt, readDiff } from "./diff.ts";
import { LOCK_WITH_SOURCES, newSources } from "./lock-files.ts";
import type { MeasuredCandidate } from "./measured-candidate.ts";
import { IGNORE_FILE, takenOutOfSight } from "./out-of-sight.ts";
import { newSuppressions } from "./suppressions.ts";
import { weakenedTests } from "./test-changes.ts";
import { testChangesIn } from "./tips-tests.ts";
import { holdsTests } from "./written-tests.ts";

const LONGEST_KEY = 60;

/** All that a candidate does to the checks. */
export interface CheckChanges {
  /** These land only as a proposal. */
  weakenings: CheckChange[];
  /** Ordinary edits, to tests or to open keys, which land if the judge agrees. */
  edits: CheckChange[];
  /** These land, and the person is told of them. */
  listed: CheckChange[];
}

/** If the run is stopped meanwhile, what it gives is not to be relied on. */
export async function checkChangesOf(candidate: MeasuredCandidate): Promise<CheckChanges> {
  const { repository, tip, commit, files, state } = candidate;
  const ids = await filesAt(repository, tip);
  const checks = await checksOf(candidate, ids);
  const tools = checks.flatMap((check) => check.tools);
  const isRead = (path: string): boolean =>
    holdsTests(path) ||
    IGNORE_FILE.test(path) ||
    LOCK_WITH_SOURCES.test(path) ||
    tools.some(({ reads, settings = [] }) => reads.test(path) || settings.some(([name]) => name.test(path)));
  const diff = await readDiff(repository, tip, commit, isRead);
  const tracked = [...ids.keys()];
  const suppressions = newSuppressions(diff, checks);
  const testChanges = testChangesIn(candidate, diff);
  const protectedAs = (wanted: Protected): string[] =>
    files.filter(({ protection }) => protection === wanted).map(({ path }) => path);
  // No pattern can cover a Rust file's own tests, or those that a sprint put in a new place.
  const elsewhere = state.baseline.protect.some(({ allowEdits }) => allowEdits)
    ? testChanges.filter(({ isNew }) => !isNew).map(({ path }) => path)
    : [];
  const tests = await weakenedTests(candidate, diff, checks, { testChanges, tracked });
  const keys = new Set(files.flatMap((file) => file.keys ?? []).map((key) => shortened(key, LONGEST_KEY)));
  const detail = listed([...keys], 3);
  return {
    weakenings: [
      ...changeOf("protected", protectedAs("fixed")).map((change) => ({ ...change, ...(detail && { detail }) })),
      ...tests.weakenings,
      ...suppressions.weakenings,
      ...(await takenOutOfSight(candidate, diff, checks, tracked)),
      ...newSources(diff, files, {
        commands: checks.map(({ text }) => text).join("\n"),
        setup: candidate.setup,
        pins: state.baseline.pins,
      }),
    ],
    edits: [
      ...changeOf("edit", [...protectedAs("editable"), ...elsewhere, ...tests.renamedIn]),
      ...changeOf("open-keys", protectedAs("open-keys")),
    ],
    listed: suppressions.listed,
  };
}

function changeOf(kind: CheckChange["kind"], paths: string[]): CheckChange[] {
  return paths.length > 0 ? [{ kind, files: [...new Set(paths)] }] : [];
}
