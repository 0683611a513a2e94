import { parsers } from "prettier/plugins/markdown";
import { expect, it } from "vitest";
import { audit } from "../src/audit/audit.ts";
import { statusText } from "../src/terminal/status-text.ts";
import { HOSTILE, Night } from "./night.ts";

const DIFF =
  'diff --git a/package.json b/package.json\n--- a/package.json\n+++ b/package.json\n@@ -1 +1 @@\n-{}\n+{ "csv": "1" }';
const proposing = (text = "It needs a parser", files = ["package.json"]) => ({
  landed: true,
  proposal: text,
  checks: {
    weakenings: [{ kind: "protected", files }],
    edits: [{ kind: "edit", files: ["test/a.js"] }],
    verdict: { agrees: true, reason: text },
  },
});

function proposed(close, count = 1) {
  const ids = Array.from({ length: count }, (_, index) => `gap${index}`);
  const world = Object.fromEntries(ids.map((id) => [id, false]));
  return new Night({ criteria: ids.map((id) => ({ id })) }, world).run(
    (gap) => Object.assign(world, { [gap]: true }) && close,
  );
}
const diffsOf = (night, diff) => ({ diffs: new Map(night.state.proposals.map(({ sprint }) => [sprint, diff])) });

it("leads with a proposal that waits, and lists it once it is accepted", () => {
  const night = proposed(proposing());
  const id = night.step.proposals[0].slice(-6);
  const { status, page, markdown, run } = night.views(diffsOf(night, DIFF));
  const leads = new RegExp(
    `It needs a parser.*package.json.*\\+\\{ .*csv.*mission accept ${id}.*mission reject ${id} --reason`,
    "s",
  );
  expect(status.slice(0, status.indexOf("BLOCKED"))).toMatch(leads);
  expect(page.slice(0, page.indexOf("</header>"))).toMatch(leads);
  expect(markdown.slice(0, markdown.indexOf("| Result"))).toMatch(
    /not yet accepted.*It needs a parser.*mission accept.*\+\{ "csv"/s,
  );
  expect(run).toContain("landed as a proposal");

  const accepted = night.do({ type: "accept", by: "Ada", all: true }).views(diffsOf(night, DIFF));
  for (const view of ["status", "why", "page", "markdown"]) {
    expect(accepted[view]).toMatch(/package.json.*a person accepted it/);
    expect(accepted[view]).toMatch(/test\/a.js.*judge agreed/);
    expect(accepted[view]).not.toContain("mission reject");
  }
  expect(accepted.markdown).toContain('+{ "csv": "1" }');
});

it("shows hostile words and diffs as text, and many long ones within a pull request's size", () => {
  const night = proposed(proposing(HOSTILE.repeat(8), [HOSTILE]), 40);
  night.do({ type: "accept", by: "Ada", sprint: night.step.proposals[0] });
  const around = diffsOf(night, `+\`\`\`\n${HOSTILE}\n`.repeat(60));
  const { page, markdown } = night.views(around);
  const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
  expect(nodesOf(parsers.markdown.parse(markdown)).filter(({ type }) => ["link", "image"].includes(type))).toEqual([]);
  expect(markdown).toMatch(/not yet accepted.*Shows \d of 39 proposals that wait/s);
  expect(markdown.length).toBeLessThan(65_536);
  expect(page).not.toMatch(/<script|<img/);
  expect(statusText(night.report(around).status).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});

it.each([
  ["without the agent's word", { proposal: undefined }, "must-not-land"],
  [
    "against the judge's",
    { checks: { ...proposing().checks, verdict: { agrees: false, reason: "No" } } },
    "must-not-land",
  ],
  ["as needing no person", { checks: { ...proposing().checks, standing: "agreed" } }, "gate-differs"],
  [
    "with pins that nobody judged",
    { checks: undefined, pins: { baseline: "0".repeat(26), files: {} } },
    "gate-differs",
  ],
])("has an audit that refuses a weakening that landed %s", (_, forgery, code) => {
  const night = new Night({ criteria: [{ id: "tests" }] }, { tests: false }).run(undefined, "SPRINT");
  const sprint = night.do({ type: "startSprint" }).state.sprints[0].id;
  night.forge("sprint.closed", { role: "supervisor" }, { sprint, outcome: "done", ...proposing(), ...forgery });
  expect(audit(night.events).refused).toMatchObject([{ problems: [{ code }] }]);
});
