import { readFileSync } from "node:fs";
import { defineConfig } from "tsdown";
import { buildId } from "./scripts/build-id.mjs";
import { thirdPartyNotices } from "./scripts/third-party-notices.mjs";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const shared = {
  platform: "node",
  target: "node20.19",
  logLevel: "warn",
  plugins: [thirdPartyNotices()],
  checks: { legacyCjs: false, pluginTimings: false },
  define: { BUILD_ID: JSON.stringify(buildId()), VERSION: JSON.stringify(version) },
};

// Each file costs time to open, so what is loaded together is kept together. A group has the files that it names, and
// all that they import but no earlier group has. So small modules come before zod, or whoever wants one would load it too.
const group = (name, ...files) => ({
  name,
  test: (id) => files.some((file) => id.replaceAll("\\", "/").endsWith(`/packages/${file}.ts`)),
});
const groups = [
  group(
    "start",
    "cli/src/entry/main",
    "store/src/ledger",
    "store/src/file/live-ledger",
    "core/src/gates/gate",
    "git/src/own-files",
    "hosts/src/environment",
    "system/src/local-folder",
    "system/src/paths",
    "system/src/secret-projects",
  ),
  group("tick", "cli/src/commands/tick"),
  group("secrets", "system/src/secrets"),
  group("hook", "cli/src/commands/hook"),
  group("words", "views/src/event-text", "views/src/findings", "core/src/references", "core/src/ruling"),
  group("lines", "store/src/format", "store/src/ids"),
  group("decide", "engine/src/execute", "store/src/mission-format"),
];

const libraryGroups = [
  group("steps", "core/src/plain", "core/src/problem", "store/src/store", "tick/src/step"),
  group("tick", "tick/src/tick"),
  group("rules", "core/src/gates/decide", "core/src/reduce/fold"),
  group("ledger", "engine/src/execute", "store/src/file/live-ledger", "store/src/mission-format"),
];

export default defineConfig([
  {
    ...shared,
    entry: {
      index: "packages/engine/src/index.ts",
      core: "packages/core/src/entry/index.ts",
      tick: "packages/tick/src/index.ts",
      runner: "packages/runner/src/index.ts",
      testing: "packages/engine/src/testing/index.ts",
      postgres: "packages/store/src/postgres/index.ts",
      temporal: "packages/temporal/src/index.ts",
      "temporal-workflow": "packages/temporal/src/workflow.ts",
      extension: "packages/hosts/src/extension/index.ts",
    },
    outDir: "dist/lib",
    format: "esm",
    fixedExtension: false,
    // Otherwise shared code is merged into an entry, and chunks that import each other run in the wrong order.
    inputOptions: { preserveEntrySignatures: "strict", experimental: { chunkOptimization: false } },
    outputOptions: { codeSplitting: { groups: libraryGroups } },
    dts: process.env.MISSION_BUILD !== "quick" && { eager: true },
    deps: { onlyBundle: false },
  },
  // By itself, so that it is one file, which can be copied into a sandbox.
  {
    ...shared,
    entry: { "pi-guard": "packages/agents/src/pi-guard.ts" },
    outDir: "dist/lib",
    format: "esm",
    fixedExtension: false,
    dts: false,
  },
  // CommonJS with its dependencies inside, since Node starts that fastest.
  {
    ...shared,
    entry: { main: "packages/cli/src/entry/main.ts" },
    outDir: "dist/cli",
    format: "cjs",
    dts: false,
    // Names are kept, so that the stack in a bug report can be read.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: true } },
    // bin.ts gives a chunk `require`, and no `import()`.
    outputOptions: { codeSplitting: { groups }, dynamicImportInCjs: false },
    deps: { alwaysBundle: [/^(?!node:|pg$|fs-native-extensions)/], onlyBundle: false },
  },
  { ...shared, entry: { mission: "packages/cli/src/entry/bin.ts" }, outDir: "dist/cli", format: "cjs", dts: false },
]);
