import { foldOrder } from "@mission-ledger/core/event";
import { apply } from "@mission-ledger/core/reduce/apply";
import { fold } from "@mission-ledger/core/reduce/fold";
import { eventData } from "@mission-ledger/core/schema/events";
import { initialState } from "@mission-ledger/core/state";
import { describe, expect, it } from "vitest";
import { honestLedgers } from "../../../test/simulator/honest.ts";
import { Random } from "../../../test/simulator/random.ts";
import { audit } from "../src/audit/audit.ts";
import { auditText } from "../src/audit/audit-text.ts";
import { withSeenStates } from "../src/audit/seen-states.ts";
import { Night, ONE_ROUND } from "./night.ts";

it("passes the simulator's honest ledgers, merged ones included", async () => {
  const types = new Set();
  let merges = 0;
  for await (const { seed, events } of honestLedgers(Number(process.env.AUDIT_SEEDS ?? 40))) {
    expect(audit(events.toSorted(foldOrder)).refused, `seed ${seed}`).toEqual([]);
    for (const { type } of events) types.add(type);
    merges += events.filter(({ prev }) => prev.length > 1).length;
  }
  expect(merges).toBeGreaterThan(20);
  expect([...types]).toEqual(expect.arrayContaining(Object.keys(eventData)));
});

it("judges each event on the fold of its ancestors, and of nothing else", async () => {
  for await (const { events } of honestLedgers(6)) {
    const ancestors = new Map();
    const byHash = new Map(events.map((event) => [event.hash, event]));
    for (const [event, seen] of withSeenStates(events.toSorted(foldOrder))) {
      ancestors.set(event.hash, new Set(event.prev.flatMap((hash) => [byHash.get(hash), ...ancestors.get(hash)])));
      expect(seen).toEqual(fold(ancestors.get(event.hash)));
    }
  }
});

it("does so however three branches merge each other, one way or both, at any pace", () => {
  for (const seed of [1, 2, 3]) {
    const random = new Random(seed);
    const branches = [1, 2, 6].map((pace) => ({ pace, heads: [], known: new Set() }));
    const events = [];
    while (events.length < 700) {
      const [branch, source] = [0, 1].map(() => branches[random.below(3)]);
      if (source.pace < branch.pace || random.chance(0.03)) {
        branch.known = new Set([...branch.known, ...source.known]);
        branch.heads = [...new Set([...branch.heads, ...source.heads])];
      }
      for (let left = branch.pace; left > 0; left--) {
        const id = `${random.below(2 ** 32)}`;
        const seq = Math.max(0, ...branch.heads.map((head) => head.seq)) + 1;
        // The state lists every stop in fold order, so it shows one that is missing, extra or out of place.
        const type = random.chance(0.8) ? "mission.stopped" : "x.note";
        const prev = branch.heads.map(({ hash }) => hash);
        const event = { v: 1, id, hash: id, seq, type, prev, data: {}, ancestors: [...branch.known] };
        events.push(event);
        branch.known.add(event);
        branch.heads = [event];
      }
    }
    for (const [{ ancestors, seq }, seen] of withSeenStates(events.toSorted(foldOrder))) {
      const stops = ancestors.filter(({ type }) => type === "mission.stopped").sort(foldOrder);
      expect([seen.seq, `${seen.stops.map(({ id }) => id)}`]).toEqual([seq - 1, `${stops.map(({ id }) => id)}`]);
    }
  }
});

it.each([1, 2, 3, 4])("does so where the branch that merges runs far ahead, with seed %i", (seed) => {
  const random = new Random(seed);
  const criteria = [{ id: "size", target: "<= 0", step: 1 }];
  const mission = { mission: "Shrink it", criteria, budget: { sprints: 9999 }, policy: { gapsPerGoal: 1 } };
  const slow = new Night(mission, { size: 4 });
  const fast = new Night(undefined, { size: 4 });
  const play = (night, sprints) => {
    night.salt = 10 * (slow.events.length + fast.events.length);
    for (let left = sprints; left > 0; left--) {
      // Half a nanodollar rounds by what it is added to.
      const usage = {
        usd: random.chance(seed > 2 ? 0.3 : 0) ? 0.1000000005 : random.below(300) / 100,
        tokens: random.below(9000),
      };
      if (random.chance(0.02)) night.do({ type: "approve", by: "Ada", mission, resetBudget: seed % 2 === 0 });
      const { action } = night.run(undefined, "SPRINT").step;
      night.world.size = action === "SPRINT" ? Math.max(0, night.world.size - 1) : 4;
      if (action === "SPRINT")
        night.do(night.step.command).do({ type: "closeSprint", sprint: night.state.sprints.at(-1).id, usage });
      else if (action === "DONE") night.do({ type: "assess", results: [{ criterion: "size", value: 4 }] });
      else night.do({ type: "lift", by: "Ada" });
    }
  };
  const expected = new Map();
  const all = () => [...slow.events, ...fast.events].sort(foldOrder);
  for (let merge = 0; merge < 25; merge++) {
    play(slow, 1);
    fast.state = initialState();
    for (const event of all()) apply(fast.state, event);
    const [before, prev] = [structuredClone(fast.state), [slow, fast].flatMap(({ events }) => events.slice(-1))];
    const first = fast.events.length;
    play(fast, 9);
    fast.events[first].prev = prev.map(({ hash }) => hash);
    expected.set(fast.events[first], before);
  }
  expect(fast.state.seq - slow.state.seq).toBeGreaterThan(500);
  for (const [event, seen] of withSeenStates(all())) if (expected.has(event)) expect(seen).toEqual(expected.get(event));
});

const criteria = [{ id: "size", target: "<= 1" }, { id: "tests" }, { id: "docs", review: "Is it clear?" }];
const at = (action) => new Night({ criteria, policy: ONE_ROUND }, { size: 9, tests: false }).run(undefined, action);
const [ADA, SUPERVISOR, PLANNER] = [
  { role: "human", name: "Ada" },
  { role: "supervisor" },
  { role: "mission-planner" },
];
const ASSESSOR = { role: "state-assessor" };
const [BROKEN, WORKS] = [true, false].map((setup) => ({ setup, criteria: [] }));
const ready = () => at("SPRINT");
const dataOf = ({ id: _id, ts: _ts, ...data }) => data;
const open = () => at("SPRINT").do({ type: "startSprint" });

/** Where the night stands, the forged event, and the problem that it must be named with. */
const FORGERIES = {
  "baseline.set": [[() => at("SPRINT"), SUPERVISOR, (s) => ({ ...dataOf(s.baseline), version: 2 }), "invalid-command"]],
  "mission.approved": [
    [
      () => at("SPRINT"),
      ADA,
      (s) => ({ ...dataOf(s.approval), mission: { ...s.approval.mission, criteria: [{ id: "tests" }] } }),
      "gate-differs",
    ],
  ],
  "state.assessed": [
    [
      () => at("SPRINT"),
      { role: "state-assessor" },
      (s) => ({
        ...dataOf(s.report),
        seen: s.seen,
        results: s.report.results.map((one) => ({ ...one, passed: true })),
      }),
      "gate-differs",
    ],
    [() => at("SPRINT"), { role: "state-assessor" }, (s) => dataOf(s.report), "state-stale"],
  ],
  "eval.made": [
    [
      () => at("EVALUATE"),
      { role: "evaluator" },
      (s) => ({ state: s.report.id, baseline: s.baseline.id, goal: null, met: true, gaps: [] }),
      "gate-differs",
    ],
  ],
  "goal.derived": [
    [
      () => at("SPRINT"),
      PLANNER,
      (s) => ({ eval: s.eval.id, baseline: s.baseline.id, gaps: ["size"] }),
      "goal-in-flight",
    ],
    [() => at(), PLANNER, (s) => ({ eval: s.eval.id, baseline: s.baseline.id, gaps: ["size"] }), "gaps-held"],
  ],
  "intent.created": [
    [() => at(), SUPERVISOR, (s) => ({ goal: s.goal.id, gap: "size", target: "", reason: "" }), "goal-retired"],
  ],
  "plan.created": [
    [open, SUPERVISOR, (s) => ({ intent: s.sprints[0].intent, expires: s.sprints[0].expires }), "sprint-open"],
  ],
  "sprint.closed": [
    [open, SUPERVISOR, (s) => ({ sprint: s.sprints[0].id, outcome: "skipped" }), "not-a-skip"],
    [() => at(), SUPERVISOR, (s) => ({ sprint: s.attempts[0].sprint, outcome: "failed" }), "sprint-closed"],
  ],
  "goal.met": [[() => at("RETIRE_GOAL"), PLANNER, (s) => ({ goal: s.goal.id, eval: s.eval.id }), "eval-not-met"]],
  "goal.retired": [
    [
      () => at("SPRINT"),
      PLANNER,
      (s) => ({ goal: s.goal.id, eval: s.eval.id, state: s.report.id, baseline: s.baseline.id, open: [] }),
      "gap-without-intent",
    ],
    [
      () => at("RETIRE_GOAL"),
      PLANNER,
      (s) => ({ goal: s.goal.id, eval: s.eval.id, state: s.report.id, baseline: s.baseline.id, open: [] }),
      "gate-differs",
    ],
  ],
  "block.lifted": [
    [() => at("SPRINT"), ADA, (s) => ({ grant: "SPRINTS", goal: s.goal.id, frees: [] }), "nothing-to-lift"],
    [
      () => at(),
      { ...SUPERVISOR, name: "Ada" },
      (s) => ({ grant: "GOALS", goal: s.goal.id, frees: [s.goal.id] }),
      "wrong-actor",
    ],
  ],
  "mission.stopped": [[() => at("SPRINT").do({ type: "stop" }), ADA, () => ({}), "already-so"]],
  "mission.resumed": [
    [() => at("SPRINT").do({ type: "stop" }), SUPERVISOR, (s) => ({ frees: [s.stops[0].id] }), "invalid-command"],
  ],
  "review.accepted": [[() => at("SPRINT"), ADA, () => ({ criterion: "docs" }), "nothing-to-review"]],
  "review.rejected": [[() => at("SPRINT"), ADA, () => ({ criterion: "tests" }), "unknown-review"]],
  "hint.given": [
    [ready, ADA, () => ({ text: "Try less", gap: "nothing" }), "unknown-gap"],
    [ready, { ...SUPERVISOR, name: "Ada" }, () => ({ text: "Try less" }), "wrong-actor"],
    [ready, ADA, () => ({ text: "Try less" }), "old-format", { v: 2 }],
  ],
  "hints.cleared": [[ready, ADA, () => ({ hints: [] }), "already-so"]],
  "proposal.accepted": [[ready, ADA, (s) => ({ sprint: s.goal.id }), "nothing-to-review"]],
  "proposal.rejected": [[ready, ADA, (s) => ({ sprint: s.goal.id, reason: "No" }), "nothing-to-review"]],
  "proposal.reverted": [[ready, SUPERVISOR, (s) => ({ sprint: s.goal.id }), "nothing-to-review"]],
  "environment.failed": [[ready, ASSESSOR, () => ({ tries: [BROKEN, WORKS], failing: BROKEN }), "already-so"]],
  "environment.recovered": [[ready, ASSESSOR, () => ({ tries: [WORKS] }), "already-so"]],
  "gap.skipped": [[ready, SUPERVISOR, () => ({ gap: "size" }), "invalid-command"]],
  "sprint.waiting": [[ready, SUPERVISOR, (s) => ({ sprint: s.goal.id, reason: "Busy" }), "no-sprint"]],
};

it.each(Object.keys(eventData))("names a forged %s, and nothing before it", (type) => {
  for (const [setUp, actor, data, code, fields] of FORGERIES[type]) {
    const night = setUp();
    const { refused } = audit(night.forge(type, actor, data(night.state), fields).events);
    expect(refused.map(({ id }) => id)).toEqual([night.events.at(-1).id]);
    expect(refused[0].problems.map((problem) => problem.code)).toContain(code);
  }
});

it("accepts unknown fields, and lists supplied reports and people's actions", () => {
  const night = at("EVALUATE");
  const { results, ...report } = dataOf(night.state.report);
  const data = {
    ...report,
    seen: 1,
    supplied: true,
    host: "ci",
    results: results.map((one) => ({ ...one, worker: 4 })),
  };
  const { refused, supplied, human } = audit(night.forge("state.assessed", { role: "state-assessor" }, data).events);
  expect(refused).toEqual([]);
  expect(supplied.map(({ seq }) => seq)).toEqual([4]);
  expect(human.map(({ type }) => type)).toEqual(["baseline.set", "mission.approved"]);
});

it("never lets a report call a forged ledger done", () => {
  const night = new Night({ criteria: [{ id: "tests" }] }, { tests: false }).run(undefined, "EVALUATE");
  const { report, baseline } = night.state;
  night.forge(
    "eval.made",
    { role: "evaluator" },
    { state: report.id, baseline: baseline.id, goal: null, met: true, gaps: [] },
  );
  expect(night.step.action).toBe("EVALUATE");
  expect(night.report().verdict.word).toBe("Failed its audit");
  expect(night.run().step).toMatchObject({ action: "BLOCKED", cause: "stalled" });
});

describe("lines of an earlier release", () => {
  const asOld = (event) => ({ ...event, v: 1 });
  const upgradedAfter = (count) => at().events.map((event, index) => (index < count ? asOld(event) : event));

  it("are counted and not replayed, which fails nothing, and the later ones are replayed", () => {
    const events = upgradedAfter(5);
    const found = audit(events);
    expect(found).toMatchObject({ notReplayed: 5, replayed: events.length - 5, refused: [], replayWith: "0.2.0" });
    expect(auditText(found, undefined, { width: 400, paint: (_tone, words) => words })).toMatch(
      /PASSED: .*\n5 decisions of an earlier release were not replayed.* mission-ledger 0\.2\.0 can replay them/,
    );
  });

  it("are refused once they descend from a line of this release, and not on a branch beside it", () => {
    const events = upgradedAfter(5);
    const old = (parent, id) => ({
      ...asOld(events[4]),
      type: "mission.stopped",
      data: {},
      id,
      hash: id,
      seq: parent.seq + 1,
      prev: [parent.hash],
    });
    const [beside, child] = [old(events[4], "A"), old(events.at(-1), "B")];
    const { refused } = audit([...events, beside, child, old(child, "C")].sort(foldOrder));
    expect(refused.map(({ id, problems }) => `${id} ${problems[0].code}`)).toEqual(["B old-format", "C old-format"]);
    const secondRoot = { ...beside, seq: 1, prev: [] };
    expect(audit([...at().events, secondRoot].sort(foldOrder)).refused).toMatchObject([{ id: "A" }]);
  });
});

it("names an event that takes the id of an earlier one", () => {
  const night = at("SPRINT");
  const { id } = night.state.report;
  const { refused } = audit(night.forge("x.note", SUPERVISOR, {}, { id }).events);
  expect(refused).toMatchObject([{ type: "x.note", problems: [{ code: "duplicate-id" }] }]);
});

describe("the rollback rule", () => {
  const mission = { criteria: [{ id: "tests" }, { id: "lint" }] };
  const results = (tests) => [
    { criterion: "tests", passed: tests },
    { criterion: "lint", passed: true },
  ];
  const regressed = [{ kind: "regressed", criteria: ["tests"] }];
  const codesFor = (close) => {
    const night = new Night(mission, { tests: true, lint: false }).run(undefined, "SPRINT");
    night.do(night.step.command).forge("sprint.closed", SUPERVISOR, { sprint: night.state.sprints[0].id, ...close });
    return audit(night.events).refused.flatMap(({ problems }) => problems.map(({ code }) => code));
  };

  it("accepts work that landed or was set aside as the rule says", () => {
    expect(codesFor({ outcome: "done", results: results(true), landed: true })).toEqual([]);
    expect(codesFor({ outcome: "failed", results: results(false), findings: regressed, landed: false })).toEqual([]);
  });

  it("names harm that landed, harm that was kept quiet, and harm that was made up", () => {
    expect(codesFor({ outcome: "done", results: results(false), landed: true })).toEqual(["must-not-land"]);
    expect(codesFor({ outcome: "done", results: results(false) })).toContain("gate-differs");
    expect(codesFor({ outcome: "failed", results: results(true), findings: regressed })).toEqual(["gate-differs"]);
  });
});

it("says which reports did not check pins, and which of a person's actions came through an agent's session", () => {
  const night = new Night({ criteria: [{ id: "tests" }], protect: ["test/**"] });
  const results = [{ criterion: "tests", passed: false }];
  night.do({ type: "assess", results }).do({ type: "assess", results, changedPins: [] });
  night.forge("mission.stopped", { ...ADA, via: { host: "codex", session: "s-17" } }, {});
  const found = audit(night.events);
  expect([found.refused, found.pinsUnchecked.map(({ seq }) => seq)]).toEqual([[], [3]]);
  const text = auditText(found, undefined, { width: 120, paint: (_tone, words) => words });
  expect(text).toContain("1 report did not check pins");
  expect(text).toMatch(/through an agent's session \(1\)\n.*Ada.*\n +From codex, session s-17\./);
});
