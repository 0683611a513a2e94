// Stryker's vitest runner starts a worker and imports everything again for each of thousands of mutants. The stories
// are pure, so this one bundles them once and evaluates the bundle afresh for each mutant.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { compileFunction } from "node:vm";
import { INSTRUMENTER_CONSTANTS } from "@stryker-mutator/api/core";
import { declareClassPlugin, PluginKind } from "@stryker-mutator/api/plugin";
import {
  DryRunStatus,
  determineHitLimitReached,
  TestStatus,
  toMutantRunResult,
} from "@stryker-mutator/api/test-runner";
import { buildSync } from "esbuild";
import { expect } from "expect";

const PACKAGES = ["core", "tick"];
// Not the proofs: with them, each survivor would cost seconds.
const STORIES = PACKAGES.map((name) => `./packages/${name}/test/stories`).flatMap((folder) =>
  readdirSync(folder).map((file) => `${folder}/${file}`),
);
const require = createRequire(import.meta.url);

/** The working directory is Stryker's sandbox. Its node_modules links to the unmutated packages, hence the paths. */
function bundleStories() {
  const paths = Object.fromEntries(
    PACKAGES.map((name) => [`@mission-ledger/${name}/*`, [resolve(`packages/${name}/src/*.ts`)]]),
  );
  const { outputFiles, metafile } = buildSync({
    stdin: { contents: STORIES.map((file) => `import "${file}";`).join("\n"), resolveDir: process.cwd() },
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    ignoreAnnotations: true,
    external: ["vitest", "zod/mini"],
    tsconfigRaw: { compilerOptions: { paths } },
  });
  const outside = Object.keys(metafile.inputs).find((file) => /^\.\..*packages\/(core|tick)\//.test(file));
  if (outside) throw new Error(`${outside} is not the mutated copy.`);
  return compileFunction(outputFiles[0].text, ["require"]);
}

class StoryRunner {
  /** When each story last killed a mutant. The next mutant is nearby, so the same story will probably kill it. */
  lastKills = new Map();
  runs = 0;

  capabilities() {
    return { reloadEnvironment: true };
  }

  async init() {
    this.load = bundleStories();
  }

  async dryRun() {
    const mutantCoverage = { static: {}, perTest: {} };
    return { ...(await this.run({ mutantCoverage })), mutantCoverage };
  }

  async mutantRun({ activeMutant, testFilter, hitLimit }) {
    return toMutantRunResult(await this.run({ activeMutant: activeMutant.id, hitCount: 0, hitLimit }, testFilter));
  }

  /** Runs until a story fails. The instrumented source reads and writes `switches`. */
  async run(switches, only) {
    globalThis[INSTRUMENTER_CONSTANTS.NAMESPACE] = switches;
    const stories = [];
    const vitest = collectInto(stories);
    const tests = [await attempt("loading", () => this.load((name) => (name === "vitest" ? vitest : require(name))))];
    const lastKill = ({ name }) => this.lastKills.get(name) ?? 0;
    for (const { name, body } of stories.sort((one, other) => lastKill(other) - lastKill(one))) {
      if (tests.at(-1).status === TestStatus.Failed) break;
      if (only && !only.includes(name)) continue;
      switches.currentTestId = name;
      tests.push(await attempt(name, body));
    }
    if (tests.at(-1).status === TestStatus.Failed) this.lastKills.set(tests.at(-1).name, ++this.runs);
    return determineHitLimitReached(switches.hitCount, switches.hitLimit) ?? { status: DryRunStatus.Complete, tests };
  }
}

/** As much of vitest as the stories use. */
function collectInto(stories) {
  const path = [];
  const describe = (name, body) => {
    path.push(name);
    body();
    path.pop();
  };
  const it = (name, body) => stories.push({ name: [...path, name].join(" "), body });
  it.each = (rows) => (name, body) => {
    for (const [index, row] of rows.entries()) it(`${name} (row ${index + 1})`, () => body(...[row].flat()));
  };
  return { describe, expect, it };
}

async function attempt(name, body) {
  const started = performance.now();
  let outcome = { status: TestStatus.Success };
  try {
    await body();
  } catch (error) {
    outcome = { status: TestStatus.Failed, failureMessage: error.message.slice(0, 500) };
  }
  return { id: name, name, timeSpentMs: performance.now() - started, ...outcome };
}

export const strykerPlugins = [declareClassPlugin(PluginKind.TestRunner, "stories", StoryRunner)];
