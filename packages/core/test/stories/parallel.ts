import { describe, expect, it } from "vitest";
import { minutesIn, story } from "../story.ts";

const ABORTED = { outcome: "aborted" };
const wide = (parallel, mission, setting) => story({ failing: [..."abcde"], parallel, mission, ...setting });
const open = (night) => night.state.sprints.map(({ gap }) => gap).join("");
const shares = (night) => night.state.sprints.map(({ usd }) => usd);

describe("parallel sprints", () => {
  it("fill the slots from a goal of every gap, and each close frees one", () => {
    const night = wide(2).fill();
    expect([night.gaps.join(""), open(night)]).toEqual(["abcde", "ab"]);
    expect(night.next()).toMatchObject({ action: "WAIT", sprint: "#S1", until: minutesIn(30) });
    expect(night.codes("startSprint")).toEqual(["sprint-open"]);
    expect(open(night.finish("b").fill())).toBe("ac");
  });

  it("are a runner's to stop, or else a person's to close", () => {
    const hint = (owner) => story().derive().do("startSprint", { owner }).ask({ type: "startSprint" }).problems[0].hint;
    expect([hint("run"), hint()]).toEqual(["mission stop", "mission sprint close"]);
  });

  it("never share a gap", () => {
    const night = story({ parallel: 2 }).fill().do("newIntent", { gap: "lint" });
    expect([night.next().action, ...night.codes("startSprint")]).toEqual(["WAIT", "sprint-open"]);
    expect(night.refusal("startSprint", { intent: "#I2" })).toBe(
      "sprint-open: A sprint on lint is open. → mission tick",
    );
  });

  it("skip a gap that passes, beside an open sprint", () => {
    const night = wide(2)
      .fill()
      .finish("a", {}, { fixes: [..."acde"] })
      .look();
    expect(night.next()).toMatchObject({ action: "SKIP", gap: "c" });
  });

  it("are waited for before a goal closes, a stop takes hold or a block is final", () => {
    const met = wide(2)
      .fill()
      .finish("a", {}, { fixes: [..."abcde"] })
      .fill();
    expect([met.next().action, ...met.codes("closeGoal")]).toEqual(["WAIT", "sprint-open"]);
    const stopped = wide(2).fill().finish("a").do("stop");
    expect([stopped.next().action, stopped.finish("b").next().cause]).toEqual(["WAIT", "stopped"]);
    const stalled = wide(2, {}, { patience: 1 }).fill().finish("a").fill();
    expect([stalled.next().action, stalled.finish("b").fill().next().cause]).toEqual(["WAIT", "stalled"]);
  });

  it("go on under a new baseline, but are waited for before it is confirmed", () => {
    const night = wide(2).fill().finish("a").newBaseline();
    expect(open(night.branch().fill())).toBe("ba");
    expect(night.look({ fixes: [..."abcde"] }).next().action).toBe("WAIT");
  });

  it("never overshoot the budget's sprints", () => {
    const night = wide(4, { budget: { sprints: 3 } })
      .fill()
      .finish("a")
      .fill();
    expect([open(night), night.next().action]).toEqual(["bc", "WAIT"]);
    expect(night.refusal("startSprint")).toBe(
      "sprint-open: The open sprints may use all that is left of the budget. → mission tick",
    );
    expect(open(night.finish("b", ABORTED).fill())).toBe("cd");
  });

  it("each get the unreserved dollars divided by the free slots", () => {
    const night = wide(3, { budget: { usd: 9 } }).fill();
    expect(shares(night)).toEqual([3, 3, 3]);
    expect(shares(night.finish("a", { usage: { usd: 1 } }).fill())).toEqual([3, 3, 2]);
    expect(shares(night.finish("b", { usage: { usd: 4 } }).fill())).toEqual([3, 2]);
    expect(wide(2).fill().plans[0]).not.toHaveProperty("usd");
  });

  it("pay no try for a gap's first conflict", () => {
    const conflict = { findings: [{ kind: "denied" }, { kind: "conflict" }] };
    expect(wide(2).turns(3, conflict).worked.join("")).toBe("aab");
    expect(
      wide(2)
        .turns(2, { findings: [{ kind: "denied" }] })
        .worked.join(""),
    ).toBe("ab");
  });

  it("abort as one if they were open together", () => {
    const night = wide(3).fill().finish("a", ABORTED).finish("b", ABORTED).finish("c", ABORTED).fill();
    expect([night.state.outage.aborts, open(night)]).toEqual([1, "dea"]);
    expect(night.finish("d", ABORTED).state.outage.aborts).toBe(2);
    expect(night.finish("e").state.outage).toBeNull();
    expect(night.finish("a", ABORTED).state.outage.aborts).toBe(0);
    expect(wide(2).fill().finish("a").finish("b", ABORTED).state.outage.aborts).toBe(1);
  });

  it("count another agent's abort by itself", () => {
    const night = wide(2, { agent: ["cheap", "strong"] })
      .fill()
      .finish("a", { ...ABORTED, retryAt: minutesIn(9) })
      .fill();
    expect(
      night
        .finish("a", ABORTED)
        .finish("b", ABORTED)
        .state.agents.map(({ aborts }) => aborts),
    ).toEqual([0, 1]);
    const other = wide(2, { agent: ["cheap", "strong"] })
      .fill()
      .finish("a", { ...ABORTED, retryAt: minutesIn(9) })
      .fill();
    expect(
      other.finish("b").at(minutesIn(9)).fill().finish("c", ABORTED).finish("a", ABORTED).state.outage.aborts,
    ).toBe(2);
  });

  it("never shorten a wait by a close", () => {
    const night = wide(3)
      .fill()
      .finish("a", { ...ABORTED, retryAt: minutesIn(20) })
      .finish("b", { ...ABORTED, retryAt: minutesIn(5) });
    expect(night.fill().next().until).toBe(minutesIn(20));
    expect(night.finish("c").fill().next().reason).toBe(`The agent is throttled until ${minutesIn(20)}.`);
    expect(
      wide(2)
        .fill()
        .finish("a", { ...ABORTED, retryAt: minutesIn(50) })
        .fill()
        .next(),
    ).toMatchObject({ sprint: "#S2", until: minutesIn(30) });
  });
});

describe("a sprint that is out of time", () => {
  it("waits to land by itself, and not once another branch has closed it", () => {
    const night = wide(2).fill();
    const waiting = { sprint: "#S2", reason: "Busy" };
    expect(night.branch().do("waitToLand", waiting).data).toEqual({ sprint: "#S2", reason: "Busy", files: [] });
    expect(
      night
        .branch()
        .forge("sprint.waiting", waiting)
        .state.sprints.map((one) => one.waiting),
    ).toEqual([undefined, { reason: "Busy", files: [] }]);
    expect(night.finish("b").forge("sprint.waiting", waiting).fill().next().action).toBe("WAIT");
  });

  it("doesn't expire while its runner measures it, and the wait is never in the past", () => {
    const night = story().fill().at(minutesIn(31)).later(20);
    const attended = night.state.sprints.map(({ id }) => id);
    expect(night.next().action).toBe("CLOSE_SPRINT");
    expect(night.next({ attended })).toMatchObject({
      action: "WAIT",
      until: minutesIn(32),
      reason: "Sprint S1 is out of time, and its runner is closing it.",
    });
  });

  it("doesn't expire while it waits to land, which blocks unless a runner is seeing to it", () => {
    const waiting = { sprint: "#S1", reason: "An edit is in the way.", files: ["a.js"] };
    const night = story().fill().do("waitToLand", waiting).at(minutesIn(99));
    expect(night.next()).toMatchObject({
      cause: "checkout-busy",
      reason: waiting.reason,
      files: ["a.js"],
      hint: "mission run",
    });
    expect(night.next({ attended: [night.state.sprints[0].id] }).action).toBe("WAIT");
    expect(night.do("waitToLand", waiting).latest).toEqual([]);
    expect(night.codes("waitToLand", waiting, { agent: true })).toEqual(["sprint-owned"]);
    expect(night.do("closeSprint").codes("waitToLand", waiting)).toEqual(["no-sprint"]);
  });
});
