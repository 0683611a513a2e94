import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { project } from "../../support/project.ts";

const example = (path) => fileURLToPath(new URL(`../../../examples/${path}`, import.meta.url));

it("the demo ends met, past a harmful sprint that doesn't land", () => {
  const outside = project({ git: false });
  const { status, stdout } = outside.exec(process.execPath, [example("demo/run.mjs")]);
  const folder = /is in (.*)/.exec(stdout)[1];
  expect([status, outside.json("tick", "-C", folder).action]).toEqual([0, "DONE"]);
  const closes = outside.mission("log", "-C", folder, "--json", "--type", "sprint.closed").stdout.trim().split("\n");
  expect(closes.map((line) => JSON.parse(line).data.landed)).toEqual([true, false, true]);
  expect(outside.git("-C", folder, "log", "--format=%s")).not.toContain("var with const");
});

it("the shell loop ends DONE", () => {
  const copy = project();
  cpSync(example("shell-loop"), copy.root, { recursive: true });
  copy.commit();
  expect(copy.sh("mission approve && ./loop.sh").stdout).toMatch(/DONE: .*\n$/);
  expect(copy.read("todo.txt")).not.toContain("TODO");
});

it("one round holds the gap that can't be done, and ends DONE after a lift", () => {
  const copy = project();
  cpSync(example("one-round"), copy.root, { recursive: true });
  copy.commit();
  copy.sh("mission approve && mission run");
  expect(copy.json("tick")).toMatchObject({ cause: "gaps-held", grant: "GOALS", gaps: ["pricing"] });
  expect([copy.events("plan.created").length, copy.events("goal.met").length]).toEqual([4, 2]);
  copy.sh(
    "echo 'It is free.' > notes/pricing.txt && git add notes && git commit -m Notes && mission lift && mission run",
  );
  expect(copy.json("tick").action).toBe("DONE");
});

it("the orchestrator ends DONE, and leaves a ledger that the CLI reads", () => {
  const folder = project({ git: false });
  expect(folder.exec(process.execPath, [example("orchestrator/orchestrate.mjs"), ".mission/ledger.jsonl"]).status).toBe(
    0,
  );
  expect(folder.json("tick").action).toBe("DONE");
  expect(folder.events("goal.derived")).toHaveLength(1);
});
