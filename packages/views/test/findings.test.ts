import { expect, it } from "vitest";
import { eventText } from "../src/event-text.ts";
import { findingText } from "../src/findings.ts";

const KINDS = `tampered regressed worse conflict commit-refused setup-failed carried denied left-out set-aside
  not-reverted timeout agent-error bad-result branch-moved ledger-restored no-change cut-short`.split(/\s+/);

it.each(KINDS)("has a whole sentence for a bare %s", (kind) => {
  expect(findingText({ kind })).toMatch(/^[A-Z][^:"]+[a-z]\.$/);
});

it("names what a finding holds, also for a kind from a later release", () => {
  expect(findingText({ kind: "denied", commands: ["npm test"], detail: "allow: [npm test]" })).toBe(
    "The agent was not allowed to run `npm test`. To allow it: allow: [npm test].",
  );
  expect(findingText({ kind: "too-slow", files: ["a.bin"], detail: "9 GB", saved: "local/a" })).toBe(
    'The run noted "too slow": a.bin. 9 GB. Saved in local/a.',
  );
});

it("tells a refused address from a refused command", () => {
  const commands = ["example.org", "db", "make gen"];
  const detail = "allow: [make gen], and add `sandbox: { network: [example.org, db] }`";
  expect(findingText({ kind: "denied", commands, detail })).toMatch(
    /^The sandbox refused a connection to `example.org`(,| and) `db`\. The agent was not allowed to run `make gen`\. To allow it/,
  );
});

it("keeps findings apart from the agent's note", () => {
  const closed = (data) =>
    eventText({ v: 3, id: "A", actor: {}, type: "sprint.closed", data: { sprint: "S", outcome: "done", ...data } });
  expect(closed({ note: "Fixed it." })).toBe("Sprint S closed as done: Fixed it.");
  expect(closed({ note: "Fixed it.", findings: [{ kind: "regressed", criteria: ["tests"] }] })).toBe(
    "Sprint S closed as done. The change broke tests. The agent's note: Fixed it.",
  );
});
