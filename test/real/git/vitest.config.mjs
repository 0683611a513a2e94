import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/real/git/*.test.ts"], testTimeout: 60_000, maxWorkers: 1 },
});
