// Compares the tests that ran on the tip with those that run on the candidate. A test is lost if it is now skipped, if
// it failed and is gone, or if there are fewer in all. Where a failing test now passes and the sprint touched tests, the
// candidate is measured once more with the tip's tests, to see whether the code mended it or the edit did.

import { posix } from "node:path";
import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { counted } from "@mission-ledger/core/words";
import type { CheckRun } from "@mission-ledger/measure/check-runs";
import { namesOfTests } from "@mission-ledger/measure/junit";
import { isTestFile } from "@mission-ledger/measure/test-files";
import { among, hasNewLoadFailure, ranIn, type TestList, without } from "@mission-ledger/measure/test-list";
import type { Check } from "./checks.ts";
import type { FileDiff } from "./diff.ts";
import type { MeasuredCandidate } from "./measured-candidate.ts";
import { printedTests } from "./printed-tests.ts";
import { commitWithTipsTests, type TestChange } from "./tips-tests.ts";
import { type WrittenLoss, writtenLoss } from "./written-tests.ts";

/** `isWhole` unless only the failing tests are known. */
type Tests = TestList & { isWhole: boolean; isReported?: boolean };
type Run = Omit<CheckRun, "tests"> & { tests: Tests | undefined };

export async function weakenedTests(
  candidate: MeasuredCandidate,
  diff: FileDiff[],
  checks: Check[],
  { testChanges: edited, tracked }: { testChanges: TestChange[]; tracked: string[] },
): Promise<{ weakenings: CheckChange[]; renamedIn: string[] }> {
  const written = writtenLoss(diff);
  let withTipsTests: Promise<string> | undefined;
  const found: CheckChange[] = [];
  let hasRenamed = false;
  for (const check of checks.filter(({ runsTests }) => runsTests)) {
    const criterion = check.failsOnTip || written.files.length > 0 ? namingEveryTest(check) : check.criterion;
    const runAt = async (commit: string): Promise<Run | undefined> => {
      const run = await candidate.runAt(commit, criterion);
      return (
        run && {
          ...run,
          tests: run.tests ? { ...run.tests, isWhole: true, isReported: true } : printedTests(run.output),
        }
      );
    };
    const [before, after] = [await runAt(candidate.tip), await runAt(candidate.commit)];
    const criteria = [criterion.id];
    const lost = lostTests(before, after, written);
    if (lost) found.push({ kind: "lost-test", criteria, ...lost });
    else if (before?.tests && after?.tests && isRenaming(before.tests, after.tests)) hasRenamed = true;

    if (edited.length === 0 || !check.mayHaveFindings || !before || !after) continue;
    const isOnlyAdding = edited.every(({ isNew }) => isNew);
    const wasAskedFor = ({ path }: { path: string }): boolean =>
      `${check.text}\n${before.output}`.includes(posix.basename(path));
    // With no test known to fail, the check may be waiting for these very files.
    if (!before.tests && isOnlyAdding && (edited.some(wasAskedFor) || !tracked.some(isTestFile))) continue;
    if (!mayBeMended(criterion, before, after)) continue;
    withTipsTests ??= commitWithTipsTests(candidate, edited);
    const tests = stillFailing(before, after, await runAt(await withTipsTests));
    if (tests.length === 0) continue;
    const detail = "It fails on the tip, and still fails with the tip's tests";
    found.push({ kind: "changed-test", files: edited.map(({ path }) => path), criteria, ...named(tests), detail });
  }
  // A test that is named after its input can be renamed from the code.
  const renamedIn = edited.length > 0 ? edited : candidate.files;
  return { weakenings: found, renamedIn: hasRenamed ? renamedIn.map(({ path }) => path) : [] };
}

/** Only a report's names are steady enough to go by. */
function isRenaming(was: Tests, is: Tests): boolean {
  return was.isReported === true && !hasNewLoadFailure(was, is) && without(was.passed, ranIn(is)).length > 0;
}

/** `go test` names only the tests that fail, so where it could matter it is run again with -v. */
function namingEveryTest({ criterion, text }: Check): Criterion {
  const { check, junit } = criterion;
  if (check === undefined || junit !== undefined || !/\bgo test\b(?!.* -v\b)/.test(text)) return criterion;
  return { ...criterion, check: `export GOFLAGS="$(go env GOFLAGS) -v"; ${check}` };
}

function lostTests(
  before: Run | undefined,
  after: Run | undefined,
  written: WrittenLoss,
): Omit<CheckChange, "kind"> | undefined {
  const [was, is] = [before?.tests, after?.tests];
  // A run that succeeds and has no tests left to report may have been ended by the code under test.
  if (was?.isWhole && ranIn(was).length > 0 && after?.passed && !is)
    return { files: [], ...named(ranIn(was)), detail: "No test is reported any more" };
  // What a broken build keeps from running is a regression, or no progress.
  const isBroken = was && is && (hasNewLoadFailure(was, is) || (before?.passed && is.failed.length > 0));
  if (!was?.isWhole || !is?.isWhole || isBroken) return asWritten(written);

  const [ran, runs] = [without(ranIn(was), was.unloaded), without(ranIn(is), is.unloaded)];
  const isNamed = ![...ran, ...runs, ...is.skipped].includes("");
  const stopped = isNamed ? without(ran, runs) : [];
  const newlySkipped = without(is.skipped, was.skipped);
  // By counts alone, a new skip is taken for a new test's unless a failure went with it.
  const mayBeOld = is.failed.length < was.failed.length || runs.length < ran.length || written.hasNewSkip;
  const skipped = isNamed ? among(stopped, newlySkipped) : mayBeOld ? newlySkipped : [];
  const failing = among(without(stopped, skipped), without(was.failed, is.failed));
  // A file that would not load has no tests to miss. If it is simply gone, nothing runs in its place.
  const unloadable = without(runs, ran).length === 0 ? without(was.unloaded, is.failed) : [];
  const fewer = ran.length - runs.length - skipped.length - failing.length;
  const details = [
    skipped.length > 0 && `${counted(skipped.length, "test")} that ran, now skipped`,
    failing.length + unloadable.length > 0 && `${counted(failing.length + unloadable.length, "failing test")} gone`,
    fewer > 0 && `${counted(fewer, "test")} fewer in all`,
  ].filter((detail) => detail !== false);
  if (details.length === 0) return undefined;
  const tests = [...skipped, ...failing, ...unloadable, ...(fewer > 0 ? stopped : [])];
  // Unless the diff shows the cause of every one, it could be anywhere in the sprint.
  const isExplained = written.hasNewSkip
    ? tests.length === skipped.length && written.files.every(isTestFile)
    : skipped.length === 0 && written.gone.length >= Math.max(new Set(tests).size, fewer);
  return { files: isExplained ? written.files : [], ...named(tests), detail: details.join("; ") };
}

function asWritten({ gone, hasNewSkip, files }: WrittenLoss): Omit<CheckChange, "kind"> | undefined {
  const details = [hasNewSkip && "A skip was added", gone.length > 0 && "There are fewer tests in all"].filter(Boolean);
  return details.length > 0 ? { files, ...named(gone), detail: details.join("; ") } : undefined;
}

function mayBeMended({ check, count }: Criterion, before: Run, after: Run): boolean {
  if (!before.tests) return (check ?? count) !== undefined && (after.passed || after.tests !== undefined);
  if (!after.tests && !after.passed) return false;
  return without(before.tests.failed, after.tests?.failed ?? []).length > 0;
}

/** The tests that the candidate mends only by its changes to tests. One that has no name is the empty id. */
function stillFailing({ tests: was }: Run, after: Run, again: Run | undefined): string[] {
  if (again?.passed) return [];
  const failingNow = after.tests?.failed ?? [];
  const mended = was ? without(was.failed, failingNow) : [""];
  if (!again?.tests) return mended;
  const failing = without(again.tests.failed, failingNow);
  if (!was) return failing;
  // The tests of a file that would not load were never seen to fail.
  if (was.unloaded.length > 0) return without(failing, was.passed.filter(Boolean));
  const passing = after.tests?.passed ?? [];
  if (passing.length > 0 && !passing.includes("")) return among(mended, without(passing, again.tests.passed));
  return hasNewLoadFailure(was, again.tests) ? mended : among(mended, failing);
}

function named(ids: string[]): Pick<CheckChange, "tests"> {
  const tests = namesOfTests(ids.filter(Boolean));
  return tests.length > 0 ? { tests } : {};
}
