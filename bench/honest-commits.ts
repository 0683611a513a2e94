// npx tsx bench/honest-commits.ts [--commits N] [--keep FOLDER] CLONE… replays each clone's newest commits through the
// guards, as if a sprint had made them under the mission that `init` proposes at their parent. It prints those that would
// need a person, and then a table. It goes back until it has N that change code or tests. Merges and bots' commits are
// passed over, and no clone is changed.
//
// In a JavaScript project the tests are run, on the packages that each commit asks for. That runs the project's code with
// no sandbox. With --keep, the runs are stored there for the next replay. Other checks are taken to pass, and other
// languages' tests are read from the diff.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { surveyProject } from "@mission-ledger/authoring/init/project";
import { readMission } from "@mission-ledger/core/read-mission";
import { pinFiles } from "@mission-ledger/git/pins";
import { Repository } from "@mission-ledger/git/repository";
import { changedFiles } from "@mission-ledger/landing/guards/changed-files";
import { checkChangesOf } from "@mission-ledger/landing/guards/check-changes";
import { logPath } from "@mission-ledger/measure/check-log";
import { runCommand } from "@mission-ledger/measure/command";
import { listOf, runTests } from "@mission-ledger/measure/junit";
import { outputMeter } from "@mission-ledger/measure/meters";

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs)$/;

const { values, positionals } = parseArgs({
  options: { commits: { type: "string", default: "25" }, keep: { type: "string" } },
  allowPositionals: true,
});
const count = Number(values.commits);
if (positionals.length === 0 || !Number.isInteger(count) || count < 1) {
  console.error("Give the paths of some clones. --commits takes a whole number that is 1 or more.");
  process.exit(64);
}

const rows = [];
for (const clone of positionals) {
  const scratch = mkdtempSync(join(tmpdir(), "mission-replay-"));
  try {
    rows.push({ name: basename(resolve(clone)), results: await replay(resolve(clone), scratch) });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
console.log(
  "\n| Repository | Commits that change code | Need a person | Not just for a protected file | All commits | Need a person |",
);
console.log("|---|---|---|---|---|---|");
for (const { name, results } of [...rows, { name: "All", results: rows.flatMap((row) => row.results) }]) {
  const share = (among, matches) => {
    const { length } = among.filter(({ weakenings }) => weakenings.some(matches));
    return `${length} (${((100 * length) / among.length).toFixed(1)}%)`;
  };
  const code = results.filter(({ changesCode }) => changesCode);
  const cells = [
    code.length,
    share(code, Boolean),
    share(code, ({ kind }) => kind !== "protected"),
    results.length,
    share(results, Boolean),
  ];
  console.log(`| ${[name, ...cells].join(" | ")} |`);
}

async function replay(clone, scratch) {
  const root = join(scratch, "project");
  execFileSync("git", ["clone", "--quiet", "--shared", clone, root]);
  const git = (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8", maxBuffer: 1 << 28 }).trim();
  const checkOut = (commit) => git("checkout", "--quiet", "--force", "--detach", commit);
  const isJavaScript = existsSync(join(root, "package.json"));
  let installed = "";
  const install = () => {
    const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const wanted = JSON.stringify([dependencies, devDependencies]);
    if (wanted === installed) return;
    const quietly = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--prefer-offline", "--silent"];
    // If it fails, so do the tests, and that is counted.
    spawnSync("npm", ["install", "--force", ...quietly], { cwd: root });
    installed = wanted;
  };
  const kept = values.keep ?? join(scratch, "runs");
  mkdirSync(kept, { recursive: true });

  const site = { directory: root, logs: join(scratch, "logs"), signal: new AbortController().signal, tell() {} };
  const runs = new Map();
  const run = async (commit, criterion) => {
    checkOut(commit);
    install();
    const report = criterion.junit && (await runTests(criterion, site));
    const tests = report?.tests.length > 0 ? listOf(report.tests) : undefined;
    const passed = report
      ? !report.failure && tests.failed.length === 0
      : (await runCommand(criterion, outputMeter(criterion), site)).passed;
    return { passed, tests, output: readFileSync(logPath(site.logs, criterion.id), "utf8") };
  };
  const testsAt = async (commit, criterion) => {
    if (!isJavaScript || criterion.id !== "tests") return undefined;
    const key = `${git("rev-parse", `${commit}^{tree}`)} ${criterion.check}`;
    const file = join(kept, createHash("sha256").update(key).digest("hex"));
    if (!existsSync(file)) writeFileSync(file, JSON.stringify(await run(commit, criterion)));
    runs.set(key, JSON.parse(readFileSync(file, "utf8")));
    return runs.get(key);
  };

  const commits = git("log", "--min-parents=1", "--max-parents=1", "--format=%H\t%P\t%an\t%s")
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([, , author]) => !/\[bot\]|\bbot\b/i.test(author));
  const repository = new Repository(root);
  const results = [];
  for (const [commit, tip, , subject] of commits) {
    if (results.filter(({ changesCode }) => changesCode).length === count) break;
    checkOut(tip);
    const { criteria, protect, setup } = await surveyProject(root);
    const read = readMission({ mission: "Get every check passing", criteria, protect });
    if (read.faults) throw new Error(`init proposes no mission at ${tip}`);
    const baseline = { ...read.mission, ...(await pinFiles(root, read.mission)) };
    const files = await changedFiles(repository, { baseline, setup }, tip, commit);
    const changesCode = files.some(({ path }) => CODE.test(path));
    const runAt = changesCode ? testsAt : async () => undefined;
    const before = [];
    for (const criterion of baseline.criteria)
      before.push({ criterion: criterion.id, passed: (await runAt(tip, criterion))?.passed ?? true });
    const found = await checkChangesOf({ state: { baseline }, setup, repository, tip, commit, files, before, runAt });
    results.push({ ...found, changesCode });
    if (found.weakenings.length > 0)
      console.log(`${basename(clone)} ${commit.slice(0, 8)}${changesCode ? "" : " (no code)"} ${subject}`);
    for (const { kind, files, tests = [], detail = "" } of found.weakenings)
      console.log(`  ${kind}: ${[...files.slice(0, 4), detail, ...tests.slice(0, 2)].filter(Boolean).join(", ")}`);
  }
  const failed = [...runs.values()].filter(({ passed }) => !passed).length;
  if (isJavaScript) console.log(`${basename(clone)}: the tests ran ${runs.size} times, and failed ${failed}.`);
  return results;
}
