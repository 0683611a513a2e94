import { ok, deepStrictEqual as same } from "node:assert";
import { fold } from "@mission-ledger/core/reduce/fold";
import fc from "fast-check";
import { describe, it } from "vitest";
import { minutesIn, story } from "../../../core/test/story.ts";
import { patienceAccount } from "./account.ts";
import {
  act,
  begin,
  closeOne,
  complete,
  deed,
  meddling,
  moves,
  often,
  play,
  prove,
  setting,
  stepOf,
} from "./nights.ts";

const BY = fc.constant("Ada");
const gap = fc.constantFrom("lint", "docs", "types", "errors", "build");

const anySetting = fc
  .record({
    base: setting,
    parallel: fc.constantFrom(1, 2, 3),
    patience: fc.constantFrom(2, 5, 8),
    rounds: fc.constantFrom(undefined, undefined, 1, 2),
    maxRetired: fc.constantFrom(undefined, undefined, 3),
    agent: fc.constantFrom(undefined, ["cheap", "strong"]),
    usd: fc.constantFrom(undefined, 12),
    isOrdered: fc.constantFrom(false, false, true),
  })
  .map(({ base: { mission, ...base }, agent, usd, isOrdered, ...policy }) => ({
    ...base,
    ...policy,
    outage: "2m",
    mission: { ...mission, agent, budget: { ...mission.budget, usd }, ...(isOrdered && { criteria: ordered(base) }) },
  }));

/** Each check that fails at first comes after the next, so the mission's own order is the wrong one. */
function ordered({ failing, passing, values, reviews }) {
  return [
    ...failing.map((id, index) => ({ id, ...(failing[index + 1] && { after: [failing[index + 1]] }) })),
    ...passing.map((id) => ({ id })),
    ...Object.keys(values).map((id) => ({ id, target: "== 0" })),
    ...reviews.map((id) => ({ id, review: "Is it clear?" })),
  ];
}

const CLOSINGS = {
  works: { usage: { usd: 1 } },
  aborts: { outcome: "aborted" },
  "is throttled": { outcome: "aborted", retryAt: minutesIn(1) },
  "says unfinished": { unfinished: true },
  asks: { question: "Which?" },
  conflicts: { findings: [{ kind: "conflict" }] },
  "changes nothing": { changedFiles: false },
};
const closing = fc.oneof(often(1, fc.constant(CLOSINGS.works)), often(1, fc.constantFrom(...Object.values(CLOSINGS))));
const deedWith = (closings) => fc.tuple(deed, closings).map(([what, how]) => ({ ...what, closing: how }));
const anyDeed = deedWith(closing);

/** A person steers at any moment. `assess` among the rest changes the world by itself, as a flaky check does. */
const steering = fc.oneof(
  often(3, meddling),
  often(
    1,
    fc.record({
      type: fc.constant("hint"),
      by: BY,
      text: fc.constant("Tabs"),
      gap: fc.option(gap, { nil: undefined }),
    }),
  ),
  often(1, fc.record({ type: fc.constant("skipGap"), by: BY, gap })),
  often(
    1,
    fc.oneof(
      fc.record({ type: fc.constant("approve"), by: BY, edits: gap }),
      fc.constantFrom({ type: "clearHints", by: "Ada" }, { type: "closeSprint", interrupted: true }),
      fc.constant({ type: "tryEnvironment", tries: Array(2).fill({ setup: true, criteria: [] }) }),
    ),
  ),
);
const steeredMoves = (most) => moves(most, anyDeed, steering);

/** The most sprints that work in a night that nobody steers, as the docs give it. Only `errors` has a value. */
function bound({ mission: { criteria, policy, agent = ["one"] } }) {
  const gains = criteria.length + (criteria.some(({ id }) => id === "errors") ? 9 : 0);
  return (gains + criteria.length * (agent.length - 1) + 1) * (policy.patience + policy.parallel - 1);
}

const worked = ({ events }) => events.filter(({ data }) => ["done", "failed"].includes(data.outcome)).length;

/** Follows tick with no help from a person, to DONE or BLOCKED. `flakes` says which reports read all that passes wrong. */
function runAlone(night, deeds, flakes = []) {
  const before = worked(night) + night.state.sprints.length;
  for (let steps = 0, sprints = 0; ; steps++) {
    ok(steps < 5000, "the loop goes on");
    const step = stepOf(night);
    if (step.action === "DONE" || step.action === "BLOCKED") {
      ok(worked(night) - before <= bound(night), "more sprints than the bound");
      return step.cause ?? "DONE";
    }
    if (step.action === "ASSESS" && flakes[night.count("state.assessed") % flakes.length]) {
      night.assess({ results: night.results.map((one) => (one.passed ? { ...one, passed: false } : one)) });
    } else if (step.command) night.do(step.command.type, complete(night, step.command));
    else if (!step.sprint) night.at(step.until);
    else {
      const what = deeds[sprints++ % deeds.length];
      act(night, what);
      night.do("closeSprint", closeOne(night, what));
    }
  }
}

/** The last two reports of a finished mission pass, with no work between them or since. */
function isConfirmed({ events, state }) {
  const last = events.filter(
    ({ type, data }) => type === "state.assessed" || (type === "sprint.closed" && data.outcome !== "skipped"),
  );
  const passes = ({ data }) => data.baseline === state.baseline.id && data.results.every(({ passed }) => passed);
  return state.sprints.length === 0 && last.length > 1 && last.slice(-2).every(passes);
}

function fork(chosen, shared, ours, theirs) {
  const base = play(begin(chosen), shared);
  return [play(base.branch(), ours), play(base.branch(), theirs)];
}

function checkStep(night, met) {
  const step = stepOf(night);
  met(step.cause ?? step.action);
  if (step.action === "WAIT") ok(step.until > night.now, "a wait that is over");
  if (!step.command) return;
  if (night.state.sprints.length > 0) met(`${step.action} beside a sprint`);
  const command = complete(night, step.command);
  const { events, problems } = night.ask(command);
  same(problems, undefined);
  ok(events.length > 0);
  same(night.branch().replay(events).ask(command).events ?? [], []);
}

const RUNS = Number(process.env.PROOF_RUNS ?? 1);

describe("the four properties, with a person who steers at any moment", () => {
  it("the ledger is the only truth, merged or not", () => {
    prove(
      [anySetting, steeredMoves(40), steeredMoves(40), steeredMoves(40), fc.nat()],
      [],
      (chosen, shared, ours, theirs, place) => {
        const sides = fork(chosen, shared, ours, theirs);
        const { events, state } = sides[0].merge(sides[1]);
        same(fold(sides.flatMap((side) => side.events).toReversed()), state);
        const lines = JSON.parse(JSON.stringify(events));
        const cut = place % lines.length;
        same(fold(lines.slice(cut), JSON.parse(JSON.stringify(fold(lines.slice(0, cut))))), state);
      },
      25 * RUNS,
    );
  });

  it("a step's command is accepted, and appends nothing when run again", () => {
    const cases = [
      "DONE",
      "stalled",
      "question",
      "skipped",
      "gaps-held",
      "budget",
      "SKIP",
      "CLOSE_SPRINT",
      "CLOSE_GOAL",
      "RETIRE_GOAL",
    ];
    const beside = ["ASSESS", "SPRINT", "DERIVE_GOAL"].map((action) => `${action} beside a sprint`);
    prove(
      [anySetting, steeredMoves(120)],
      [...cases, ...beside],
      (chosen, list, met) => {
        const night = begin(chosen);
        play(night, list, () => checkStep(night, met));
      },
      40 * RUNS,
    );
  });

  it("so it is after a merge, and the loop then ends", () => {
    prove(
      [anySetting, steeredMoves(25), steeredMoves(30), steeredMoves(30), steeredMoves(20), anyDeed],
      ["more sprints than slots"],
      (chosen, shared, ours, theirs, after, what, met) => {
        const [one, other] = fork(chosen, shared, ours, theirs);
        const merged = one.fill().merge(other.fill());
        if (merged.state.sprints.length > chosen.parallel) met("more sprints than slots");
        play(merged, after, () => checkStep(merged, met));
        runAlone(merged, [what]);
      },
      30 * RUNS,
    );
  });

  it("every prefix is a valid ledger, from which the loop goes on to an honest end", () => {
    prove(
      [anySetting, steeredMoves(40), anyDeed],
      ["DONE", "stalled", "gaps-held"],
      (chosen, list, what, met) => {
        const whole = play(begin(chosen), list);
        for (let length = 0; length <= whole.events.length; length++) {
          const night = whole.branch(whole.events.slice(0, length));
          const end = runAlone(night, [what]);
          met(end);
          if (end === "DONE") ok(isConfirmed(night));
        }
      },
      20 * RUNS,
    );
  });

  const alone = ({ mission, ...chosen }, sprints) =>
    begin({ ...chosen, mission: { ...mission, mode: "autonomous", budget: { sprints } } });
  const NO_LIMITS = { rounds: undefined, maxRetired: undefined };

  it("the loop ends within the bound, whatever the agent does and however the checks flake", () => {
    const deeds = fc.array(anyDeed, { minLength: 1, maxLength: 20, size: "max" });
    const flakes = fc.array(fc.constantFrom(false, false, true), { maxLength: 7 });
    const ends = ["DONE", "stalled", "question", "agent-failing", "budget", "gaps-held", "goals-failed"];
    prove(
      [anySetting, fc.constantFrom(5, 1e6, 1e6), deeds, flakes],
      ends,
      (chosen, sprints, list, flaky, met) => {
        const night = alone(chosen, sprints);
        const end = runAlone(night, list, flaky);
        met(end);
        ok(night.state.spent.sprints <= sprints);
        ok(night.count("goal.derived") <= night.count("sprint.closed") + 1);
        if (end === "DONE") ok(isConfirmed(night));
      },
      100 * RUNS,
    );
  });

  for (const [habit, end] of [
    ["aborts", "agent-failing"],
    ["is throttled", "agent-failing"],
    ["says unfinished", "stalled"],
    ["conflicts", "stalled"],
    ["changes nothing", "stalled"],
    ["asks", "question"],
  ]) {
    it(`an agent that always ${habit} ends the night as ${end}`, () => {
      prove(
        [anySetting],
        [],
        (chosen) => {
          const night = alone({ ...chosen, ...NO_LIMITS, patience: 8 }, 1e6);
          same(runAlone(night, [{ flips: [], errors: 9, closing: CLOSINGS[habit] }]), end);
          if (habit === "asks") same(new Set(night.worked).size, night.worked.length);
        },
        12 * RUNS,
      );
    });
  }

  it("an agent that trades one criterion for another ends the night as stalled", () => {
    prove(
      [anySetting],
      [],
      (chosen) => {
        const { criteria: _ordered, ...mission } = chosen.mission;
        const night = alone({ ...chosen, ...NO_LIMITS, failing: ["lint"], passing: ["build"], mission }, 1e6);
        same(runAlone(night, [{ flips: ["lint", "build"], errors: 9, closing: {} }]), "stalled");
      },
      12 * RUNS,
    );
  });
});

describe("in any night", () => {
  it("no sprint starts past the patience or the budget, or on a gap that is skipped, questioned, taken or not yet due", () => {
    const cases = ["last of the patience", "beside a skip", "beside a question", "beside a sprint", "after another"];
    prove(
      [anySetting, steeredMoves(150)],
      cases,
      (chosen, list, met) => {
        const night = begin(chosen);
        play(night, list, (events) => {
          const told = patienceAccount(night.events);
          const { sprintsWithoutProgress } = night.state;
          // A gap that moves along a list of agents renews it too.
          if (chosen.mission.agent) ok(sprintsWithoutProgress <= told.withoutProgress);
          else same(sprintsWithoutProgress, told.withoutProgress);
          if (events.at(-1)?.type !== "plan.created") return;
          const { sprints, spent } = night.state;
          const gaps = sprints.map(({ id }) => told.gapOf.get(id));
          ok(
            sprintsWithoutProgress < chosen.patience && !told.skipped.has(gaps.at(-1)) && !told.asked.has(gaps.at(-1)),
          );
          ok(new Set(gaps).size === gaps.length && gaps.length <= chosen.parallel);
          const { after = [] } = night.mission.criteria.find(({ id }) => id === gaps.at(-1));
          const passes = (id) => night.state.report.results.some((one) => one.criterion === id && one.passed);
          ok(after.every((id) => passes(id) || told.skipped.has(id)));
          const { budget } = chosen.mission;
          ok(spent.sprints + sprints.length <= budget.sprints);
          if (budget.usd) ok(sprints.reduce((sum, { usd }) => sum + usd, spent.usd) <= budget.usd + 1e-6);
          const arose = [
            told.withoutProgress === chosen.patience - 1,
            told.skipped.size,
            told.asked.size,
            gaps.length > 1,
            after.length > 0,
          ];
          for (const name of cases.filter((_, index) => arose[index])) met(name);
        });
      },
      30 * RUNS,
    );
  });

  it("the state holds no list that grows with the ledger", () => {
    const longestList = (value) =>
      typeof value === "object" && value !== null
        ? Math.max(Array.isArray(value) ? value.length : 0, ...Object.values(value).map(longestList))
        : 0;
    prove(
      [anySetting, steeredMoves(100)],
      ["past 1,000 events"],
      (chosen, list, met) => {
        const night = begin(chosen);
        for (let rounds = 0; rounds < 20; rounds++) {
          const { attempts, criteria, hints, ...decisive } = play(night, list).state;
          // A gap may have an intent of its own and three extra ones.
          ok(longestList(decisive) <= Math.max(4, night.mission.criteria.length + 3));
          ok(longestList({ attempts, criteria, hints }) <= 20);
        }
        if (night.events.length > 1000) met("past 1,000 events");
      },
      10 * RUNS,
    );
  });

  it("the state is the size after 300 goals that it was after 60, but for longer counters", () => {
    const night = story({ failing: [], passing: ["build"], patience: 999 });
    const sizeAfter = (goals) => {
      while (night.count("goal.derived") < goals) {
        night
          .look({ breaks: ["build"] })
          .derive()
          .retire();
        night
          .derive()
          .sprint({ fixes: ["build"] })
          .close();
        if (night.state.spent.sprints > 90) night.approve({ resetBudget: true });
      }
      return JSON.stringify(night.state).replace(/:\d+/g, "").length;
    };
    ok(Math.abs(sizeAfter(60) - sizeAfter(300)) < 100);
  });
});
