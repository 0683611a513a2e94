import { withFilesFrom } from "@mission-ledger/git/with-files-from";
import { isTestFile } from "@mission-ledger/measure/test-files";
import { protections } from "./changed-files.ts";
import type { FileDiff } from "./diff.ts";
import type { MeasuredCandidate } from "./measured-candidate.ts";
import { inlineTests, withEarlierTests } from "./written-tests.ts";

/** A file in which a sprint changed tests. */
export interface TestChange {
  path: string;
  /** It had none before. */
  isNew: boolean;
  /** For a file that holds code too: its new code, with its old tests. */
  text?: string;
}

/** Tests are what `allowEdits` covers, what is named as one, and Rust's test modules. */
export function testChangesIn({ repository, state, files }: MeasuredCandidate, diff: FileDiff[]): TestChange[] {
  const protectionOf = protections(repository.root, state.baseline);
  const whole = files
    .filter(
      ({ path, protection }) =>
        protection !== "fixed" && (isTestFile(path) || protectionOf(path, false) === "editable"),
    )
    .map(({ path, status }) => ({ path, isNew: status === "added" }));
  const inline = diff.flatMap((file): TestChange[] => {
    const path = file.to;
    if (!path?.endsWith(".rs") || file.isCopy || whole.some((one) => one.path === path)) return [];
    const text = withEarlierTests(file);
    if (text === file.after) return [];
    return [{ path, isNew: inlineTests(file.before).length === 0, text }];
  });
  return [...whole, ...inline];
}

/** A commit with the candidate's code and the tip's tests. No branch ever holds it. */
export function commitWithTipsTests(
  { repository, tip, commit }: MeasuredCandidate,
  changes: TestChange[],
): Promise<string> {
  const whole = changes.filter(({ text }) => text === undefined).map(({ path }) => path);
  const texts = changes.flatMap(({ path, text }) => (text === undefined ? [] : [{ path, text }]));
  return withFilesFrom(repository, commit, tip, whole, texts);
}
