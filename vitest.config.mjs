import { configDefaults, defineConfig } from "vitest/config";

// Tests that need a server, an agent host, a browser or an install are under test/real, with commands of their own.
const tests = (ending) => [`packages/*/test/**/*${ending}`, `test/*${ending}`];
const slow = tests(".slow.test.ts");

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "slow" ? slow : tests(".test.ts"),
    exclude: [...configDefaults.exclude, ...(mode === "slow" ? [] : slow)],
    testTimeout: mode === "slow" ? 300_000 : 60_000,
    maxWorkers: 3,
    // The sandbox needs bubblewrap, and has a suite of its own.
    env: { MISSION_SANDBOX: "off" },
  },
}));
