import { proposalIn } from "@mission-ledger/core/question";
import { describe, expect, it } from "vitest";
import { draft } from "../story.ts";

const BY = { by: "Ada" };
const PINS = { "package.json": "old", "test/a.js": "a" };
const DEPENDENCY = { kind: "protected", files: ["package.json"] };
const EDIT = { kind: "edit", files: ["test/a.js"] };
const verdict = (agrees) => ({ agrees, reason: "Because" });
const moved = (from, to, path = "package.json") => ({ baseline: "#B1", files: { [path]: { from, to } } });

const begun = (setting) =>
  draft({ ...setting, mission: { protect: ["package.json", "test/**"], ...setting?.mission } })
    .approve({ pins: PINS })
    .look()
    .derive();
const proposing = (to = "new", from = "old") => ({
  proposal: "It needs a parser",
  checks: { weakenings: [DEPENDENCY], verdict: verdict(true) },
  pins: moved(from, to),
  commits: ["c0ffee"],
  landed: true,
});
const proposed = (setting) =>
  begun(setting)
    .sprint({ fixes: ["lint"] }, proposing())
    .run();
const rejected = () => proposed().do("reject", { ...BY, sprint: "#S1", reason: "No new packages" });
const conflicting = () => rejected().do("revertProposal", { sprint: "#S1", conflicts: ["package.json"] });
const standings = (night) => night.state.proposals?.map(({ standing }) => standing);

describe("work that touches the checks", () => {
  const [declared, silent] = ["Needed", undefined];
  const [weakens, edits] = [{ weakenings: [DEPENDENCY] }, { edits: [EDIT] }];

  it.each([
    [undefined, silent, weakens, true, "weakened"],
    [undefined, " ", weakens, true, "weakened"],
    [undefined, declared, weakens, true, "waiting"],
    [undefined, declared, weakens, false, "judge-refused"],
    [undefined, declared, weakens, null, "waiting"],
    [undefined, declared, weakens, undefined, "no judge"],
    [undefined, silent, edits, true, "lands"],
    [undefined, silent, edits, false, "judge-refused"],
    [undefined, silent, edits, null, "waiting"],
    [undefined, silent, edits, undefined, "no judge"],
    [undefined, declared, edits, true, "waiting"],
    [undefined, declared, { listed: [EDIT] }, undefined, "lands"],
    ["judge", silent, weakens, true, "weakened"],
    ["judge", declared, weakens, true, "agreed"],
    ["judge", declared, weakens, null, "waiting"],
    ["never", declared, weakens, true, "weakened"],
    ["never", declared, edits, true, "lands"],
    ["never", silent, edits, null, "judge-refused"],
  ])(
    "under the policy %s, with the reason %j, %j and the verdict %s: %s",
    (proposals, proposal, changes, agrees, fate) => {
      for (const rollback of [true, false]) {
        const night = begun({ proposals, mission: { rollback } }).do("startSprint");
        const close = { proposal, checks: { ...changes, ...(agrees !== undefined && { verdict: verdict(agrees) }) } };
        const mayLand = ["lands", "waiting", "agreed"].includes(fate);
        expect(night.codes("closeSprint", { ...close, landed: true })).toEqual(mayLand ? [] : ["must-not-land"]);
        const { checks, findings, outcome } = night.do("closeSprint", { ...close, landed: mayLand }).data;
        expect(checks.standing ?? findings?.[0].kind ?? (mayLand ? "lands" : "no judge")).toBe(fate);
        expect(outcome).toBe(findings ? "failed" : "done");
        expect(standings(night)).toEqual(checks.standing && [fate]);
      }
    },
  );

  it("is ruled on by the gate, whatever the caller says", () => {
    const night = begun().do("startSprint");
    const claims = { findings: [{ kind: "weakened" }], checks: { ...proposing().checks, standing: "agreed" } };
    expect(night.codes("closeSprint", proposing(), { agent: true })).toEqual(["sprint-owned"]);
    expect(night.do("closeSprint", { ...proposing(), ...claims }).data).toMatchObject({
      outcome: "done",
      checks: { standing: "waiting" },
    });
  });

  it("can't propose to break a criterion, even with `rollback: false`", () => {
    const night = begun({ passing: ["build"], mission: { rollback: false } }).do("startSprint");
    const results = [{ criterion: "build", passed: false }];
    expect(night.codes("closeSprint", { ...proposing(), results })).toEqual(["must-not-land"]);
    expect(night.codes("closeSprint", { results, landed: true, checks: { listed: [EDIT] } })).toEqual([]);
  });

  it("waits for the person if proposals were turned off as it landed", () => {
    const night = begun().do("startSprint").later(1);
    night.approve({ mission: { ...night.mission, policy: { proposals: "never" } } });
    expect(standings(night.do("closeSprint", proposing()))).toEqual(["waiting"]);
  });

  it("is still recorded, once, if someone else closed its sprint as it landed", () => {
    const night = begun().attempt({ outcome: "aborted" });
    const late = { sprint: "#S1", outcome: "aborted", ...proposing() };
    expect(night.do("closeSprint", late).state.proposals).toMatchObject([{ gap: "lint", standing: "waiting" }]);
    expect(night.do("closeSprint", late).wrote).toEqual([]);
  });

  it("is taken back whole if a line has no room for its files", () => {
    const files = Array.from({ length: 400 }, (_, index) => `config/${index}.json`);
    const checks = { weakenings: [{ ...DEPENDENCY, files }], verdict: verdict(true) };
    expect(begun().attempt({ ...proposing(), checks }).state.proposals[0].files).toBeUndefined();
    expect(begun().attempt(proposing()).state.proposals[0].files).toEqual(["package.json"]);
  });
});

describe("pins", () => {
  it("move with what lands, on the same baseline, and that is no progress", () => {
    const files = { "package.json": { from: "old", to: null }, "test/b.js": { from: null, to: "b" } };
    const { shown } = begun().sprint({}, { ...proposing(), pins: { baseline: "#B1", files } });
    expect(shown.baseline).toMatchObject({ id: "#B1" });
    expect([shown.baseline.pins, shown.sprintsWithoutProgress]).toEqual([{ "test/a.js": "a", "test/b.js": "b" }, 1]);
  });

  it("stay for work that didn't land, that no judge read, or that a new baseline overtook", () => {
    for (const night of [
      begun().attempt({ ...proposing(), landed: false }),
      begun().attempt({ ...proposing(), checks: { listed: [EDIT] } }),
      begun().do("startSprint").newBaseline({ pins: PINS }).do("closeSprint", proposing()),
    ])
      expect(night.state.baseline.pins).toEqual(PINS);
  });

  it("block as pins-changed if a merge moved one two ways, until a new baseline", () => {
    const base = begun();
    const side = (to) => base.branch().attempt(proposing(to));
    const merged = side("ours").merge(side("theirs")).assess();
    expect(merged.next()).toMatchObject({ cause: "pins-changed", files: ["package.json"] });
    expect(
      merged.codes("approve", { ...BY, mission: base.mission, pins: { ...PINS, "package.json": "ours" } }),
    ).toEqual(["pins-changed"]);
    expect(merged.newBaseline({ pins: PINS }).assess().next().action).toBe("EVALUATE");
    expect(standings(merged)).toEqual(["waiting", "waiting"]);
    expect(side("same").merge(side("same")).assess().next().action).toBe("EVALUATE");
  });
});

describe("a proposal that has landed", () => {
  it("stands in place of DONE until it is accepted, and needs nothing more then", () => {
    const night = proposed();
    expect(night.next()).toMatchObject({ cause: "needs-review", proposals: ["#S1"], hint: "mission accept S1" });
    expect(night.do("accept", { ...BY, sprint: "#S1" }).wrote).toEqual([
      ["proposal.accepted", "Ada", { sprint: "#S1" }],
    ]);
    expect(night.next().action).toBe("DONE");
    expect(night.do("accept", { ...BY, all: true }).wrote).toEqual([]);
    expect(night.do("accept", { ...BY, sprint: "#S1" }).wrote).toEqual([]);
  });

  it("stays accepted through later sprints", () => {
    const night = begun({ failing: ["lint", "docs"] }).sprint({ fixes: ["lint"] }, proposing());
    night.do("accept", { ...BY, all: true });
    expect(night.run((gap) => ({ fixes: [gap] })).next().action).toBe("DONE");
  });

  it("waits beside a review, which `all` leaves to the person", () => {
    const night = proposed({ reviews: ["readme"] });
    expect(night.next()).toMatchObject({ proposals: ["#S1"], gaps: ["readme"] });
    expect(night.do("accept", { ...BY, all: true }).next()).toMatchObject({ cause: "needs-review", gaps: ["readme"] });
  });

  it("is named by the end of its sprint's id, unless a criterion has that id", () => {
    const { sprint } = proposed().state.proposals[0];
    const criterion = sprint.slice(-6).toLowerCase();
    expect(proposed().do("accept", { ...BY, criterion }).wrote[0][0]).toBe("proposal.accepted");
    expect(proposed({ passing: [criterion] }).codes("accept", { ...BY, criterion })).toEqual(["unknown-review"]);
    expect(proposed().codes("accept", { ...BY, sprint: "#G1" })).toEqual(["nothing-to-review"]);
    expect(proposed().codes("accept", { ...BY, criterion, all: true })).toEqual(["invalid-command"]);
    expect(proposed().codes("accept", { ...BY, all: true }, { agent: true })).toEqual(["human-only"]);
  });

  it("needs no person under `proposals: judge`, and can still be rejected", () => {
    const night = proposed({ proposals: "judge" });
    expect(night.next().action).toBe("DONE");
    expect(night.do("reject", { ...BY, sprint: "#S1" }).next().action).toBe("ASSESS");
  });

  it("is forgotten in time once it is settled, and never while it waits", () => {
    const night = begun({ attemptsPerGap: 99, patience: 99 });
    for (let count = 0; count < 25; count++) night.sprint({}, { ...proposing(), pins: undefined });
    expect(night.state.proposals).toHaveLength(25);
    expect(night.do("accept", { ...BY, all: true }).state.proposals).toHaveLength(20);
  });
});

describe("a rejected proposal", () => {
  it("gives a hint, and holds up all else until it is taken back", () => {
    const night = rejected();
    expect(night.wrote).toEqual([
      ["proposal.rejected", "Ada", { sprint: "#S1", reason: "No new packages" }],
      ["hint.given", "Ada", { text: "No new packages" }],
    ]);
    expect(night.do("reject", { ...BY, sprint: "#S1", reason: "Again" }).wrote).toEqual([]);
    expect(night.look().next().action).toBe("ASSESS");
  });

  it("takes its pins back, and what then fails is a gap again", () => {
    const reverted = { sprint: "#S1", commit: "bacc", pins: moved("new", "old") };
    expect(proposed().codes("revertProposal", reverted)).toEqual(["nothing-to-review"]);
    expect(rejected().codes("revertProposal", reverted, { agent: true })).toEqual(["sprint-owned"]);
    const night = rejected().do("revertProposal", reverted);
    expect([night.state.baseline.pins, night.next().action]).toEqual([PINS, "ASSESS"]);
    expect(night.codes("accept", { ...BY, sprint: "#S1" })).toEqual(["nothing-to-review"]);
    night.change({ breaks: ["lint"] }).run((gap) => ({ fixes: [gap] }));
    expect([night.worked, night.next().action]).toEqual([["lint", "lint"], "DONE"]);
  });

  it("voids the acceptance of a review, as a sprint would", () => {
    const night = proposed({ reviews: ["readme"] }).do("accept", { ...BY, criterion: "readme" });
    night.do("reject", { ...BY, sprint: "#S1" }).do("revertProposal", { sprint: "#S1", commit: "bacc" });
    expect(night.run().next()).toMatchObject({ cause: "needs-review", gaps: ["readme"] });
  });

  it("fails its criterion after a conflict, until a sprint has taken it back", () => {
    const night = conflicting().turn({ landed: true });
    expect(night.state.report.results).toMatchObject([{ passed: false, cause: expect.stringContaining("rejected") }]);
    const checks = { edits: [DEPENDENCY], verdict: verdict(true), takesBack: "#S1" };
    night.turn({ checks, pins: moved("new", "other"), landed: true });
    expect([standings(night), night.run().next().action]).toEqual([["taken-back"], "DONE"]);
  });

  it("is taken back though that makes its number worse", () => {
    const criteria = [{ id: "ms", measure: "bench", target: "== 0" }];
    const night = begun({ failing: [], values: { ms: 9 }, mission: { criteria } }).sprint(
      { values: { ms: 5 } },
      proposing(),
    );
    night.do("reject", { ...BY, sprint: "#S1" }).do("revertProposal", { sprint: "#S1", conflicts: [] });
    night.look().do("startSprint");
    const close = { results: [{ criterion: "ms", value: 9 }], landed: true };
    const checks = { edits: [DEPENDENCY], verdict: verdict(true) };
    expect(night.codes("closeSprint", { ...close, checks })).toEqual(["must-not-land"]);
    expect(night.codes("closeSprint", { ...close, checks: { ...checks, takesBack: "#S1" } })).toEqual([]);
  });

  it("falls to the first criterion if its own is gone", () => {
    const night = conflicting();
    night.approve({ mission: { ...night.mission, criteria: [{ id: "docs" }] } });
    expect(night.assess({ results: [{ criterion: "docs", passed: true }] }).data.results[0].passed).toBe(false);
  });

  it("can be accepted after all while it is still there, but not by a branch that never saw the rejection", () => {
    const night = conflicting()
      .look()
      .do("accept", { ...BY, sprint: "#S1" });
    expect([night.run().next().action, night.worked]).toEqual(["DONE", ["lint"]]);
    const base = proposed();
    const [no, yes] = ["reject", "accept"].map((type) => base.branch().do(type, { ...BY, sprint: "#S1" }));
    expect(standings(no.merge(yes))).toEqual(["rejected"]);
  });
});

it.each([
  ["Done.\nPROPOSAL: It needs csv-parse", "It needs csv-parse"],
  ["**PROPOSAL:** One\r\n- PROPOSAL: Two\r\n", "One\nTwo"],
  ["## PROPOSAL:\n\nOn the next line", "On the next line"],
  ["PROPOSAL: none.", undefined],
  ["> PROPOSAL: An earlier note", undefined],
  ["I made no PROPOSAL: it passes", undefined],
])("reads the proposal in %j", (message, reason) => {
  expect(proposalIn(message)).toBe(reason);
});
