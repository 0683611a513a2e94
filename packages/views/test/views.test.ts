import { eventData } from "@mission-ledger/core/schema/events";
import { addToSprintContracts, noSprintContracts } from "@mission-ledger/session/intent/sprints";
import { parsers } from "prettier/plugins/markdown";
import stringWidth from "string-width";
import { expect, it } from "vitest";
import { honestLedgers } from "../../../test/simulator/honest.ts";
import { audit } from "../src/audit/audit.ts";
import { auditText } from "../src/audit/audit-text.ts";
import { markdown } from "../src/report/markdown.ts";
import { page } from "../src/report/page.ts";
import { status } from "../src/status.ts";
import { PLAIN_SCREEN } from "../src/terminal/layout.ts";
import { statusText } from "../src/terminal/status-text.ts";
import { Story } from "../src/terminal/story.ts";
import { why, whyStep, whyText } from "../src/why/why.ts";
import { HOSTILE, historyOf, hostileNight, Night, ONE_ROUND } from "./night.ts";

const widest = (text) => Math.max(...text.split("\n").map((line) => stringWidth(line)));

it.each(["c", "型".repeat(60)])("fits a thousand criteria named %s… on one screen", (name) => {
  const ids = Array.from({ length: 1000 }, (_, index) => name + index);
  const criteria = ids.map((id) => ({ id, target: "<= 0.000001234" }));
  const world = Object.fromEntries(ids.map((id, index) => [id, index < 990 ? 0 : 1.23456789e21]));
  const night = new Night({ mission: "🚀 Long ".repeat(200), criteria, policy: ONE_ROUND }, world).run();
  const lines = statusText(status(night.state, night.step)).split("\n");
  expect(lines.length).toBeLessThan(24);
  expect(widest(lines.join("\n"))).toBeLessThanOrEqual(80);
  expect(lines.find((line) => /^(pass|FAIL)/.test(line))).toMatch(/^FAIL.* held$/);
  expect(lines.at(-1)).toMatch(/^mission lift/);
});

it("shows no pass from a void report", () => {
  const night = new Night({ criteria: [{ id: "tests" }] }, {});
  night.do({ type: "assess", results: [{ criterion: "tests", passed: true }], changedPins: ["test/a.js"] });
  expect(status(night.state, night.step).criteria[0].passed).toBeNull();
});

it("keeps escape sequences out of every terminal view", () => {
  const { events, state, step } = hostileNight();
  const [history, story] = [historyOf(events), new Story(PLAIN_SCREEN)];
  const text = [
    statusText(status(state, step)),
    auditText(audit(events), undefined, PLAIN_SCREEN),
    whyText(whyStep(history, step), PLAIN_SCREEN),
    ...["size", ...events.map(({ id }) => id)].map((id) => whyText(why(history, id), PLAIN_SCREEN)),
    ...events.flatMap((event) => story.tell(history, event)),
  ].join("\n");
  expect(text).toContain("<script>");
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(widest(text)).toBeLessThanOrEqual(80);
});

it("gives Markdown in which hostile words make nothing but text", () => {
  const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
  const sessions = {
    tasks: [],
    unread: [HOSTILE],
    verdicts: [{ ts: "2027-01-04T22:00:00Z", task: HOSTILE, verdict: "drifted", cause: HOSTILE }],
  };
  const { content } = markdown(hostileNight().report({ sessions }));
  const nodes = nodesOf(parsers.markdown.parse(content));
  const ofType = (...types) => nodes.filter(({ type }) => types.includes(type));
  expect(ofType("link", "image", "emphasis", "delete", "code")).toEqual([]);
  expect(ofType("heading")).toHaveLength(2);
  for (const { value } of ofType("html")) expect(value).toMatch(/^(<details><summary>[\w ]+<\/summary>|<\/details>)$/);
  for (const { children: rows } of ofType("table"))
    expect(new Set(rows.map((row) => row.children.length)).size).toBe(1);
  expect(content).toContain("&lt;script&gt;");
  expect(content).not.toContain("@team");
});

it("keeps the report within its size when every note is as long as can be, and says what it left out", () => {
  const ids = [..."abcdefgh"];
  const criteria = ids.map((id) => ({ id, target: "== 0", step: 1 }));
  const mission = { criteria, budget: { sprints: 480 }, policy: { gapsPerGoal: 1 } };
  const night = new Night(mission, Object.fromEntries(ids.map((id) => [id, 60])));
  const agent = (gap, world) => {
    world[gap] -= 1;
    return { note: '"'.repeat(2000) };
  };
  const report = night.run(agent).report();
  const [asPage, asMarkdown] = [page(report), markdown(report)];
  expect(Buffer.byteLength(asPage.content)).toBeLessThan(5_000_000);
  expect(asMarkdown.content.length).toBeLessThan(65_536);
  for (const { content, summarised } of [asPage, asMarkdown]) {
    expect(summarised.join()).toMatch(/Shows \d+ of \d+ (goals|sprints)/);
    for (const text of summarised) expect(content).toContain(text);
  }
});

it("blames a regression on its sprint, and on no sprint when none ran", () => {
  const night = new Night({ criteria: [{ id: "tests" }, { id: "lint" }] }, { tests: true, lint: false });
  night.run((gap, world) => void Object.assign(world, { lint: true, tests: gap === "tests" }));
  const breaker = night.events.find(({ type }) => type === "plan.created").id.slice(-6);
  expect(why(historyOf(night.events), "TESTS").findings).toContain(
    `Earlier: tests broke in sprint ${breaker} on lint.`,
  );
  night.do({
    type: "assess",
    results: [
      { criterion: "tests", passed: false },
      { criterion: "lint", passed: true },
    ],
  });
  expect(why(historyOf(night.events), "tests").findings.join()).toContain(
    "regression: tests failed when measured again",
  );
  const results = (tests) => [
    { criterion: "tests", passed: tests },
    { criterion: "lint", passed: false },
  ];
  night.do({ type: "assess", results: results(true) }).do({ type: "assess", results: results(false) });
  expect(why(historyOf(night.events), "tests").findings.join()).toContain("regression: tests broke outside any sprint");
});

it("explains every event of the simulator's ledgers, with itself or its sprint among the evidence", async () => {
  for await (const { events } of honestLedgers(6)) {
    const history = historyOf(events);
    for (const { id, type } of events) {
      const answer = why(history, id.toLowerCase());
      expect(answer.evidence.some((link) => link.id === id || link.type === type)).toBe(true);
    }
  }
});

it("credits each sprint of a merged ledger with what its own branch measured", () => {
  const branch = (size, salt) => {
    const night = new Night({ criteria: [{ id: "size", target: "<= 1" }] }, { size: 9 }).run(undefined, "SPRINT");
    night.salt = salt;
    night.do({ type: "startSprint" }).do({ type: "closeSprint", note: `to ${size}` });
    return night.do({ type: "assess", results: [{ criterion: "size", value: size }] }).events;
  };
  const merged = new Map([...branch(5, 1), ...branch(20, 2)].map((event) => [event.hash, event]));
  const sprints = [...historyOf([...merged.values()]).sprints.values()];
  expect(sprints.map(({ closed, before, after }) => [closed.data.note, before, after]).sort()).toEqual([
    ["to 20", 9, 20],
    ["to 5", 9, 5],
  ]);
});

it("passes over an ignorable event of a later format, whatever its type", () => {
  const night = new Night({ criteria: [{ id: "tests" }], policy: ONE_ROUND }, { tests: false }).run(() => ({
    usage: { usd: 1 },
  }));
  for (const type of Object.keys(eventData))
    for (const data of [null, { usage: { usd: 50 } }])
      night.forge(type, { role: "supervisor" }, data, { v: 4, ignorable: true });
  const report = night.report();
  expect(report.total.usage.usd).toBe(3);
  expect(page(report).content).toContain("gaps-held");
  const contracts = noSprintContracts();
  for (const event of night.events) {
    expect(why(report.history, event.id).evidence).not.toEqual([]);
    addToSprintContracts(contracts, event);
  }
  expect(contracts.contracts.size).toBe(3);
});
