import { describe, expect, it } from "vitest";
import { JUDGED, Night } from "../night.ts";

describe("a judge", () => {
  it.each([
    ["one more yes, if it never refused", [[true]], [true], [true, 1]],
    ["two, if it has", [[false], [true]], [true], [true, 2]],
    ["a lead of two after a no", [[true]], [false, true, true], [true, 3]],
    ["no more after two noes", [[false], [true]], [false], [false, 2]],
    ["no more once no lead is in reach", [[false], [true]], [true, false], [false, 4]],
    ["five at most", [[true]], [false, true], [false, 5]],
  ])("is asked before DONE for %s", async (_, sprints, votes, outcome) => {
    const night = await Night.of([JUDGED]).after([], ...sprints);
    expect(await night.outcome(votes)).toEqual(outcome);
  });

  it("is undone, once confirmed, only by two noes in a row on changed code", async () => {
    const again = async (a) => {
      const night = Night.of([JUDGED, { ...JUDGED, id: "b" }]);
      await night.report({ a: [true], b: [true] });
      await night.after([true], [true]);
      await night.report({ b: [false] });
      await night.report({ b: [true] });
      expect(night.reads).toEqual({ b: 1 });
      return [await night.outcome(a), night];
    };
    expect((await again([false]))[0]).toEqual([false, 2]);
    const [outcome, night] = await again([false, true]);
    await night.read({ confirm: true });
    expect([outcome, night.reads]).toEqual([[true, 2], {}]);
  });

  it("gives a final review when all else passes, before any sprint on it, and one yes is enough", async () => {
    const night = Night.of([{ ...JUDGED, after: "all" }, { id: "b" }]);
    await night.report({ a: [true], b: [false] });
    expect(night.reads).toEqual({ b: 1 });
    await night.report({ b: [true] });
    expect([night.reads, await night.outcome([false])]).toEqual([{ a: 1, b: 1 }, [true, 0]]);
    expect([night.end.action, night.worked]).toEqual(["DONE", ["b"]]);
  });
});
