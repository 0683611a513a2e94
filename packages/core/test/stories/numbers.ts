import { describe, expect, it } from "vitest";
import { harmOf, toCompareAfresh } from "../../src/rollback.ts";
import { changeBetween, marginOf, sampleOf } from "../../src/sample.ts";
import { around, CHECK, Night, NUMBER, TUNED, times } from "../night.ts";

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

  it("is compared alike whichever side is the steady one, or the small one", () => {
    const gains = (one, other, [within, beyond]) =>
      [within, beyond].flatMap((mean) => [
        changeBetween({ ...one, mean }, other),
        changeBetween(other, { ...one, mean }),
      ]);
    const expected = [undefined, undefined, "gain", "loss"];
    // 3.747 × 2 × √(1/3 + 1/5) is 5.473.
    expect(gains({ count: 3, spread: 0 }, { count: 5, mean: 0, spread: 2 }, [5.46, 5.48])).toEqual(expected);
    // Welch's 4.1 degrees of freedom: 3.747 × √(9/5 + 0.25/20) is 5.045.
    expect(gains({ count: 5, spread: 3 }, { count: 20, mean: 0, spread: 0.5 }, [5.04, 5.05])).toEqual(expected);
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

  it("is not shown to be exact by one supplied value, nor to vary by once giving none", async () => {
    const night = Night.of([NUMBER]);
    night.supply({ value: 90 });
    expect(await night.cost([90])).toBe(3);
    night.supply({ values: [60, 60, 60], flaky: true }, { tree: "same" });
    night.supply({ passed: false }, { tree: "same" });
    expect(await night.cost([90])).toBe(1);
  });

  it("has its readings in its line only if there were several, and is no flake for missing its target in some", async () => {
    const exact = await Night.of([NUMBER]).after([90]);
    expect(await exact.report({ a: [80] })).toEqual({ criterion: "a", passed: false, value: 80 });
    const values = times(10, [60, 80]).flat();
    expect(await Night.of([NUMBER]).report({ a: values })).toEqual({
      criterion: "a",
      passed: false,
      value: 70,
      values,
    });
    expect(Night.of([NUMBER]).supply({ values: [-0, 1], atStart: [-0, 2] })).toMatchObject({
      values: [0, 1],
      atStart: [0, 2],
    });
  });

  it("is read 20 times at most for its confirmation, though its mean is on the line", async () => {
    const night = await Night.of([NUMBER]).after(around(90), around(60));
    expect(await night.outcome([60, 80])).toEqual([false, 20]);
  });

  it("breaks on a strict bound if it is exact, and below a lower bound if it varies", () => {
    const after = (target, first, next) => {
      const night = Night.of([
        { ...NUMBER, target },
        { id: "b", review: "Is it clear?" },
      ]);
      return [first, next].map((values) => night.supply({ values }).passed);
    };
    expect(after("< 70", [69], [70])).toEqual([true, false]);
    // A bound that only touches the target shows nothing.
    const values = [59, 61, 59, 61, 60];
    const [{ mean }, margin] = [sampleOf(values), marginOf(sampleOf(values))];
    expect([after(`< ${mean + margin}`, [0], values)[1], after(`> ${mean - margin}`, [99], values)[1]]).toEqual([
      true,
      true,
    ]);
    expect(after(">= 70", [71], values)).toEqual([true, false]);
  });

  it("has the benefit of the doubt only while it passes, in a report that counts", () => {
    const DOUBTFUL = { values: [60, 80, 60, 80, 60] };
    const night = Night.of([NUMBER, { id: "b", review: "Is it clear?" }]);
    night.supply({ value: 90 });
    night.supply({ value: 60 }, { changedPins: ["bench.js"] });
    const passed = [DOUBTFUL, { value: 60 }, DOUBTFUL, { value: 90 }, DOUBTFUL].map((one) => night.supply(one).passed);
    expect(passed).toEqual([false, true, true, false, false]);
  });

  it("beats its best only by more than the noise of both", () => {
    const renews = (...reports) => {
      const night = Night.of([NUMBER]);
      for (const values of reports.slice(0, -1)) night.supply({ values });
      night
        .do("evaluate")
        .derive()
        .attempt()
        .supply({ values: reports.at(-1) });
      return night.state.sprintsWithoutProgress === 0;
    };
    const [wide, narrow] = [[190, 210, 190, 210, 200], (mean) => times(10, around(mean)).flat()];
    expect([renews(narrow(200), narrow(190)), renews(wide, narrow(190)), renews(wide, narrow(170))]).toEqual([
      true,
      false,
      true,
    ]);
    expect(renews(narrow(400), wide, narrow(190))).toBe(false);
    // Equal readings of a number that turns out to vary were luck, and count as one.
    const afterEqual = (mean) => renews([200, 200, 200], times(10, [mean - 4, mean + 4]).flat());
    expect([afterEqual(192), afterEqual(189)]).toEqual([false, true]);
  });

  it("is read until a gain is clear only after work on it, while it is far from its target", async () => {
    const night = Night.of([NUMBER, { id: "b" }]);
    await night.report({ a: around(90), b: [false] });
    const costs = async () => [await night.cost(around(90)), await night.cost(around(80))];
    expect(await costs()).toEqual([5, 5]);
    night.derive().attempt({ outcome: "aborted" });
    expect(await costs()).toEqual([5, 5]);
    night.attempt();
    expect([night.worked, await costs()]).toEqual([
      ["a", "b"],
      [5, 5],
    ]);
    night.attempt();
    expect(await costs()).toEqual([20, 5]);
    await night.report({ a: around(90) });
    expect(await costs()).toEqual([5, 5]);
  });

  it("varies if two reports differ on the same files, and not on others", async () => {
    const costAfter = (tree) => {
      const night = Night.of([NUMBER]);
      night.supply({ values: [60, 60, 60] }, { tree: "one" });
      night.supply({ value: 90 }, { tree });
      return night.cost([90]);
    };
    expect([await costAfter("one"), await costAfter("two")]).toEqual([5, 1]);
  });

  it("is a flake if it gave no number once, and then did", async () => {
    const night = await Night.of([NUMBER]).after([60]);
    expect(await night.report({ a: [false, 60] })).toMatchObject({ passed: true, flaky: true });
  });

  it("makes no progress if it has no target", () => {
    const night = Night.of([CHECK])
      .look({ breaks: ["a"] })
      .derive()
      .attempt();
    night.supply({ passed: false, value: 7 });
    expect(night.state.sprintsWithoutProgress).toBe(1);
  });

  it("has no benefit of the doubt once a merge has brought a report that lacks it", () => {
    const night = Night.of([NUMBER]).look({ values: { a: 60 } });
    night.forge("state.assessed", { baseline: "other", seen: 1, results: [], changedPins: [] });
    expect(night.supply({ values: [60, 80, 60, 80, 60] }).passed).toBe(false);
  });

  it("owes nothing to its past if it has none, whatever it is read for", async () => {
    const cost = (criterion, a) => Night.of([criterion]).cost(a, { confirm: true });
    expect(
      await cost({ ...NUMBER, target: "== 0" }, [
        { value: 0, atStart: [0] },
        { value: 0, atStart: [1] },
      ]),
    ).toBe(5);
    expect(await cost(TUNED, around(90))).toBe(20);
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

  it("is read until it clearly differs from the tip, as the tip is beside it", async () => {
    const night = await Night.of([NUMBER]).after(around(90));
    const costs = async (occasion) => [await night.cost(around(90), occasion), await night.cost(around(80), occasion)];
    expect(await costs({ gap: "a" })).toEqual([20, 5]);
    expect(await costs({ against: { values: times(5, around(80)).flat() } })).toEqual([5, 20]);
  });

  it("lands if it meets the target, or gives the first number, and not if there is still none", async () => {
    expect(await harm(NUMBER, [40, 110], around(65))).toEqual([undefined, false]);
    expect(await harm(NUMBER, [false], [827])).toEqual([undefined, false]);
    expect(await harm(NUMBER, [false], [false])).toEqual(["no-gain", false]);
    expect(await harm({ ...NUMBER, count: "error" }, [false], [false], { rollback: "worse" })).toEqual([
      undefined,
      false,
    ]);
  });

  it("is not compared afresh if it breaks something else, or its gap is a count", async () => {
    const night = Night.of([{ id: "b" }, NUMBER]);
    await night.report({ a: around(90), b: [true] });
    const compared = async (b) => {
      night.answers.b = b;
      return toCompareAfresh(night.state, "a", await night.read({ gap: "a" }))?.criterion;
    };
    expect([await compared([true]), await compared([false])]).toEqual(["a", undefined]);
    expect(await harm({ ...NUMBER, count: "error" }, around(90), around(80))).toEqual([undefined, false]);
  });
});
