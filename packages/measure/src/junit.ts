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
import { keepRun } from "./check-runs.ts";
import { runCommand, sampled } from "./command.ts";
import { looksLikeJunit, readJunit, type TestCase, testName } from "./junit-xml.ts";
import { Memory } from "./memory.ts";
import { crashOf, failure, type Sample } from "./meters.ts";
import type { Repeat } from "./repeater.ts";
import type { MeasureContext, Site } from "./site.ts";
import { startsOf } from "./starts.ts";
import { among, hasNewLoadFailure, ranIn, type TestList, without } from "./test-list.ts";

// A JUnit criterion counts the tests that fail, and those that passed at the baseline and no longer run, so that
// deleting a test gains nothing. That takes the lists of tests at the baseline and on the tip. They are kept outside
// the ledger, by the code that they are of, and one that is lost is measured again in a checkout of its commit.

const MAX_REPORT_MIB = 64;
/** A reading goes into the ledger. The log has more. */
const LOST = { most: 20, length: 200 };
const DIGEST = { names: 200, messages: 10, linesOfMessage: 8, lineLength: 300 };
/** Stands for the files where no commit does. There, the last that were measured are the tip. */
const UNCOMMITTED = "uncommitted";

type JunitCriterion = Criterion & { junit: string };
/** With the baseline's passing tests that it lacks, where no sprint that landed took them away. */
type KeptList = TestList & { missing?: string[] };
/** A run that gives no number may still have written a report. */
type TestRun = { tests: TestCase[]; failure?: Sample };

const NO_TESTS: KeptList = { passed: [], failed: [], skipped: [], unloaded: [] };

/**
 * The number of tests that fail, and of those that passed at the baseline and no longer run. What a candidate skips,
 * renames or removes is for the guards to decide, so it is not counted, then or once it has landed.
 */
export async function readTests(
  criterion: JunitCriterion,
  site: Site,
  context: MeasureContext | undefined,
  repeated: Repeat,
): Promise<Reading> {
  const lists = context && new TestLists(criterion, site, context);
  const [baseline, tip = NO_TESTS] = [await lists?.atBaseline(), await lists?.atTip()];
  const isCandidate = context?.tip !== undefined;
  const landed = baseline && (isCandidate ? tip : await lists?.atLastLanding());
  const earlier = { baseline: landed ? lessWhatLanded(baseline, landed) : (baseline ?? NO_TESTS), tip, isCandidate };
  let [last, reported]: [KeptList, TestCase[]] = [NO_TESTS, []];
  const take = async (): Promise<Sample> => {
    const run = await runTests(criterion, site);
    [last, reported] = [NO_TESTS, run.tests];
    if (run.failure) return run.failure;
    const { sample, missing } = compared(run.tests, earlier, logPath(site.logs, criterion.id));
    last = { ...listOf(run.tests), missing };
    return sample;
  };
  const reading = await repeated(() => sampled({ ...criterion, target: "== 0" }, site.signal, take));
  if (!site.signal.aborted) await lists?.keep(last, { isBaseline: baseline === undefined });
  const tests = reported.length > 0 ? listOf(reported) : undefined;
  await keepRun(criterion, site, context, { passed: reading.passed === true, tests });
  return reading;
}

function lessWhatLanded(baseline: TestList, landed: KeptList): TestList {
  if (ranIn(landed).length === 0 || hasNewLoadFailure(baseline, landed)) return baseline;
  return { ...baseline, passed: among(baseline.passed, [...ranIn(landed), ...(landed.missing ?? [])]) };
}

function compared(
  tests: TestCase[],
  { baseline, tip, isCandidate }: { baseline: TestList; tip: KeptList; isCandidate: boolean },
  log: string,
): { sample: Sample; missing: string[] } {
  const now = listOf(tests);
  // A file that won't load is one failure in place of all of its own, which must not read as a gain.
  const hidden = (earlier: TestList): string[] =>
    hasNewLoadFailure(earlier, now)
      ? without(earlier.failed, [...now.failed, ...without(now.passed, earlier.passed)])
      : [];
  const isForGuards = isCandidate && !hasNewLoadFailure(tip, now);
  const gone = without(baseline.passed, [...now.passed, ...without(now.failed, baseline.failed)]);
  const missing = [...(isForGuards ? among(gone, tip.missing ?? []) : gone), ...hidden(baseline)];
  const notPassing = without(tip.passed, now.passed);
  const lost = isForGuards ? among(notPassing, without(now.failed, tip.failed)) : [...notPassing, ...hidden(tip)];
  const value = now.failed.length + missing.length;
  if (value === 0 && now.passed.length === 0) return { sample: failure("no number: every test was skipped"), missing };
  if (value + lost.length > 0) writeDigest(log, tests, missing, lost);
  const names = namesOfTests(lost);
  const sample = {
    value,
    ...(missing.length > 0 && { cause: `${counted(missing.length, "test")} of the baseline skipped or gone` }),
    ...(names.length > 0 && { lost: names }),
  };
  return { sample, missing };
}

/** The first few, fit for the ledger. */
export function namesOfTests(ids: string[]): string[] {
  return [...new Set(ids)].slice(0, LOST.most).map((id) => cut(oneLine(maskSecrets(testName(id))), LOST.length));
}

function hasTests(list: TestList): boolean {
  return ranIn(list).length > 0;
}

export function listOf(tests: TestCase[]): TestList {
  const ids = (wanted: TestCase["outcome"]): string[] =>
    tests.filter(({ outcome }) => outcome === wanted).map(({ id }) => id);
  const unloaded = tests.filter(({ isLoadFailure }) => isLoadFailure).map(({ id }) => id);
  return { passed: ids("passed"), failed: ids("failed"), skipped: ids("skipped"), unloaded };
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
export async function runTests(criterion: JunitCriterion, site: Site): Promise<TestRun> {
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
  return ran.passed === false ? { tests, failure: ran } : { tests };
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
  readonly #context: MeasureContext;
  readonly #ofCode: Memory<KeptList>;
  readonly #ofBaseline: Memory<TestList>;

  constructor(criterion: JunitCriterion, site: Site, context: MeasureContext) {
    this.#criterion = criterion;
    this.#site = site;
    this.#context = context;
    const { id, check, junit } = criterion;
    const { setup, carry } = context.state.approval.mission;
    this.#ofCode = new Memory(context.memory, ["test lists", id, check, junit, setup, carry]);
    this.#ofBaseline = new Memory(context.memory, ["baseline's test lists", id]);
  }

  /** Undefined if the measurement under way is to stand for it. */
  async atBaseline(): Promise<TestList | undefined> {
    const { ledger, state, commit } = this.#context;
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

  async atTip(): Promise<KeptList | undefined> {
    const { commit, tip } = this.#context;
    if (commit === undefined) return this.#ofCode.get(UNCOMMITTED);
    return tip === undefined ? undefined : this.#at(tip);
  }

  /** Undefined if no sprint has landed since the baseline. */
  async atLastLanding(): Promise<KeptList | undefined> {
    const { landed } = this.#context.state;
    return landed?.sprint === undefined ? undefined : this.#at(landed.commit);
  }

  async keep(list: KeptList, { isBaseline }: { isBaseline: boolean }): Promise<void> {
    const { commit } = this.#context;
    this.#ofCode.set(commit === undefined ? UNCOMMITTED : ((await this.#codeOf(commit)) ?? commit), list);
    if (isBaseline) this.#keepBaseline(list);
  }

  /** A suite that didn't run may yet, once `setup` or `carry` is put right. */
  #keepBaseline(list: TestList): void {
    if (hasTests(list)) this.#ofBaseline.set(this.#context.state.baseline.id, list);
  }

  async #at(commit: string): Promise<KeptList | undefined> {
    const code = await this.#codeOf(commit);
    if (code === undefined) return undefined;
    let list = this.#ofCode.get(code);
    if (list) return list;
    await this.#context.checkOut?.(commit, async (place) => {
      const run = await runTests(this.#criterion, { ...this.#site, ...place });
      if (this.#site.signal.aborted) return;
      list = run.failure ? NO_TESTS : listOf(run.tests);
      this.#ofCode.set(code, list);
    });
    return list;
  }

  async #isMeasuredHere(other: string): Promise<boolean> {
    const { commit } = this.#context;
    return commit !== undefined && (await this.#codeOf(commit)) === (await this.#codeOf(other));
  }

  #codeOf(commit: string): Promise<string | undefined> {
    return committedFiles(this.#context.repository ?? accessFrom(this.#site.directory), commit);
  }
}
