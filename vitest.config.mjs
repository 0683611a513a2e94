import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Tests that need a server, an agent host, a browser or an install are under test/real, with commands of their own.
    include: ["packages/*/test/**/*.test.ts", "test/*.test.ts"],
    testTimeout: 60_000,
    maxWorkers: 3,
  },
});
