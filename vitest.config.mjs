import { configDefaults, defineConfig } from "vitest/config";

// Tests that need a server, an agent host, a browser or an install are under test/real, with commands of their own.
const tests = (ending) => [`packages/*/test/**/*${ending}`, `test/*${ending}`];
const slow = tests(".slow.test.ts");
/** These packages keep no state, so their test files share workers, and the code is loaded once for many. */
const pure = ["packages/{core,tick,session,views}/test/**/*.test.ts"];

const project = (name, include, exclude, isolate = true) => ({
  extends: true,
  test: { name, include, exclude: [...configDefaults.exclude, ...exclude], isolate },
});

export default defineConfig(({ mode }) => ({
  test: {
    ...(mode === "slow"
      ? { include: slow }
      : { projects: [project("pure", pure, slow, false), project("rest", tests(".test.ts"), [...slow, ...pure])] }),
    testTimeout: mode === "slow" ? 300_000 : 60_000,
    maxWorkers: 3,
    // The sandbox needs bubblewrap, and has a suite of its own.
    env: { MISSION_SANDBOX: "off" },
  },
}));
