import { deepStrictEqual as same } from "node:assert";
import { fold } from "@mission-ledger/core/fold";
import { isHeld } from "@mission-ledger/core/hold";
import { retireProblems } from "@mission-ledger/core/retire";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { story } from "../../../core/test/story.ts";
import { account } from "./account.ts";
import { act, begin, complete, deed, moves, play, prove, setting, stepOf } from "./nights.ts";

const NIGHT = [setting, moves(100)];
const COMMANDS = ["ASSESS", "EVALUATE", "DERIVE_GOAL", "SPRINT", "SKIP", "CLOSE_SPRINT", "CLOSE_GOAL", "RETIRE_GOAL"];

/** Follows tick with no help from a person, doing `deeds` round and round. Gives the number of steps. */
function runAlone(night, deeds, most) {
  let sprints = 0;
  for (let steps = 0; steps <= most; steps++) {
    const step = stepOf(night);
    if (step.action === "DONE" || step.action === "BLOCKED") return steps;
    if (step.command) night.do(step.command.type, complete(night, step.command));
    else if (!step.sprint) night.at(step.until);
    else {
      const what = deeds[sprints++ % deeds.length];
      act(night, what);
      night.do("closeSprint", what.closing);
    }
  }
  return Number.POSITIVE_INFINITY;
}

describe("the four properties", () => {
  it("the ledger is the only truth", () => {
    prove(
      [...NIGHT, fc.nat()],
      [],
      (chosen, list, place) => {
        const { events, state } = play(begin(chosen), list);
        const lines = JSON.parse(JSON.stringify(events));
        const cut = place % lines.length;
        same(fold([...lines.slice(cut), ...lines.toReversed()]), state);
        same(fold(lines.slice(cut), JSON.parse(JSON.stringify(fold(lines.slice(0, cut))))), state);
      },
      25,
    );
  });

  it("a step's command is accepted, and appends nothing when run again", () => {
    prove(
      NIGHT,
      COMMANDS,
      (chosen, list, met) => {
        const night = begin(chosen);
        play(night, list, () => {
          const step = stepOf(night);
          if (!step.command) return;
          met(step.action);
          const command = complete(night, step.command);
          const { events, problems } = night.ask(command);
          same(problems, undefined);
          same(events.length > 0, true);
          same(night.branch().replay(events).ask(command).events ?? [], []);
        });
      },
      40,
    );
  });

  it("every prefix is a valid ledger, from which the loop goes on to an honest end", () => {
    prove(
      [setting, moves(40), deed],
      ["DONE", "BLOCKED", "mid-command"],
      (chosen, list, what, met) => {
        const whole = play(begin(chosen), list);
        for (let length = 0; length <= whole.events.length; length++) {
          const night = whole.branch(whole.events.slice(0, length));
          if (night.state.goal?.gaps.some(({ intents }) => intents.length > 0) && !night.state.sprints[0])
            met("mid-command");
          same(runAlone(night, [what], 600) <= 600, true);
          const { action } = stepOf(night);
          met(action);
          if (action === "DONE")
            same(
              night.state.report.results.filter(({ passed }) => !passed),
              [],
            );
        }
      },
      20,
    );
  });

  it("the loop ends within 3C goals under the default policy, and in steps bounded by the budget", () => {
    const budget = fc.oneof(fc.nat(12), fc.constant(100));
    const deeds = fc.array(deed, { minLength: 1, maxLength: 40, size: "max" });
    const ends = ["DONE", "budget", "goals-failed", "gaps-held", "agent-failing"];
    prove(
      [setting, budget, deeds],
      ends,
      ({ failing, passing, values, reviews }, sprints, list, met) => {
        const night = begin({ failing, passing, values, reviews, mission: { budget: { sprints } } });
        // A sprint takes a wait, its start, its close, a report and an eval. A goal has at least one sprint, and adds
        // its derive, up to two skips, its end and an eval.
        const most = 2 + (5 + 5) * sprints;
        expect(runAlone(night, list, most)).toBeLessThanOrEqual(most);
        expect(night.count("goal.derived")).toBeLessThanOrEqual(3 * night.mission.criteria.length);
        expect(night.state.spent.sprints).toBeLessThanOrEqual(sprints);
        met(stepOf(night).cause ?? "DONE");
      },
      200,
    );
  });
});

describe("retiring, holding and the breaker", () => {
  it("a goal retires exactly when retireProblems is empty", () => {
    const cases = [
      "retires",
      "gap-without-intent",
      "intent-without-plan",
      "sprint-open",
      "eval-stale",
      "state-stale",
      "pins-changed",
    ];
    prove(NIGHT, cases, (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, () => {
        const problems = retireProblems(night.state);
        const decision = night.ask({ type: "retireGoal" });
        for (const { code } of problems) met(code);
        if (problems.length === 0) met("retires");
        same(decision.events?.map(({ type }) => type) ?? [], problems.length === 0 ? ["goal.retired"] : []);
        if (!decision.ok) same(decision.problems, problems);
        if (stepOf(night).action === "RETIRE_GOAL") same(problems, []);
      });
    });
  });

  it("a held gap is never derived", () => {
    prove(NIGHT, ["derived beside a hold"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, ([event]) => {
        if (event?.type !== "goal.derived") return;
        const told = account(night.events);
        if (night.state.eval.gaps.some(({ id }) => told.isHeld(id))) met("derived beside a hold");
        same(event.data.gaps.filter(told.isHeld), []);
      });
    });
  });

  it("a regression is never held", () => {
    prove(NIGHT, ["a goal had failed on it"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, () => {
        const { events: [widest] = [], problems = [] } = night.ask({ type: "deriveGoal", top: 9 });
        if (!widest && problems[0].code !== "gaps-held") return;
        const told = account(night.events);
        const broken = night.state.report.results
          .filter(({ criterion, passed }) => !passed && told.passed.has(criterion))
          .map(({ criterion }) => criterion);
        if (broken.some((id) => told.failedOn.has(id))) met("a goal had failed on it");
        same(widest?.data.gaps.slice(0, broken.length) ?? [], broken);
      });
    });
  });

  it("a lift frees its goal and the earlier ones, and no later goal", () => {
    prove(NIGHT, ["a later hold stayed", "several freed"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, ([event]) => {
        if (event?.data.grant !== "GOALS") return;
        const told = account(night.events);
        const criteria = night.mission.criteria.map(({ id }) => id);
        const retired = night.events.filter(({ type }) => type === "goal.retired").map(({ data }) => data.goal);
        const later = retired.slice(retired.indexOf(event.data.goal) + 1);
        same(
          event.data.frees.filter((goal) => later.includes(goal)),
          [],
        );
        const kindOf = (id) => (told.passed.has(id) ? "regression" : "open");
        same(
          criteria.filter((id) => isHeld(night.state, { id, kind: kindOf(id) })),
          criteria.filter(told.isHeld),
        );
        if (criteria.some(told.isHeld)) met("a later hold stayed");
        if (event.data.frees.length > 1) met("several freed");
      });
    });
  });

  it("the breaker trips at exactly maxRetired", () => {
    prove(NIGHT, ["1 of 1", "1 of 2", "2 of 2", "2 of 3", "3 of 3"], (chosen, list, met) => {
      const night = begin(chosen);
      play(night, list, () => {
        const codes = night.codes("deriveGoal");
        if (codes.some((code) => !["goals-failed", "gaps-held", "budget", "pick-goal"].includes(code))) return;
        const { inARow } = account(night.events);
        met(`${inARow} of ${chosen.maxRetired}`);
        same(inARow <= chosen.maxRetired, true);
        same(codes.includes("goals-failed"), inARow === chosen.maxRetired);
      });
    });
  });
});

describe("the state", () => {
  const longestList = (value) =>
    typeof value === "object" && value !== null
      ? Math.max(Array.isArray(value) ? value.length : 0, ...Object.values(value).map(longestList))
      : 0;

  it("holds no list that grows with the ledger", () => {
    prove(
      [setting, moves(100)],
      ["past 1,000 events"],
      (chosen, list, met) => {
        const night = begin(chosen);
        for (let rounds = 0; rounds < 20; rounds++) {
          const { attempts, trends, ...decisive } = play(night, list).state;
          // At most one retirement holds each criterion, beside those that the breaker counts and the last one.
          expect(longestList(decisive)).toBeLessThanOrEqual(night.mission.criteria.length + chosen.maxRetired + 1);
          expect(longestList({ attempts, trends })).toBeLessThanOrEqual(20);
        }
        if (night.events.length > 1000) met("past 1,000 events");
      },
      10,
    );
  });

  it("is the size after 300 goals that it was after 60, but for longer counters", () => {
    const night = story({ failing: [], passing: ["build"] });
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
        if (night.state.spent.sprints > 90) night.approve();
      }
      return JSON.stringify(night.state).replace(/:\d+/g, "").length;
    };
    expect(Math.abs(sizeAfter(60) - sizeAfter(300))).toBeLessThan(100);
  });
});
