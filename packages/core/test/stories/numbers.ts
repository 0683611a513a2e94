import { describe, expect, it } from "vitest";
import { harmOf, toCompareAfresh } from "../../src/rollback.ts";
import { changeBetween, marginOf, sampleOf } from "../../src/sample.ts";
import { around, Night, NUMBER } from "../night.ts";

describe("a sample", () => {
  it("has the margins of Student's t, and of Welch's test", () => {
    expect(sampleOf([0.1, 0.1, 0.1])).toEqual({ count: 3, mean: 0.1, spread: 0 });
    expect(marginOf(sampleOf([1, 2, 3, 4, 5]))).toBeCloseTo(3.747 * Math.sqrt(2.5 / 5));
    const [before, change] = [{ count: 10, mean: 0, spread: 1 }, (mean) => changeBetween(before, { ...before, mean })];
    // 18 degrees of freedom: 2.552 × √0.2 is 1.141.
    expect([-1.15, -1.13, 1.13, 1.15].map(change)).toEqual(["gain", undefined, undefined, "loss"]);
    // A single reading is as noisy as the others: 2.821 × √1.1 is 2.959.
    const single = (mean) => changeBetween(before, { count: 1, mean, spread: 0 });
    expect([-2.97, -2.95].map(single)).toEqual(["gain", undefined]);
  });
});

describe("a number", () => {
  it("is exact after three equal readings, until two of one tree differ", async () => {
    const night = Night.of([NUMBER]);
    expect(await night.outcome([90])).toEqual([false, 3]);
    expect(await night.outcome([80])).toEqual([false, 1]);
    expect(await night.outcome([3])).toEqual([true, 1]);
    expect(await night.outcome([80])).toEqual([false, 5]);
    expect(await night.outcome([80])).toEqual([false, 5]);
  });

  it("passes, if it varies, only by the bound, and undecided is no pass", async () => {
    const night = await Night.of([NUMBER]).after(around(90));
    expect(await night.outcome(around(69.8))).toEqual([false, 20]);
    expect(night.state.report.results[0].value).toBeCloseTo(69.8);
    expect(await night.outcome(around(69.3))).toEqual([true, 20]);
    expect(await night.outcome(around(69.8))).toEqual([false, 20]);
    await night.after(around(60));
    expect([await night.outcome(around(60)), night.end.action]).toEqual([[true, 5], "DONE"]);
  });

  it("breaks, once it passes, only by the bound", async () => {
    const night = Night.of([NUMBER, { id: "b" }]);
    await night.report({ a: around(60), b: [false] });
    expect(await night.outcome([69])).toEqual([true, 1]);
    expect(await night.outcome([71.2, 69.2])).toEqual([true, 20]);
    expect(await night.outcome(around(80))).toEqual([false, 5]);
  });

  it("is confirmed as a check is, if it counts failures that come and go", async () => {
    const night = await Night.of([{ ...NUMBER, target: "== 0" }]).after([1, 0], [0]);
    expect(await night.outcome([0])).toEqual([true, 30]);
  });

  it("makes progress only by a gain that shows", async () => {
    const night = await Night.of([NUMBER]).after([80, 100], [77, 97]);
    expect([night.state.sprintsWithoutProgress, night.state.goal.gaps[0].attempts]).toEqual([1, 1]);
    await night.after(around(72));
    expect([night.state.sprintsWithoutProgress, night.state.goal.gaps[0].attempts]).toEqual([0, 0]);
  });

  it("is taken as it is when it is supplied", async () => {
    const night = await Night.of([NUMBER]).after(around(90));
    expect(night.assess({ results: [{ criterion: "a", value: 69.9 }] }).data.results[0].passed).toBe(true);
  });
});

describe("work on a measure", () => {
  const harm = async (criterion, tip, work, mission) => {
    const night = await Night.of([criterion], mission).after(tip);
    night.answers.a = work;
    const readings = await night.read({ gap: "a" });
    return [harmOf(night.state, "a", readings)?.kind, toCompareAfresh(night.state, "a", readings) !== undefined];
  };

  it("lands only with a gain, and if it varies is compared with the tip afresh", async () => {
    const exact = await Promise.all([[449], [450], [827], [false]].map((work) => harm(NUMBER, [450], work)));
    expect(exact).toEqual([undefined, "no-gain", "worse", "regressed"].map((kind) => [kind, false]));
    const noisy = await Promise.all([80, 89.8, 100].map((mean) => harm(NUMBER, around(90), around(mean))));
    expect(noisy).toEqual([undefined, "no-gain", "worse"].map((kind) => [kind, true]));
    expect(await harm({ ...NUMBER, target: "maximize" }, [5], [4])).toEqual(["worse", false]);
    expect(await harm(NUMBER, around(90), around(60))).toEqual([undefined, false]);
  });

  it("lands without one on a count, or with no rollback", async () => {
    expect(await harm({ ...NUMBER, count: "error" }, [450], [827])).toEqual([undefined, false]);
    expect(await harm(NUMBER, around(90), around(100), { rollback: false })).toEqual([undefined, false]);
  });
});
