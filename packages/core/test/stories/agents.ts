import { agentLevel, firstFreeAt, nextRetry } from "@mission-ledger/core/agents";
import { patienceLeft } from "@mission-ledger/core/patience";
import { describe, expect, it } from "vitest";
import { minutesIn, START, story } from "../story.ts";

const ABORTED = { outcome: "aborted" };
const throttled = (minutes) => ({ outcome: "aborted", retryAt: minutesIn(minutes) });
const secondsUntil = (night, until) => (until ? (Date.parse(until) - Date.parse(night.now)) / 1000 : 0);
const pause = (night) => secondsUntil(night, night.follow(({ action }) => action === "SPRINT").next().until);
const agents = (night) => night.plans.map(({ agent }) => agent).join("");
const listed = (count, setting) =>
  story({ ...setting, mission: { agent: ["cheap", "fair", "strong"].slice(0, count) } });

describe("an abort", () => {
  it("uses a try, so the loop moves on, but no patience and no budget", () => {
    const night = story({ failing: ["a", "b"] }).turns(2, ABORTED);
    expect([night.worked, patienceLeft(night.state), night.state.spent.sprints]).toEqual([["a", "b"], 20, 0]);
  });

  it("uses no try if it says when to retry", () => {
    expect(
      story({ failing: ["a", "b"] })
        .turn(throttled(9))
        .turn().worked,
    ).toEqual(["a", "a"]);
  });

  it("uses the budget if it reports usage or ran five minutes", () => {
    const spent = (seconds, usage) =>
      story()
        .derive()
        .do("startSprint")
        .later(seconds)
        .do("closeSprint", { ...ABORTED, usage }).state.spent.sprints;
    expect([
      spent(299),
      spent(300),
      spent(0, { usd: 0, tokens: 0 }),
      spent(0, { usd: 0.1 }),
      spent(0, { tokens: 1 }),
    ]).toEqual([0, 1, 0, 1, 1]);
  });

  it("pauses from the second in a row, from 5 seconds to half an hour, until a sprint works", () => {
    const night = story().turn();
    expect(Array.from({ length: 12 }, () => pause(night.turn(ABORTED)))).toEqual([
      0, 5, 10, 20, 40, 80, 160, 320, 640, 1280, 1800, 1800,
    ]);
    expect(night.next().reason).toBe(
      `12 sprints in a row aborted, so the next waits until ${firstFreeAt(night.state)}.`,
    );
    expect(night.codes("startSprint")).toEqual(["retry-later"]);
    expect(pause(night.turn().turn(ABORTED))).toBe(0);
  });

  it("waits for a retry time, and pauses if that keeps being past", () => {
    const night = story().turn(ABORTED).turn(throttled(2));
    expect(night.next().reason).toBe(`The agent is throttled until ${minutesIn(2)}.`);
    expect([pause(night), pause(night.turn(throttled(2))), pause(night.turn(throttled(2)))]).toEqual([120, 5, 10]);
  });

  it("blocks once the first and the newest in a row are the outage apart, throttled or not", () => {
    const night = story({ attemptsPerGap: 9 }).turn().turn(ABORTED).turn(throttled(1439)).turn(throttled(1440));
    expect(night.next().action).toBe("WAIT");
    expect(night.turn(ABORTED).next()).toMatchObject({
      cause: "agent-failing",
      grant: "SPRINTS",
      reason: `Every sprint has aborted for 24h or more, since ${START}.`,
    });
    expect(night.lift().next().action).toBe("SPRINT");
    expect(pause(night.turn(ABORTED))).toBe(0);
    expect(story({ outage: "1m" }).turn(throttled(1)).turn(throttled(2)).next().cause).toBe("agent-failing");
    expect(story({ outage: "1m" }).turn(throttled(1)).turn().turn(throttled(2)).next().action).toBe("WAIT");
  });

  it("blocks after maxAborted only if no sprint has ever worked", () => {
    const end = (night) => night.turns(3, ABORTED).follow().next().cause;
    expect([end(story()), end(story().turn()), end(story().turn().approve())]).toEqual([
      "agent-failing",
      undefined,
      undefined,
    ]);
  });

  it("quotes the host's error before the agent's note", () => {
    const findings = [
      { kind: "denied", detail: "rm" },
      { kind: "agent-error", detail: "Please log in" },
    ];
    expect(
      story({ maxAborted: 1 })
        .turn({ ...ABORTED, note: "Hello", findings })
        .next().reason,
    ).toBe("1 sprint in a row aborted. The last: Please log in");
  });
});

describe("an interrupted sprint", () => {
  it("uses no try and no patience, and is no failure of the agent", () => {
    const night = story({ failing: ["a", "b"], maxAborted: 1 }).turns(3, { interrupted: true });
    expect([night.worked.join(""), patienceLeft(night.state), night.state.spent.sprints, night.next().action]).toEqual([
      "aaa",
      20,
      0,
      "SPRINT",
    ]);
    expect(night.turn({ interrupted: true, usage: { usd: 1 } }).state.spent.sprints).toBe(1);
  });
});

describe("a list of agents", () => {
  it("moves a gap one along each time that a goal gives it up, as far as the last", () => {
    expect(agents(listed(3).turns(8))).toBe("00112222");
    expect(story().turn().plans[0]).not.toHaveProperty("agent");
  });

  it("moves each gap by itself, and none that passed", () => {
    const night = listed(3, { failing: ["a", "b", "c"], attemptsPerGap: 1, gapsPerGoal: 2 })
      .turn()
      .turn({}, { fixes: ["b"] })
      .turn();
    expect([night.turns(4).worked.join(""), agents(night)]).toEqual(["abcacac", "0001122"]);
    const mended = listed(2, { failing: ["a"], passing: ["r"], attemptsPerGap: 1 })
      .look({ breaks: ["r"] })
      .turn({}, { fixes: ["r"] })
      .turn();
    expect(mended.retire().having("escalations")).toEqual(["a"]);
  });

  it("leaves a gap where it is after progress, aborts alone, a question or a skip", () => {
    const slow = listed(2, { failing: ["a"], values: { errors: 400 }, attemptsPerGap: 1 })
      .turn()
      .turn({}, { values: { errors: 399 } });
    expect(agents(slow.turns(4))).toBe("001011");
    expect(agents(listed(2, { attemptsPerGap: 1 }).turn(ABORTED).turn())).toBe("00");
    expect(
      agents(listed(2, { attemptsPerGap: 1 }).turn({ question: "Which?" }).hint("lint").turn(ABORTED).turn()),
    ).toBe("000");
    expect(agents(listed(2).turn().skip("lint").run().lift().turn())).toBe("00");
  });

  it("hands over while one is throttled, and back when it is free", () => {
    const night = listed(3).turn(throttled(9)).turn(throttled(5)).turn({ unfinished: true });
    expect([agents(night), night.now]).toEqual(["012", START]);
    expect(agents(night.at(minutesIn(5)).turn({ unfinished: true }).at(minutesIn(9)).turn())).toBe("01210");
  });

  it("falls back on the strongest that is free, and waits only for the first of them all", () => {
    const night = listed(3).turns(4).turn(throttled(9)).turn(throttled(5)).turn(throttled(7));
    expect([agents(night), night.next().until]).toEqual(["0011210", minutesIn(5)]);
  });

  it("hands over from one that keeps failing, whose pause grows while the other works", () => {
    const night = listed(2, { attemptsPerGap: 9 })
      .turns(2, ABORTED)
      .turn()
      .later(5)
      .turn(ABORTED)
      .later(9)
      .turn()
      .later(1)
      .turn();
    expect(agents(night)).toBe("001010");
  });

  it("gives every agent its chance before it blocks", () => {
    const night = listed(3, { attemptsPerGap: 9 }).turns(5, ABORTED);
    expect([agents(night), night.next().cause]).toEqual(["00112", "agent-failing"]);
  });

  it("doubles each agent's throttle by itself", () => {
    const night = listed(2).turn(throttled(1)).turn().at(minutesIn(1)).do("startSprint");
    expect(secondsUntil(night, nextRetry(night.state, night.state.sprints[0].id, night.now, START))).toBe(2);
  });

  it("doubles the throttle of the sprint's own agent, among several open", () => {
    const night = listed(2, { failing: ["a", "b"], parallel: 2 })
      .fill()
      .finish("a", throttled(1))
      .fill();
    const waits = night.state.sprints.map(({ id }) => secondsUntil(night, nextRetry(night.state, id, START, START)));
    expect(waits).toEqual([2, 1]);
  });

  it("moves a gap once for a goal that two branches gave up, and no further than the last", () => {
    const night = listed(3).derive().exhaust();
    const retired = () => night.branch().do("retireGoal");
    expect(agentLevel(retired().merge(retired()).state, "lint")).toBe(1);
    const [ahead, behind] = [retired().do("evaluate").derive(), night.branch().hint().hint().hint().do("retireGoal")];
    expect(agentLevel(ahead.merge(behind).state, "lint")).toBe(1);
    expect(agentLevel(listed(2).turns(7).state, "lint")).toBe(1);
  });

  it("takes a shorter list at any moment", () => {
    const night = listed(2).turns(3).do("startSprint");
    night.approve({ mission: { ...night.mission, agent: "cheap" } }).do("closeSprint", throttled(9));
    expect([agents(night.turn()), night.now]).toEqual(["00110", START]);
  });
});
