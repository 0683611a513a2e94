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
});
