import { copyFileSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import { oneLine } from "@mission-ledger/core/plain";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { counted, cut } from "@mission-ledger/core/words";
import { accessFrom, committedFiles } from "@mission-ledger/git/committed-files";
import { ifExists, readAll, realDisk, withFile } from "@mission-ledger/system/files";
import { gitTop } from "@mission-ledger/system/git";
import { staysInCheckout } from "@mission-ledger/system/sandbox";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { globSync } from "tinyglobby";
import { logPath } from "./check-log.ts";
import { runCommand, sampled } from "./command.ts";
import { looksLikeJunit, readJunit, type TestCase, testName } from "./junit-xml.ts";
import { Memory } from "./memory.ts";
import { crashOf, failure, type Sample } from "./meters.ts";
import type { MeasureContext, Site } from "./site.ts";
import { startsOf } from "./starts.ts";

const MAX_REPORT_MIB = 64;
/** A reading goes into the ledger. The log has more. */
const LOST = { most: 20, length: 200 };
const DIGEST = { names: 200, messages: 10, linesOfMessage: 8, lineLength: 300 };
/** Stands for the files where no commit does. There, the last that were measured are the tip. */
const UNCOMMITTED = "uncommitted";

type JunitCriterion = Criterion & { junit: string };
/** The ids of the tests that ran, with their repeats. */
type TestList = Record<"passed" | "failed", string[]>;
type TestRun = { tests: TestCase[] } | { failure: Sample };

const NO_TESTS: TestList = { passed: [], failed: [] };

/** The number of tests that fail, and of those that passed at the baseline and no longer run. */
export async function readTests(
  criterion: JunitCriterion,
  site: Site,
  history: MeasureContext | undefined,
): Promise<Reading> {
  const lists = history && new TestLists(criterion, site, history);
  const [baseline, tip] = [await lists?.atBaseline(), await lists?.atTip()];
  let last = NO_TESTS;
  const reading = await sampled({ ...criterion, target: "== 0" }, site.signal, async () => {
    const run = await runTests(criterion, site);
    last = listOf(run);
    if ("failure" in run) return run.failure;
    return compared(run.tests, baseline ?? NO_TESTS, tip ?? NO_TESTS, logPath(site.logs, criterion.id));
  });
  if (!site.signal.aborted) await lists?.keep(last, { isBaseline: baseline === undefined });
  return reading;
}

function compared(tests: TestCase[], baseline: TestList, tip: TestList, log: string): Sample {
  const now = listOf({ tests });
  // A file that won't load is one failure in place of all of its own, which must not read as a gain.
  const hidden = (earlier: TestList): string[] =>
    tests.some((test) => test.isLoadFailure && !earlier.failed.includes(test.id))
      ? without(earlier.failed, [...now.failed, ...without(now.passed, earlier.passed)])
      : [];
  const newlyFailing = without(now.failed, baseline.failed);
  const missing = [...without(baseline.passed, [...now.passed, ...newlyFailing]), ...hidden(baseline)];
  const lost = [...without(tip.passed, now.passed), ...hidden(tip)];
  const value = now.failed.length + missing.length;
  if (value === 0 && now.passed.length === 0) return failure("no number: every test was skipped");
  if (value + lost.length > 0) writeDigest(log, tests, missing, lost);
  const names = [...new Set(lost)]
    .slice(0, LOST.most)
    .map((id) => cut(oneLine(maskSecrets(testName(id))), LOST.length));
  return {
    value,
    ...(missing.length > 0 && { cause: `${counted(missing.length, "test")} of the baseline skipped or gone` }),
    ...(names.length > 0 && { lost: names }),
  };
}

/** Each of `others` takes away one of `ids`, since names repeat. */
function without(ids: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const id of others) left.set(id, (left.get(id) ?? 0) + 1);
  return ids.filter((id) => {
    const count = left.get(id) ?? 0;
    left.set(id, count - 1);
    return count <= 0;
  });
}

function hasTests({ passed, failed }: TestList): boolean {
  return passed.length + failed.length > 0;
}

function listOf(run: TestRun): TestList {
  if ("failure" in run) return NO_TESTS;
  const ids = (wanted: TestCase["outcome"]): string[] =>
    run.tests.filter(({ outcome }) => outcome === wanted).map(({ id }) => id);
  return { passed: ids("passed"), failed: ids("failed") };
}

/** Many runners print nothing once they write a report, so the log starts with what the report says. */
function writeDigest(log: string, tests: TestCase[], missing: string[], lost: string[]): void {
  const failed = tests.filter(({ outcome }) => outcome === "failed");
  const explained = ({ id, message }: TestCase, index: number): string[] => {
    const lines = index < DIGEST.messages ? message.split("\n").filter((line) => line.trim() !== "") : [];
    return [`- ${testName(id)}`, ...lines.slice(0, DIGEST.linesOfMessage).map((line) => `    ${line}`)];
  };
  const section = (heading: string, items: string[][]): string[] =>
    items.length === 0 ? [] : [`${heading} (${items.length}):`, ...items.slice(0, DIGEST.names).flat(), ""];
  const named = (ids: string[]): string[][] => ids.map((id) => [`- ${testName(id)}`]);
  const lines = [
    ...section("Broken, skipped or removed by this change", named(lost)),
    ...section("Skipped or gone since the baseline, and so counted as failing", named(missing)),
    ...section("Failing", failed.map(explained)),
  ].map((line) => cut(maskSecrets(line), DIGEST.lineLength));
  writeFileSync(log, Buffer.concat([Buffer.from(`${lines.join("\n")}\n`), readFileSync(log)]));
}

/** The report is deleted before, so that a stale one is never read, and after, so that it is never committed. */
async function runTests(criterion: JunitCriterion, site: Site): Promise<TestRun> {
  const { junit } = criterion;
  const { directory } = site;
  const clear = (): void => {
    for (const path of reportsAt(site, junit)) removeReport(resolve(directory, path), site);
  };
  clear();
  let tests: TestCase[] = [];
  const sample = (exit: number): Sample => {
    const read = readReports(site, junit);
    if ("error" in read) return crashOf(exit) ?? failure(`no number: ${read.error}${exit ? ` (exit ${exit})` : ""}`);
    tests = read;
    const isUnexplained = exit !== 0 && !read.some(({ outcome }) => outcome === "failed");
    return crashOf(exit) ?? (isUnexplained ? failure(`no number: exit ${exit}, though no test failed`) : {});
  };
  const ran = await runCommand(criterion, { sample }, site).finally(clear);
  return ran.passed === false ? { failure: ran } : { tests };
}

function readReports(site: Site, junit: string): TestCase[] | { error: string } {
  const { directory, sandbox } = site;
  const paths = reportsAt(site, junit);
  if (paths.length === 0) return { error: `the command did not write ${junit}` };
  const top = gitTop(directory) ?? directory;
  const folders = [...new Set([realpathSync(top), top].map((one) => sandbox?.pathInside(one) ?? one))].flatMap(
    (folder) => [`file://${folder}`, folder],
  );
  const all: TestCase[][] = [];
  for (const path of paths) {
    const file = resolve(directory, path);
    if (statSync(file).size > MAX_REPORT_MIB * 1024 * 1024)
      return { error: `${path} is larger than the limit of ${MAX_REPORT_MIB} MiB` };
    const read = readJunit(readFileSync(file), folders);
    if ("error" in read) return { error: `${path} ${read.error}` };
    // The packages of a workspace may give their tests the same names.
    all.push(isPattern(junit) ? read.map((test) => ({ ...test, id: `${posix.dirname(path)}\n${test.id}` })) : read);
  }
  const tests = all.flat();
  return tests.length > 0 ? tests : { error: `${junit} lists no tests` };
}

function isPattern(junit: string): boolean {
  return junit.includes("*");
}

/** The reports that are there now. A wildcard passes over other XML, such as a pom.xml. */
function reportsAt({ directory, sandbox }: Site, junit: string): string[] {
  const path = junit.replaceAll("\\", "/");
  // A link that was made inside the sandbox would be followed outside it, to read a file and then to delete it.
  const isOwn = (one: string): boolean => !sandbox || staysInCheckout(resolve(directory, one));
  if (!isPattern(path))
    return isOwn(path) && ifExists(() => statSync(resolve(directory, path)))?.isFile() ? [path] : [];
  const paths = globSync(path, { cwd: directory, ignore: ["**/node_modules/**"], followSymbolicLinks: false });
  return paths.filter((one) => isOwn(one) && isReport(resolve(directory, one))).sort();
}

function isReport(file: string): boolean {
  return withFile(realDisk, file, "r", (fd) => looksLikeJunit(readAll(realDisk, fd, Buffer.alloc(4096), 0)));
}

/** A slip in `junit` must not cost a person their file. */
function removeReport(file: string, { logs, tell }: Site): void {
  if (!isReport(file)) {
    const saved = join(logs, `${Date.now()}-${basename(file)}`);
    mkdirSync(logs, { recursive: true });
    copyFileSync(file, saved);
    tell({
      type: "warning",
      text: `junit names ${basename(file)}, which is no JUnit report. It was moved to ${saved}.`,
    });
  }
  rmSync(file);
}

/** The lists of earlier measurements. They are too long for the ledger, and one that is lost is measured again. */
class TestLists {
  readonly #criterion: JunitCriterion;
  readonly #site: Site;
  readonly #history: MeasureContext;
  readonly #ofCode: Memory<TestList>;
  readonly #ofBaseline: Memory<TestList>;

  constructor(criterion: JunitCriterion, site: Site, history: MeasureContext) {
    this.#criterion = criterion;
    this.#site = site;
    this.#history = history;
    const { id, check, junit } = criterion;
    const { setup, carry } = history.state.approval.mission;
    this.#ofCode = new Memory(history.memory, ["tests", id, check, junit, setup, carry]);
    this.#ofBaseline = new Memory(history.memory, ["baseline's tests", id]);
  }

  /** Undefined if the measurement under way is to stand for it. */
  async atBaseline(): Promise<TestList | undefined> {
    const { ledger, state, commit } = this.#history;
    const kept = this.#ofBaseline.get(state.baseline.id);
    if (kept) return kept;
    const isFirst = state.report?.baseline !== state.baseline.id;
    // The baseline was set on the folder as it is.
    if (isFirst && commit === undefined) return undefined;
    const start = (await startsOf(ledger)).baseline;
    if (start !== undefined && (await this.#isMeasuredHere(start))) return undefined;
    const list = start === undefined ? undefined : await this.#at(start);
    // Where the folder is measured as it is, no `setup` need exist, so a suite that doesn't run in a checkout says nothing of the baseline.
    if (list && (hasTests(list) || commit !== undefined)) {
      this.#keepBaseline(list);
      return list;
    }
    const last = this.#ofCode.get(UNCOMMITTED);
    const hasNeverRun = last !== undefined && !hasTests(last);
    if (!isFirst && !hasNeverRun && !this.#site.signal.aborted) {
      const text = `The list of ${this.#criterion.id}'s tests at the baseline is lost, and can't be measured again. Today's list takes its place.`;
      this.#site.tell({ type: "warning", text });
    }
    return undefined;
  }

  async atTip(): Promise<TestList | undefined> {
    const { commit, tip } = this.#history;
    if (commit === undefined) return this.#ofCode.get(UNCOMMITTED);
    return tip === undefined ? undefined : this.#at(tip);
  }

  async keep(list: TestList, { isBaseline }: { isBaseline: boolean }): Promise<void> {
    const { commit } = this.#history;
    this.#ofCode.set(commit === undefined ? UNCOMMITTED : ((await this.#codeOf(commit)) ?? commit), list);
    if (isBaseline) this.#keepBaseline(list);
  }

  /** A suite that didn't run may yet, once `setup` or `carry` is put right. */
  #keepBaseline(list: TestList): void {
    if (hasTests(list)) this.#ofBaseline.set(this.#history.state.baseline.id, list);
  }

  async #at(commit: string): Promise<TestList | undefined> {
    const code = await this.#codeOf(commit);
    if (code === undefined) return undefined;
    let list = this.#ofCode.get(code);
    if (list) return list;
    await this.#history.checkOut?.(commit, async (place) => {
      const run = await runTests(this.#criterion, { ...this.#site, ...place });
      if (this.#site.signal.aborted) return;
      list = listOf(run);
      this.#ofCode.set(code, list);
    });
    return list;
  }

  async #isMeasuredHere(other: string): Promise<boolean> {
    const { commit } = this.#history;
    return commit !== undefined && (await this.#codeOf(commit)) === (await this.#codeOf(other));
  }

  #codeOf(commit: string): Promise<string | undefined> {
    return committedFiles(this.#history.repository ?? accessFrom(this.#site.directory), commit);
  }
}
