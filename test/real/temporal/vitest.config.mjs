import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/real/temporal/*.test.ts"], testTimeout: 120_000, hookTimeout: 240_000, maxWorkers: 1 },
});
