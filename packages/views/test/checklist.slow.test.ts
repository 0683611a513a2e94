import { expect, it } from "vitest";
import { audit } from "../src/audit/audit.ts";
import { Night } from "./night.ts";

// Each command holds what the runner gives: a reading of every criterion, in the close and again in the report.
it.each([
  ["one at a time, and every other one is refused once", {}, 2],
  ["in one goal, as with `parallel`", { gapsPerGoal: 1000 }, 200],
])("keeps the ledger of 200 judged items under 2 MB, %s", (_how, policy, refuseEvery) => {
  const ids = Array.from({ length: 200 }, (_, index) => `the-importer-accepts-format-number-${index}`);
  const criteria = ids.map((id) => ({ id, judge: `The importer accepts ${id}, and says so in the manual.` }));
  const night = new Night({ criteria, policy, budget: { sprints: 999 } });
  const cause = "I read the change closely. ".repeat(2000);
  const toRefuse = new Set(ids.filter((_, index) => index % refuseEvery === 0));
  const readings = (verdicts) =>
    ids.map((criterion) =>
      criterion in verdicts ? { criterion, passed: verdicts[criterion], cause } : { criterion, standing: true, cause },
    );
  const [commit, tree] = ["c".repeat(40), "7".repeat(64)];
  for (let { step } = night; step.command; step = night.step) {
    const confirmed = step.command.confirm ? Object.fromEntries(ids.map((id) => [id, true])) : {};
    night.do(step.action === "ASSESS" ? { ...step.command, results: readings(confirmed) } : step.command);
    if (step.action !== "SPRINT") continue;
    const results = readings({ [step.gap]: !toRefuse.delete(step.gap) });
    const work = { note: "Added the format. ".repeat(10), commits: [commit], candidate: commit, landed: true };
    night.do({ type: "closeSprint", results, ...work }).do({ type: "assess", results, commit, tree });
  }
  expect([night.step.action, night.state.sprintsClosed]).toEqual(["DONE", 200 + 200 / refuseEvery]);
  expect(Buffer.byteLength(night.text)).toBeLessThan(2_000_000);
  expect(audit(night.events).refused).toEqual([]);
});
