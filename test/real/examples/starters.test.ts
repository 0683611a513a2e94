import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { project } from "../../support/project.ts";

const example = (path) => fileURLToPath(new URL(`../../../examples/${path}`, import.meta.url));

it("the demo meets one gap, makes progress on another, and ends with it held", () => {
  const outside = project({ git: false });
  const { status, stdout } = outside.exec(process.execPath, [example("demo/run.mjs")]);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/mission lift \w{6} --by NAME/)]);
  const [works, formatted, lint] = outside.json("status", "-C", /is in (.*)/.exec(stdout)[1]).criteria;
  expect([works.passed, formatted.passed, lint.passed, lint.held]).toEqual([true, true, false, true]);
  expect(lint.value).toBeLessThan(lint.first);
});

it("the shell loop ends DONE", () => {
  const copy = project();
  cpSync(example("shell-loop"), copy.root, { recursive: true });
  copy.commit();
  expect(copy.sh("mission approve && ./loop.sh").stdout).toMatch(/DONE: .*\n$/);
  expect(copy.read("todo.txt")).not.toContain("TODO");
});

it("the orchestrator ends DONE, and leaves a ledger that the CLI reads", () => {
  const folder = project({ git: false });
  expect(folder.exec(process.execPath, [example("orchestrator/orchestrate.mjs"), ".mission/ledger.jsonl"]).status).toBe(
    0,
  );
  expect(folder.json("tick").action).toBe("DONE");
  expect(folder.events("goal.derived")).toHaveLength(1);
});
