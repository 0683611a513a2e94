import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { outputIn } from "../src/check-log.ts";

it("shows a test runner's stack frames once, and where each test failed", () => {
  const root = mkdtempSync(join(tmpdir(), "check-log-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const runner = ["    at Test.run (node:internal/test_runner/test:796:25)", "    Suite.go (node:internal/suite:1:2)"];
  const [parse, test] = ["    at parse (src/csv.js:3:9)", (line) => `    at test/csv.js:${line}:1`];
  const first = ["Error: no header", parse, test(1), ...runner];
  writeFileSync(join(root, "tests.log"), [...first, "Error: no header", parse, test(2), ...runner].join("\n"));
  expect(outputIn(join(root, "tests.log")).end.split("\n")).toEqual([...first, "Error: no header", parse, test(2)]);
});
