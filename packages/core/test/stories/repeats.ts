import { describe, expect, it } from "vitest";
import { CHECK, Night, times } from "../night.ts";

describe("a check", () => {
  it("must pass 30 times running before DONE, if it was a gap", async () => {
    const night = await Night.of([CHECK]).after([false], [true]);
    expect(await night.report({ a: [...times(29, true), false] })).toMatchObject({
      passed: false,
      runs: 30,
      failures: 1,
    });
    expect([await night.outcome([true]), await night.outcome([true])]).toEqual([
      [true, 1],
      [true, 30],
    ]);
    expect(night.end.reason).toBe("Every criterion passes.");
    const fewer = await Night.of([CHECK], { policy: { confirmRuns: 4 } }).after([false], [true]);
    expect(await fewer.outcome([true])).toEqual([true, 4]);
  });

  it("may stop after five minutes, which DONE states, unless it has given both answers", async () => {
    const slow = () => Object.assign(Night.of([CHECK]), { secondsEach: 100 });
    const night = await slow().after([false], [true], [true]);
    expect(night.end).toMatchObject({ action: "DONE", reason: expect.stringContaining("a passed 3 times running") });
    for (const flake of [[true, false], [false]]) {
      const flaky = await slow().after([false], [true], flake, [true]);
      expect(await flaky.outcome([true])).toEqual([true, 30]);
    }
  });

  it("is retried and reported if it passed at the baseline, and blocks nothing", async () => {
    const night = await Night.of([CHECK]).after([true]);
    expect(await night.report({ a: [false, true] })).toMatchObject({ passed: true, flaky: true, runs: 2 });
    expect(night.end.action).toBe("DONE");
    const broken = (one) => one.read({}).then(() => one.reads.a);
    night.answers.a = [false];
    const steady = await Night.of([CHECK]).after([true]);
    steady.answers.a = [false];
    expect([await broken(steady), await broken(night)]).toEqual([2, 5]);
  });

  it("is a gap from the start with `confirm`, though its first run passes", async () => {
    expect(await Night.of([{ id: "a", confirm: 30 }]).outcome([true, true, false])).toEqual([false, 3]);
  });

  it("may stop early though it was read twice on one tree, and not if its runner saw a flake", async () => {
    const FLAKE = { passed: true, flaky: true };
    const mended = (...lists) => Object.assign(Night.of([CHECK]), { secondsEach: 300 }).after([false], ...lists);
    const steady = await mended([true]);
    steady.supply({ passed: true });
    expect(await steady.cost([true], { confirm: true })).toBe(1);
    expect((await mended([true], [true])).end.reason).toContain("a passed 1 time running");
    expect(await (await mended([FLAKE])).outcome([true])).toEqual([true, 30]);
    const night = await mended([true]);
    expect(await night.report({ a: [FLAKE, ...times(29, true)] })).toMatchObject({ runs: 30, flaky: true });
  });

  it("has a count in its line only if it passed, and ran more than once", async () => {
    const night = Night.of([CHECK, { id: "b" }]);
    expect(await night.report({ a: [true], b: [false] })).toEqual({ criterion: "a", passed: true });
    expect(await night.report({ a: [false] })).toEqual({ criterion: "a", passed: false });
  });

  it("with `confirm`, is retried once however late it fails, and must then pass that many times running", async () => {
    const night = await Night.of([{ id: "a", confirm: 3 }]).after([true]);
    expect(await night.cost([true, true, false, true, true, true])).toBe(6);
  });

  it("is not read again if it gave no answer", async () => {
    expect(await (await Night.of([CHECK]).after([true])).cost([{}])).toBe(1);
  });

  it("goes by its answer, whatever value comes with it", async () => {
    const night = await Night.of([CHECK]).after([true]);
    expect(await night.cost([{ passed: true, value: 7 }])).toBe(1);
  });
});

describe("a suite with a JUnit report", () => {
  const SUITE = { ...CHECK, junit: "report.xml" };

  it("is read once while it is red, again if it seems to have lost a test, and 30 times before DONE", async () => {
    const night = Night.of([SUITE]);
    expect(await night.outcome([2])).toEqual([false, 1]);
    expect([await night.cost([3]), await night.cost([{ value: 1, lost: ["adds"] }])]).toEqual([1, 2]);
    expect([await night.outcome([0]), await night.outcome([0])]).toEqual([
      [true, 1],
      [true, 30],
    ]);
  });

  it("passes by its exit code where it gives no count", async () => {
    const night = await Night.of([SUITE]).after([2], [true]);
    expect(await night.outcome([true])).toEqual([true, 30]);
  });
});
