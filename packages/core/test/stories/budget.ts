import { nextRetry } from "@mission-ledger/core/agents";
import { totalUsage } from "@mission-ledger/core/budget";
import { describe, expect, it } from "vitest";
import { minutesIn, oneRound, START, story } from "../story.ts";

const funded = (budget, setting) => story({ attemptsPerGap: 99, mission: { budget }, ...setting }).derive();
const spent = (what) =>
  `budget: The budget is spent: ${what}. Approve a larger one, or count from zero with --reset-budget. → mission approve --reset-budget`;
const THROTTLED = { outcome: "aborted", retryAt: START };

describe("the budget", () => {
  it("counts sprints until an approval resets it", () => {
    const night = funded({ sprints: 2 }).sprint();
    expect(night.sprint().refusal("startSprint")).toBe(spent("2 of 2 sprints"));
    expect(night.approve({ resetBudget: true }).state.spent).toEqual({ sprints: 0, usd: 0, tokens: 0 });
    expect(night.codes("startSprint")).toEqual([]);
  });

  it("is spent by ten sprints of ten cents", () => {
    const night = funded({ usd: 1 });
    for (let sprints = 0; sprints < 10; sprints++) night.attempt({ usage: { usd: 0.1 } });
    expect(night.refusal("startSprint")).toBe(spent("$1.00 of $1.00"));
  });

  it("counts tokens", () => {
    const night = funded({ tokens: 100 })
      .attempt({ usage: { tokens: 99 } })
      .attempt({ usage: { tokens: 1 } });
    expect(night.refusal("startSprint")).toBe(spent("100 of 100 tokens"));
  });

  it("ends at its deadline, which no approval moves", () => {
    const night = funded({ deadline: "2027-01-04 02:00 +01:00" });
    expect(night.at(minutesIn(59)).codes("startSprint")).toEqual([]);
    expect(night.at(minutesIn(60)).approve().refusal("startSprint")).toBe(
      spent(`its deadline, ${minutesIn(60)}, has passed and must be moved`),
    );
  });

  it("derives no goal that it can't pay for", () => {
    expect(story({ mission: { budget: { sprints: 0 } } }).codes("deriveGoal")).toEqual(["budget"]);
  });

  it("keeps an absurd cost finite", () => {
    expect(funded().attempt({ usage: { usd: 1e308 } }).state.spent.usd).toBe(Number.MAX_VALUE);
  });

  it("adds up the parts of a cost, and has no sum for what nobody reported", () => {
    expect(totalUsage([{ usd: 1, tokens: 5 }, undefined, { usd: 2 }, { tokens: 7 }])).toEqual({ usd: 3, tokens: 12 });
    expect(totalUsage([{}])).toEqual({});
  });
});

describe("a failing agent", () => {
  const aborts = (night, count) => night.turns(count, { outcome: "aborted", note: "Not logged in" }).at(minutesIn(9));
  const failing = (night = funded()) => aborts(night, 3);

  it("is stopped at its third abort in a row", () => {
    expect(failing().refusal("startSprint")).toBe(
      "agent-failing: 3 sprints in a row aborted. The last: Not logged in → mission lift --by NAME",
    );
  });

  it("is neither forgiven nor blamed for a throttle", () => {
    const night = aborts(funded(), 2).attempt(THROTTLED).attempt(THROTTLED);
    expect([night.state.outage.aborts, aborts(night, 1).next().cause]).toEqual([2, "agent-failing"]);
  });

  it("is not forgiven by a skip", () => {
    const night = aborts(story({ rounds: 1 }), 2)
      .look({ fixes: ["lint"] })
      .do("skipSprint");
    expect(night.state.outage.aborts).toBe(2);
  });

  it("goes on after a SPRINTS lift or an approval", () => {
    const night = failing();
    expect(night.branch().lift("#G1").data).toEqual({ grant: "SPRINTS", goal: "#G1", frees: [] });
    expect(night.branch().lift().codes("startSprint")).toEqual([]);
    expect(night.approve().codes("startSprint")).toEqual([]);
  });

  it("is lifted apart from holds and the breaker: first while its goal is in flight, last after", () => {
    const night = oneRound({ failing: ["lint", "docs"], gapsPerGoal: 1, outage: "5s" })
      .derive()
      .retire()
      .derive();
    expect(failing(night).branch().lift().shown).toMatchObject({
      outage: null,
      retiredInARow: ["#G1"],
      retirements: [{ goal: "#G1" }],
    });
    night.look({ fixes: ["docs"] }).close();
    expect([night.lift().data.grant, night.state.outage.aborts]).toEqual(["GOALS", 3]);
    expect(night.lift().data).toEqual({ grant: "SPRINTS", goal: null, frees: [] });
  });

  it("is told of by its last note, if no finding has its error", () => {
    const night = story().turns(3, { outcome: "aborted", note: "No key", findings: [{ kind: "denied" }] });
    expect(night.follow().next()).toMatchObject({ cause: "agent-failing", reason: expect.stringContaining("No key") });
  });
});

describe("a throttled agent", () => {
  const throttled = () => funded().abort({ retryAt: minutesIn(10) });

  it("gets no sprint until its time, or an approval", () => {
    expect(throttled().refusal("startSprint")).toBe(`retry-later: The agent is throttled until ${minutesIn(10)}.`);
    expect(throttled().at(minutesIn(10)).codes("startSprint")).toEqual([]);
    expect(throttled().approve().state).toMatchObject({ outage: null, agents: [{ throttles: 0, until: null }] });
  });

  it("is not throttled by a retry time on a sprint that finished", () => {
    const night = funded()
      .do("startSprint")
      .forge("sprint.closed", { sprint: "#S1", outcome: "done", retryAt: minutesIn(10) });
    expect(night.codes("startSprint")).toEqual([]);
  });

  it("pauses twice as long each time, from a second to half an hour, until a try gets through", () => {
    const night = funded({}, { outage: "1d" });
    const pause = () => (Date.parse(nextRetry(night.state, "", START, START)) - Date.parse(START)) / 1000;
    const pauses = Array.from({ length: 13 }, () => [pause(), night.later(1800).attempt(THROTTLED)][0]);
    expect(pauses).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 1800, 1800]);
    night.later(1800).attempt();
    expect(pause()).toBe(1);
  });

  it("waits for the host's reset only if that is later", () => {
    expect(nextRetry(story().state, "", START, minutesIn(5))).toBe(minutesIn(5));
    expect(nextRetry(story().state, "", START, minutesIn(-5))).toBe("2027-01-04T00:00:01.000Z");
  });
});
