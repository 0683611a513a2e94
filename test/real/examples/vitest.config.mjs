import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/real/examples/*.test.ts"], testTimeout: 300_000 } });
