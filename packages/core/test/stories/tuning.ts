import { tick } from "@mission-ledger/tick/tick";
import { describe, expect, it } from "vitest";
import { tuningEnds } from "../../src/tuning.ts";
import { around, JUDGED, Night, TUNED } from "../night.ts";
import { minutesIn } from "../story.ts";

const FINAL = { ...JUDGED, id: "b", after: "all" };

/** It has been measured at 900, and has a goal. */
function tuning(mission, ...others) {
  const night = Night.of([TUNED, ...others], mission);
  night.world = { a: 900, ...Object.fromEntries(others.filter(({ judge }) => !judge).map(({ id }) => [id, 900])) };
  return night.look().derive();
}

describe("an open-ended number", () => {
  it("comes after other gaps, and passes by its gain once the patience is spent", async () => {
    const night = Night.of([TUNED, { id: "b" }], { policy: { patience: 2 } });
    await night.report({ a: [450], b: [false] });
    await night.report({ b: [true] });
    await night.after([120], [120], [120]);
    expect(night.end.command).toMatchObject({ type: "assess", final: true });
    await night.after([120], [120]);
    expect([night.end.action, night.worked]).toEqual(["DONE", ["b", "a", "a", "a"]]);
  });

  it("ends the night unmet if fresh readings show no gain", async () => {
    const night = await Night.of([TUNED], { budget: { sprints: 1 } }).after(around(90), around(80), around(90));
    expect(night.end).toMatchObject({ cause: "budget", reason: expect.stringContaining("a show no gain") });
  });

  it("leaves room for a final review, in sprints and in time", async () => {
    const criteria = [TUNED, FINAL];
    const night = await Night.of(criteria, { budget: { sprints: 5, deadline: minutesIn(480) } }).after(
      [9],
      [8],
      [7],
      [6],
    );
    expect(night.end.action).toBe("SPRINT");
    // Half an hour for the review's work, five minutes for its verdict, and one to spare.
    expect(tuningEnds(night.state)).toBe(minutesIn(444));
    expect(tuningEnds(night.state, { started: minutesIn(0), until: minutesIn(3) })).toBe(minutesIn(2));
    const late = (minutes, run) => tick(night.state, { now: minutesIn(minutes), run }).command.final;
    expect([late(443), late(444), late(2, { started: minutesIn(0), until: minutesIn(3) })]).toEqual([
      undefined,
      true,
      true,
    ]);
    expect((await night.after([5])).end.command.final).toBe(true);
  });

  it("counts as progress 100 times, and no more", () => {
    const night = tuning();
    for (let value = 899; value > 800; value--) night.supply({ value });
    const idle = (a) => night.sprint({ values: { a } }).state.sprintsWithoutProgress;
    expect([idle(800), idle(799)]).toEqual([0, 1]);
  });

  it("costs one reading a sprint if it is exact, and more if the final one differs", async () => {
    const night = await Night.of([TUNED]).after([450]);
    expect([
      await night.outcome([120]),
      await night.cost([120], { final: true }),
      await night.cost([121], { final: true }),
    ]).toEqual([[false, 1], 1, 5]);
  });

  it("has its first readings taken in full if it varies, and later ones until they show a change", async () => {
    const night = Night.of([TUNED]);
    expect([await night.outcome(around(90)), await night.cost(around(90))]).toEqual([[false, 20], 5]);
    expect([await night.cost(around(80), { final: true }), await night.cost(around(90), { final: true })]).toEqual([
      5, 20,
    ]);
  });

  it("is compared with the first commit's fresh readings, if that gave one each time", async () => {
    const passes = async (...answers) => {
      const night = await Night.of([TUNED], { budget: { sprints: 1 } }).after(around(90), around(80));
      return (await night.report({ a: answers })).passed;
    };
    const beside = (start) => around(0).map((noise) => ({ value: 80 + noise, atStart: [start + noise] }));
    // The machine has only grown quieter.
    expect(await passes(...beside(80))).toBe(false);
    expect(await passes(...beside(85))).toBe(true);
    expect(await passes(...beside(80), 80)).toBe(true);
  });

  it("shows no gain if the final report has its first number", () => {
    const night = Night.of([TUNED, { ...TUNED, id: "b" }]).look({ values: { a: 9, b: false } });
    const { results } = night.look({ values: { a: 5, b: 5 } }, { final: true }).state.report;
    expect(results.map(({ passed }) => passed)).toEqual([true, false]);
  });

  it("has its final report from a plain `assess`, once the patience, the budget or its time is spent", () => {
    const isFinal = (mission, minutes = 0) =>
      tuning(mission).sprint().at(minutesIn(minutes)).assess().data.final === true;
    const timed = { budget: { deadline: minutesIn(60) } };
    expect([
      isFinal({ policy: { patience: 1 } }),
      isFinal({ budget: { sprints: 1 } }),
      isFinal(timed, 59),
      isFinal(timed, 50),
    ]).toEqual([true, true, true, false]);
  });

  it("has its final report before any block that ends the night's work, and not before a question", () => {
    const end = (policy) =>
      tuning({ policy })
        .follow(({ command }) => command.final)
        .next();
    for (const policy of [{ rounds: 1 }, { maxRetired: 1 }]) expect(end(policy).command.final).toBe(true);
    expect(tuning().sprint({}, { question: "Which?" }).end.cause).toBe("question");
  });

  it("has no final report while a sprint is open", () => {
    const night = tuning({ policy: { parallel: 2 }, budget: { deadline: minutesIn(20) } }, { ...TUNED, id: "b" });
    expect(night.do("startSprint").at(minutesIn(19)).next().action).toBe("WAIT");
    expect(night.assess({ final: true }).data.final).toBeUndefined();
  });

  it("waits for a throttled agent no longer than the tuning lasts", () => {
    const throttled = (mission, ...others) => tuning(mission, ...others).abort({ retryAt: minutesIn(90) });
    const timed = { budget: { deadline: minutesIn(60) } };
    expect([throttled(timed).next().until, throttled().next().until]).toEqual([minutesIn(59), minutesIn(90)]);
    // Other work may go on to the deadline.
    const late = Night.of([TUNED, { id: "b" }], timed)
      .look({ values: { a: 9, b: false } })
      .derive();
    expect(
      late
        .abort({ retryAt: minutesIn(90) })
        .at(minutesIn(55))
        .next().until,
    ).toBe(minutesIn(60));
  });

  it("leaves room for its last readings, by how long one takes and whether they vary", async () => {
    const ends = async (a) => {
      const night = Object.assign(Night.of([TUNED], { budget: { deadline: minutesIn(480) } }), { secondsEach: 60 });
      await night.after(a);
      night.supply({ value: 9 });
      return tuningEnds(night.state);
    };
    expect([await ends([9]), await ends(around(9))]).toEqual([minutesIn(480 - 6 - 1), minutesIn(480 - 60 - 1)]);
  });

  it("leaves a tenth of the money for a final review, and uses it all if there is none", () => {
    const next = (usage, ...others) =>
      tuning({ budget: { usd: 10, tokens: 1000 } }, ...others)
        .sprint({}, { usage })
        .next().action;
    const spent = [{ usd: 8.99, tokens: 899 }, { usd: 9 }, { tokens: 900 }];
    expect(spent.map((usage) => next(usage, FINAL))).toEqual(["SPRINT", "ASSESS", "ASSESS"]);
    expect(next({ usd: 9 }, { id: "b", target: "== 0", after: "all" })).toBe("SPRINT");
  });

  it("counts open sprints against those that it leaves for a final review", () => {
    const others = ["c", "d", "e", "f"].map((id) => ({ ...TUNED, id }));
    const night = tuning({ policy: { parallel: 5, gapsPerGoal: 5 }, budget: { sprints: 5 } }, ...others, FINAL);
    expect(night.fill().state.sprints).toHaveLength(4);
  });

  it("is the only cause for a final report", () => {
    expect(
      Night.of([{ id: "a" }])
        .look({ breaks: ["a"] })
        .assess({ final: true }).data.final,
    ).toBeUndefined();
  });

  it("has an intent that says which way is better", () => {
    const intent = (target) =>
      Night.of([{ ...TUNED, target }])
        .look({ values: { a: 9 } })
        .derive()
        .do("createIntents").data.target;
    expect(["minimize", "maximize"].map(intent)).toEqual([
      "Make a as small as it can be",
      "Make a as large as it can be",
    ]);
  });
});
