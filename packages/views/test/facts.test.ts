import { expect, it } from "vitest";
import { chartSvg } from "../src/report/chart.ts";
import { status } from "../src/status.ts";
import { PLAIN_SCREEN } from "../src/terminal/layout.ts";
import { liveText } from "../src/terminal/status-text.ts";
import { why } from "../src/why/why.ts";
import { historyOf, Night } from "./night.ts";

const TESTS = [{ id: "tests" }];
const SIZE = { id: "size", target: "== 0" };
const top = (page) => /<header.*<\/header>/s.exec(page)[0];
const fixes = (close) => (gap, world) => {
  world[gap] = true;
  return close;
};

it("says beside Done that protected files were changed, however many sprints ago", () => {
  const night = new Night({ criteria: [{ ...SIZE, step: 1 }] }, { size: 30 });
  night.run((_gap, world) => (world.size-- === 30 ? { findings: [{ kind: "tampered", files: ["test/a.js"] }] } : {}));
  const views = night.views();
  expect(top(views.page)).toMatch(/data-is="warn">\s*<h2>Done, with warnings.*<a href="#sprint-.*test\/a\.js/s);
  expect(views.page).toMatch(/<summary>(?:(?!<\/summary>).)*changed protected files/s);
  for (const view of ["status", "why", "markdown", "run", "log"]) expect(views[view]).toContain("test/a.js");
});

it("reads a rollback out of a note of the first release", () => {
  const night = new Night({ criteria: TESTS }, { tests: false });
  night.run(fixes({ outcome: "failed", note: "Rolled back: it caused a regression in lint." }));
  night.events = night.events.map((event) => ({ ...event, v: 1 }));
  expect(top(night.views().page)).toMatch(/with warnings.*\(rolled back\): The change broke lint/s);
});

it("tells why a candidate did not land, and never as a gain", () => {
  const night = new Night({ criteria: [SIZE, { id: "build" }] }, { size: 9, build: true });
  const results = [
    { criterion: "size", value: 0 },
    { criterion: "build", passed: false, cause: "exit 2" },
  ];
  const closes = [{ landed: false, results }];
  night.run((_gap, world) => closes.pop() ?? (Object.assign(world, { size: 0 }) && { landed: true }));
  const views = night.views();
  expect(views.run).toContain(
    "would be 9 → 0, not landed (2m 0s). The change broke build. With it, build gave exit 2.",
  );
  expect(views.run).toContain("on size: 9 → 0, landed");
  expect(top(views.page)).toMatch(/data-is="good">\s*<h2>Done<\/h2>.*\(not landed\): The change broke build/s);
  expect(/### What landed\n\n(.*?)\n\n/s.exec(views.markdown)[1]).toBe("- size: 9 → 0");
});

it("never draws or counts an owed review as a pass, and says that its sprint changed nothing", () => {
  const criteria = [...TESTS, { id: "docs", review: "Is the guide clear?" }];
  const night = new Night({ criteria }, { tests: true }).run(() => ({ findings: [{ kind: "no-change" }] }));
  const views = night.views();
  expect(status(night.state, night.step).criteria[1]).toMatchObject({ passed: true, awaitingReview: true });
  expect(views.status).toMatch(/^owed +docs +fail → claimed/m);
  for (const view of ["page", "markdown"]) expect(views[view]).toContain("1 of 2");
  for (const view of ["page", "markdown", "why"])
    for (const text of ["Is the guide clear?", "mission accept docs", "mission reject docs --reason"])
      expect(views[view]).toContain(text);
  expect(views.log).toMatch(/Goal \w+ waiting only for a review of docs/);
  for (const text of Object.values(views)) {
    expect(text).not.toMatch(/fail → pass|, docs pass|2 of 2| met\./);
    expect(text).toMatch(/changed no file|no change/);
  }
});

it("tells a rejected review as that, and not as a pass that broke", () => {
  const night = new Night({ criteria: [{ id: "docs", review: "Is the guide clear?" }] }, {}).run();
  night.do({ type: "reject", by: "Ada", criterion: "docs", reason: "No install step." });
  const { status, log, page, markdown } = night.run(undefined, "SPRINT").views();
  expect(status).toMatch(/^FAIL +docs .*▁··▁ +rejected/m);
  for (const text of [status, log, page, markdown]) expect(text).not.toContain("broke");
  expect(markdown).toContain("A person rejected it: No install step.");
});

it("blames no sprint and no flaky check when a judge changes its verdict", () => {
  const criteria = [{ id: "csv", judge: "It reads semicolons." }];
  const night = new Night({ agent: "claude", criteria }, { csv: false }).run(fixes({ landed: true }));
  night.do({ type: "assess", results: [{ criterion: "csv", passed: false }] });
  expect(night.views().markdown).toContain("The judge had passed csv, and said no when it was asked again.");
});

it("marks a judge's pass as a model's opinion in every view", () => {
  const criteria = [{ id: "csv", judge: "It reads *semicolons*." }];
  const night = new Night({ agent: "claude", criteria }, { csv: false }).run(fixes({ landed: true }));
  expect(night.step.action).toBe("DONE");
  const views = { ...night.views(), gap: why(historyOf(night.events), "csv").findings.join() };
  for (const text of Object.values(views)) expect(text).toMatch(/model('|&#39;)s opinion/);
  expect(views.markdown).toContain("**csv** (pass): It reads \\*semicolons\\*.");
});

it("names a denied command and what allows it, and advises no lift", () => {
  const findings = [{ kind: "denied", commands: ["make gen"], detail: 'args: [--allowedTools, "Bash(make gen)"]' }];
  const views = new Night({ criteria: TESTS }, { tests: false }).run(() => ({ outcome: "failed", findings })).views();
  for (const view of ["status", "why"]) {
    expect(views[view]).toMatch(/`make gen`.*--allowedTools/);
    expect(views[view]).toMatch(/Next:\nmission approve$/);
  }
});

it("advises no change to the mission for a command that the agent's own settings deny", () => {
  const findings = [{ kind: "denied", commands: ["make gen"] }];
  const views = new Night({ criteria: TESTS }, { tests: false }).run(() => ({ outcome: "failed", findings })).views();
  for (const view of ["status", "why"]) {
    expect(views[view]).toMatch(/agent's\s+own\s+settings/);
    expect(views[view]).not.toMatch(/mission approve|More\s+tries/);
  }
});

it("heads the status and the page with a question, and then shows its answer", () => {
  const night = new Night({ criteria: TESTS }, { tests: false }).run(() => ({ question: "Which zone?" }));
  const views = night.views();
  expect(views.status).toMatch(/^QUESTION on tests: Which zone\?\n.*mission hint --gap tests/);
  expect(top(views.page)).toMatch(/Waiting for an answer.*Which zone\?.*mission hint --gap tests.*mission run/s);
  expect(views.why).toMatch(/BLOCKED \(question\).*It asks: Which zone\?/s);
  expect(why(historyOf(night.events), "tests").next).toBe('mission hint --gap tests "…"');
  night.do({ type: "hint", by: "Ada", gap: "tests", text: "UTC." });
  expect(night.views().page).toMatch(/Hints in force.*UTC\..*It answers: Which zone\?/s);
});

it("tells of a skip, a stall and a wait to land in plain words", () => {
  const start = (policy) => new Night({ criteria: TESTS, policy }, { tests: false });
  const skipped = start().do({ type: "skipGap", by: "Ada", gap: "tests" }).run().views();
  expect(top(skipped.page)).toContain("Only skipped work is left");
  expect(skipped.why).toContain("Ada skipped tests.");
  const stalled = start({ patience: 3 }).run().views();
  expect(top(stalled.page)).toContain("Stopped making progress");
  expect(stalled.why).toContain("tests: Of 3 tries, 3 left it as it was.");
  expect(stalled.status).toContain("3 of 3 sprints in a row with nothing new");
  const busy = start().run(undefined, "SPRINT").do({ type: "startSprint", owner: "run" });
  busy.do({ type: "waitToLand", sprint: busy.state.sprints[0].id, reason: "An edit is in the way.", files: ["a.js"] });
  const views = busy.views({ run: { state: "none" } });
  expect(top(views.page)).toContain("Work is waiting to land");
  for (const view of ["status", "why"]) expect(views[view]).toMatch(/An edit is in the way.*a\.js/s);
});

it("says which agent did what, at what cost", () => {
  const agent = [{ use: "claude", args: ["--model", "haiku"] }, "codex"];
  const night = new Night({ criteria: TESTS, agent }, { tests: false });
  night.run((_gap, world) => {
    world.tests = night.state.sprints[0].agent === 1;
    return { usage: { usd: world.tests ? 3 : 0.1 } };
  });
  const costs = night.report().costs.byAgent.map(({ name, sprints, usage }) => [name, sprints.length, usage.usd]);
  expect(costs).toEqual([
    ["codex", 1, 3],
    ["claude haiku", 2, 0.2],
  ]);
  expect(night.views().run).toMatch(/fail → pass.*\$3\.00 · codex/);
});

it("tells a mission that never ran, one that is running and one whose run died apart", () => {
  const night = new Night({ criteria: TESTS }, { tests: false });
  const headline = (run) => night.report({ run }).verdict.headline;
  expect(headline({ state: "none" })).toBe("Not started");
  night.run(undefined, "SPRINT").do({ type: "startSprint", owner: "run" });
  expect(headline({ state: "alive", ts: night.now })).toBe("Running");
  const views = night.views({ run: { state: "died", ts: "2027-01-04T23:41:00Z" } });
  for (const view of ["status", "why", "page", "markdown"]) expect(views[view]).toMatch(/interrupted.*23:41/is);
});

it("keeps a criterion's gain across a new baseline, unless the criterion changed", () => {
  const mission = { mission: "Less", criteria: [SIZE, { id: "time", target: "<= 5" }] };
  const night = new Night(mission, { size: 45, time: 9 }).run((gap, world) => void Object.assign(world, { [gap]: 0 }));
  mission.criteria[1].target = "<= 4";
  night.do({ type: "newBaseline", by: "Ada", mission }).run();
  expect(night.report().status.criteria.map(({ first }) => first)).toEqual([45, 0]);
});

it("labels totals that a second approval sets apart, and takes no missing cost for nothing", () => {
  const mission = { mission: "Both", criteria: [...TESTS, { id: "lint" }] };
  const night = new Night(mission, { tests: false, lint: false });
  night.run((gap, world) => fixes(gap === "tests" ? { usage: { usd: 2 } } : {})(gap, world));
  const { page } = night.do({ type: "approve", by: "Ada", mission, resetBudget: true }).views();
  expect(page).toMatch(/>lint(?:(?!<\/tr>).)*not reported/s);
  expect(page).toMatch(/The whole ledger.*\$2\.00.*Against the budget.*0 of 100 sprints/s);
  expect(page).not.toContain("$0.00");
});

it("says when the pins were not checked, and when an edit waits for approval", () => {
  const night = new Night({ criteria: TESTS, protect: ["test/**"] }, { tests: false }).run();
  const views = night.views({ missionFile: { digest: "other" } });
  for (const view of ["status", "why", "page", "markdown"]) {
    expect(views[view]).toContain("not checked against their pins");
    expect(views[view]).toContain("has changed since it was approved");
  }
});

it("gives hints that can be pasted, and keeps the released ones in JSON", () => {
  const night = new Night({ criteria: TESTS }, { tests: false }).run();
  for (const text of Object.values(night.views())) expect(text).not.toContain("NAME");
  expect(status(night.state, night.step).next).toMatch(/--by NAME$/);
});

it.each([0.0001, 1e-9, 1_000_000, 1e15])("gives values near %d distinct ticks", (value) => {
  const line = [1.04, 1.01, 1].map((factor, index) => [index, value * factor]);
  const { source } = chartSvg({ line, marks: [], rule: undefined, xName: "sprints" });
  const ticks = Array.from(source.matchAll(/text-anchor="end"[^>]*>([^<]+)/g), ([, tick]) => tick);
  expect(ticks.length).toBeGreaterThan(2);
  expect(new Set(ticks).size).toBe(ticks.length);
});

it("names the gap of a stalled night, and gives a met one its last command, unless it is finished", () => {
  const mission = { criteria: [{ id: "tests" }], policy: { patience: 2 } };
  expect(top(new Night(mission, { tests: false }).run().views().page)).toContain("Still failing: tests.");
  const met = new Night(mission, { tests: true }).run();
  expect(top(met.views().page)).toContain("mission finish");
  expect(top(met.views({ archive: "night" }).page)).not.toContain("Next:");
});

it("gives a question's command in one form, in every view", () => {
  const night = new Night({ criteria: [{ id: "tests" }] }, { tests: false }).run(() => ({ question: "Which zone?" }));
  for (const text of Object.values(night.views())) expect(text).not.toMatch(/hint (ANSWER|TEXT)/);
});

it("draws a sprint that landed less a protected file as kept, and a cost that leaves a sprint out as a lower bound", () => {
  const closes = [{ usage: { usd: 2 } }, { findings: [{ kind: "tampered", files: ["test.sh"] }] }];
  const night = new Night({ criteria: [{ id: "size", target: "<= 1" }] }, { size: 3 }).run((_, world) => {
    world.size -= 1;
    return { landed: true, ...closes.shift() };
  });
  const { page, markdown } = night.views();
  expect(page).toMatch(/<i data-is="kept"><\/i> kept, with a warning/);
  expect(page.slice(page.indexOf("<body"))).not.toContain('data-is="bad"');
  for (const text of [top(page), markdown]) expect(text).toMatch(/at least \\?\$2/);
});

it("shows an agent's last few actions in the panel, or as many as a short terminal has room for", () => {
  const night = new Night({ criteria: [{ id: "tests" }] }, { tests: false }).run(undefined, "SPRINT");
  night.do(night.step.command);
  const activity = new Map([[night.state.sprints[0].id, "first\nsecond\nthird\nfourth\nfifth"]]);
  const { status } = night.report({ run: { state: "alive", ts: night.now }, activity });
  const panel = (height) => liveText(status, night.now, { ...PLAIN_SCREEN, height });
  expect(panel(24)).toMatch(/first\n +second\n +third\n +fourth\n +fifth\n/);
  expect(panel(10)).toMatch(/Sprint .*\n +third\n +fourth\n +fifth\n/);
});
