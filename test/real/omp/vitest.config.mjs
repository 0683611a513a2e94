import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/real/omp/*.test.ts"], testTimeout: 240_000, maxWorkers: 2 },
});
