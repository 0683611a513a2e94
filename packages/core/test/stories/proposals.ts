import { proposalIn } from "@mission-ledger/core/question";
import { rulingOn, takesProposals } from "@mission-ledger/core/ruling";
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
    [undefined, declared, { ...weakens, ...edits }, undefined, "no judge"],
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
    expect(night.codes("closeSprint", { ...late, proposal: undefined })).toEqual(["must-not-land"]);
    expect(night.do("closeSprint", late).state.proposals).toMatchObject([{ gap: "lint", standing: "waiting" }]);
    expect(night.do("closeSprint", late).wrote).toEqual([]);
  });

  it("is taken back whole if a line has no room for its files", () => {
    const files = Array.from({ length: 400 }, (_, index) => `config/${index}.json`);
    const checks = { weakenings: [{ ...DEPENDENCY, files }], verdict: verdict(true) };
    expect(begun().attempt({ ...proposing(), checks }).state.proposals[0].files).toBeUndefined();
    expect(begun().attempt(proposing()).state.proposals[0].files).toEqual(["package.json"]);
  });

  it("is put to the judge, and is offered as a proposal under every policy but `never`", () => {
    expect(rulingOn({ checks: edits }, undefined)).toEqual({ next: "ask-judge" });
    expect([undefined, "judge", "never"].map((proposals) => takesProposals(begun({ proposals }).state))).toEqual([
      true,
      true,
      false,
    ]);
  });

  it("is kept aside with what was seen or what the judge said, for the next brief", () => {
    const lost = { kind: "lost-test", files: ["test/a.js"], criteria: ["lint"], tests: ["adds"], detail: "skipped" };
    const found = (closing) => begun().attempt(closing).data.findings;
    expect(found({ checks: { weakenings: [DEPENDENCY, lost] } })).toEqual([
      {
        kind: "weakened",
        files: ["package.json", "test/a.js"],
        criteria: ["lint"],
        tests: ["adds"],
        detail: "a change to protected files; tests that no longer run (skipped)",
      },
    ]);
    expect(found({ proposal: declared, checks: { ...weakens, ...edits, verdict: verdict(false) } })).toEqual([
      { kind: "judge-refused", files: ["package.json", "test/a.js"], detail: "Because" },
    ]);
  });

  it("keeps the caller's other findings, and only the lists that hold something", () => {
    const findings = [{ kind: "judge-refused" }, { kind: "denied" }];
    const { data } = begun().attempt({ ...proposing(), findings });
    expect([data.findings, data.checks]).toEqual([
      [{ kind: "denied" }],
      { ...proposing().checks, standing: "waiting" },
    ]);
    expect(begun().attempt({ proposal: `\n\n${"x".repeat(1999)} and more` }).data.proposal).toBe("x".repeat(1999));
  });

  it("needs a gain on a measure like any other work, and can't claim to take back what nobody rejected", () => {
    const criteria = [{ id: "ms", measure: "bench", target: "== 0" }];
    const night = begun({ failing: [], values: { ms: 9 }, mission: { criteria } }).do("startSprint");
    const close = { ...proposing(), results: [{ criterion: "ms", value: 9 }] };
    for (const takesBack of [undefined, "#S1"])
      expect(night.codes("closeSprint", { ...close, checks: { ...close.checks, takesBack } })).toEqual([
        "must-not-land",
      ]);
  });

  it("needs no person under `proposals: judge`, though an approval came as it landed", () => {
    const night = begun({ proposals: "judge" }).do("startSprint").later(1).approve();
    expect(standings(night.do("closeSprint", proposing()))).toEqual(["agreed"]);
  });

  it("is recorded for its own sprint alone if that had closed, though proposals are off by then", () => {
    const night = begun().abort().abort();
    night.approve({ mission: { ...night.mission, policy: { proposals: "never" } } });
    night.do("closeSprint", { sprint: "#S2", outcome: "aborted", ...proposing() });
    expect([standings(night), night.state.attempts.map(({ landed }) => landed)]).toEqual([
      ["waiting"],
      [undefined, true],
    ]);
  });

  it("is taken back without the edits that the judge agreed to, unless they are all there is", () => {
    const files = (checks) => begun().attempt({ ...proposing(), checks }).state.proposals[0].files;
    expect(files({ ...weakens, ...edits, verdict: verdict(true) })).toEqual(["package.json"]);
    expect(files({ ...weakens, ...edits, verdict: verdict(null) })).toEqual(["package.json", "test/a.js"]);
    expect(files({ ...edits, verdict: verdict(true) })).toEqual(["test/a.js"]);
  });

  it("is taken back whole if one change names no file, or a line has no room for every change", () => {
    const proposalOf = (...weakenings) =>
      begun().attempt({ ...proposing(), checks: { weakenings, verdict: verdict(true) } }).state.proposals[0];
    const [sixteen, nameless] = [Array(16).fill(DEPENDENCY), { kind: "lost-test", files: [] }];
    expect([proposalOf(DEPENDENCY, nameless).files, proposalOf(...sixteen).files]).toEqual([
      undefined,
      ["package.json"],
    ]);
    const { files, changes, commit } = proposalOf(...sixteen, nameless, { ...DEPENDENCY, files: ["a", "b"] });
    expect([files, commit, changes]).toEqual([undefined, "c0ffee", [...sixteen.slice(1), { ...DEPENDENCY, more: 3 }]]);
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
    expect(night.next()).toEqual({
      action: "BLOCKED",
      role: "human",
      cause: "needs-review",
      proposals: ["#S1"],
      reason: "Everything else passes. A person must accept or reject 1 proposal to change the checks (S1).",
      hint: "mission accept S1",
    });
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
    const twin = {
      sprint: `7${sprint.slice(1)}`,
      outcome: "done",
      landed: true,
      checks: { weakenings: [DEPENDENCY], standing: "waiting" },
    };
    expect(
      proposed()
        .forge("sprint.closed", twin)
        .codes("accept", { ...BY, criterion }),
    ).toEqual(["ambiguous-id"]);
    expect(proposed().refusal("accept", { ...BY, sprint: "#G1" })).toBe(
      "nothing-to-review: Sprint #G1 has no proposal. These wait: S1.",
    );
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
    expect(
      night
        .look({ fixes: ["lint"] })
        .run()
        .next().hint,
    ).toBe("mission accept --all");
    const [first, second] = night.state.proposals.map(({ sprint }) => sprint);
    night.do("reject", { ...BY, sprint: first }).do("revertProposal", { sprint: first });
    expect(night.do("accept", { ...BY, all: true }).state.proposals).toHaveLength(20);
    // A branch that still knew of one may answer it.
    for (const type of ["proposal.accepted", "proposal.rejected"]) night.forge(type, { sprint: second });
    expect(standings(night.forge("proposal.reverted", { sprint: second, conflicts: [] }))).toEqual(
      Array(20).fill("accepted"),
    );
  });

  it("is forgotten in time if the judge's yes was enough", () => {
    const night = begun({ proposals: "judge", attemptsPerGap: 99, patience: 99 });
    for (let count = 0; count < 21; count++) night.attempt({ ...proposing(), pins: undefined });
    expect(night.state.proposals).toHaveLength(20);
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
    expect(night.of("readme").review).toEqual({ state: "claimed" });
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

  it("keeps the person's reason, and gives no hint without one", () => {
    expect(rejected().state.proposals[0].rejection).toBe("No new packages");
    const night = proposed().do("reject", { ...BY, sprint: "#S1", reason: " " });
    expect([night.state.hints, standings(night)]).toEqual([[], ["rejected"]]);
    expect(proposed().do("reject", { ...BY, sprint: "#S1" }).state.proposals[0].rejection).toBe("");
  });

  it("fails no criterion but its own after a conflict", () => {
    const night = begun({ failing: ["lint", "docs", "types"], parallel: 3 }).fill();
    night.finish("docs", proposing(), { fixes: ["lint", "docs", "types"] }).do("reject", { ...BY, sprint: "#S2" });
    const { results } = night.do("revertProposal", { sprint: "#S2", conflicts: [] }).assess().data;
    expect(results.map(({ passed }) => passed)).toEqual([true, false, true]);
  });

  it("stays as it is if it is rejected again, here or on a branch, and no branch accepts it once it is gone", () => {
    const base = proposed();
    for (const [reverted, standing] of [
      [{ conflicts: [] }, "conflict"],
      [{ commit: "bacc" }, "taken-back"],
    ]) {
      const night = base
        .branch()
        .do("reject", { ...BY, sprint: "#S1" })
        .do("revertProposal", { sprint: "#S1", ...reverted });
      expect(night.do("reject", { ...BY, sprint: "#S1" }).wrote).toEqual([]);
      night.forge("proposal.rejected", { sprint: "#S1" }).forge("proposal.accepted", { sprint: "#S1" });
      expect(standings(night)).toEqual([standing]);
    }
  });

  it("is gone if its commit was made as the person changed their mind, and stays accepted if that conflicted", () => {
    const overruled = () => rejected().do("accept", { ...BY, sprint: "#S1" });
    expect([standings(overruled()), overruled().run().next().action]).toEqual([["accepted"], "DONE"]);
    const gone = overruled().do("revertProposal", { sprint: "#S1", commit: "bacc" });
    expect([standings(gone), gone.next().action]).toEqual([["taken-back"], "ASSESS"]);
    expect(gone.codes("revertProposal", { sprint: "#S1", commit: "bacc" })).toEqual(["nothing-to-review"]);
    expect(standings(overruled().do("revertProposal", { sprint: "#S1", conflicts: [] }))).toEqual(["accepted"]);
    const accepted = proposed().do("accept", { ...BY, sprint: "#S1" });
    for (const night of [accepted, begun().attempt()])
      expect(night.codes("revertProposal", { sprint: "#S1" })).toEqual(["nothing-to-review"]);
  });

  it("is taken back by work that landed as someone else closed its sprint", () => {
    const checks = { edits: [DEPENDENCY], verdict: verdict(true), takesBack: "#S1" };
    const night = conflicting().turn({ outcome: "aborted" });
    expect(standings(night.do("closeSprint", { sprint: "#S2", checks, landed: true }))).toEqual(["taken-back"]);
  });
});

it.each([
  ["Done.\nPROPOSAL: It needs csv-parse", "It needs csv-parse"],
  ["**PROPOSAL:** One\r\n- PROPOSAL: Two\r\n", "One\nTwo"],
  ["## PROPOSAL:\n\nOn the next line", "On the next line"],
  ["PROPOSAL: none.", undefined],
  ["PROPOSAL: N/A  ", undefined],
  ["PROPOSAL: None of the old tests fit, so I kept none", "None of the old tests fit, so I kept none"],
  ["> PROPOSAL: An earlier note", undefined],
  ["I made no PROPOSAL: it passes", undefined],
])("reads the proposal in %j", (message, reason) => {
  expect(proposalIn(message)).toBe(reason);
});

it("remembers the newest commit that landed, or that a person has had the work go on from", () => {
  expect(
    begun()
      .attempt({ commits: ["aside"], landed: false })
      .newBaseline({ commit: "mine" }).state.landed,
  ).toBeUndefined();
  const night = begun()
    .attempt({ ...proposing(), commits: ["one", "two", "three"] })
    .attempt({ landed: true });
  expect(night.newBaseline().shown.landed).toEqual({ commit: "three", sprint: "#S1" });
  night.do("reject", { ...BY, sprint: "#S1" }).do("revertProposal", { sprint: "#S1", commit: "bacc" });
  expect([night.state.landed, night.newBaseline({ commit: "mine" }).state.landed]).toEqual([
    { commit: "bacc" },
    { commit: "mine" },
  ]);
});
