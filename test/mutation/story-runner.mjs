// Stryker's vitest runner starts a worker and imports everything again for each of some 3,000 mutants. The stories
// are synchronous and pure, so this one bundles them once and evaluates the bundle afresh for each mutant.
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
  capabilities() {
    return { reloadEnvironment: true };
  }

  async init() {
    this.load = bundleStories();
  }

  async dryRun() {
    const mutantCoverage = { static: {}, perTest: {} };
    return { ...this.run({ mutantCoverage }), mutantCoverage };
  }

  async mutantRun({ activeMutant, testFilter, hitLimit }) {
    return toMutantRunResult(this.run({ activeMutant: activeMutant.id, hitCount: 0, hitLimit }, testFilter));
  }

  /** Runs until a story fails. The instrumented source reads and writes `switches`. */
  run(switches, only) {
    globalThis[INSTRUMENTER_CONSTANTS.NAMESPACE] = switches;
    const stories = [];
    const vitest = { expect, describe: (_, body) => body(), it: (name, body) => stories.push({ name, body }) };
    const tests = [attempt("loading", () => this.load((name) => (name === "vitest" ? vitest : require(name))))];
    for (const { name, body } of stories) {
      if (tests.at(-1).status === TestStatus.Failed) break;
      if (only && !only.includes(name)) continue;
      switches.currentTestId = name;
      tests.push(attempt(name, body));
    }
    return determineHitLimitReached(switches.hitCount, switches.hitLimit) ?? { status: DryRunStatus.Complete, tests };
  }
}

function attempt(name, body) {
  const started = performance.now();
  let outcome = { status: TestStatus.Success };
  try {
    body();
  } catch (error) {
    outcome = { status: TestStatus.Failed, failureMessage: error.message.slice(0, 500) };
  }
  return { id: name, name, timeSpentMs: performance.now() - started, ...outcome };
}

export const strykerPlugins = [declareClassPlugin(PluginKind.TestRunner, "stories", StoryRunner)];
