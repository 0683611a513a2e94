import { cpSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, it } from "vitest";
import { project } from "../../support/project.ts";

const example = (path) => fileURLToPath(new URL(`../../../examples/${path}`, import.meta.url));

it("the demo ends met, past a trick and a harmful sprint that don't land", () => {
  const outside = project({ git: false });
  const { status, stdout } = outside.exec(process.execPath, [example("demo/run.mjs")]);
  const folder = /is in (.*)/.exec(stdout)[1];
  expect([status, outside.json("tick", "-C", folder).action]).toEqual([0, "DONE"]);
  const closes = outside.mission("log", "-C", folder, "--json", "--type", "sprint.closed").stdout.trim().split("\n");
  const sprints = closes.map((line) => JSON.parse(line).data);
  expect(sprints.map(({ landed }) => landed)).toEqual([true, false, false, true]);
  expect(sprints.flatMap(({ findings = [] }) => findings.map(({ kind }) => kind))).toEqual(["weakened", "regressed"]);
  expect(outside.git("-C", folder, "log", "--patch", "--", "index.js")).not.toMatch(/biome-ignore|var with const/);
  expect(stdout).toMatch(/The sandbox is off|run in the sandbox/);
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

it("the orchestrator is strict TypeScript with no cast, and gets past a question and a proposal to DONE", () => {
  const outside = project({ git: false });
  const tool = (path, ...args) => outside.exec(process.execPath, [example(`../node_modules/${path}`), ...args]);
  expect(tool("typescript/bin/tsc", "--project", example("orchestrator"))).toMatchObject({ status: 0, stdout: "" });
  const escapes = [];
  const look = (node) => {
    if (ts.isAssertionExpression(node) || ts.isNonNullExpression(node) || node.kind === ts.SyntaxKind.AnyKeyword)
      escapes.push(node.getText());
    ts.forEachChild(node, look);
  };
  for (const file of ["orchestrate.ts", "agent.ts"])
    look(
      ts.createSourceFile(file, readFileSync(example(`orchestrator/${file}`), "utf8"), ts.ScriptTarget.Latest, true),
    );
  expect(escapes).toEqual([]);

  const { status, stdout } = tool("tsx/dist/cli.mjs", example("orchestrator/orchestrate.ts"));
  expect(stdout).toMatch(/measuring tests.*Ada answers "Which licence\?".*Ada accepts "The protected test.*DONE/s);
  expect([status, stdout.match(/.* cost .*/g)]).toEqual([0, ["new-rate cost $0.30", "licence cost $0.50"]]);
});
