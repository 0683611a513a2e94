import { describe, expect, it } from "vitest";
import { whenAsked } from "../../src/votes.ts";
import { JUDGED, Night } from "../night.ts";

const FINAL = { ...JUDGED, after: "all" };
const UNSURE = { passed: true, unsure: true, cause: "I can't start the app" };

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

  it("is asked once about work on its own gap, and not about another's", async () => {
    const night = await Night.of([JUDGED]).after([]);
    expect([await night.cost([false], { gap: "a" }), await night.cost([false], { gap: "b" })]).toEqual([1, 0]);
  });

  it("is not asked to confirm while a check fails", async () => {
    const night = Night.of([JUDGED, { id: "b" }, { id: "c" }]);
    await night.report({ a: [true], b: [true], c: [true] });
    await night.report();
    await night.report({ c: [false] });
    expect([night.state.report.confirm, night.reads.a]).toEqual([true, undefined]);
  });

  it("has its votes counted by the gate, whatever the caller makes of them", async () => {
    const passes = async (votes, passed) =>
      (await Night.of([JUDGED]).after([], [false], [true])).supply({ votes, passed }).passed;
    expect([await passes([true], true), await passes([true, true], false)]).toEqual([false, true]);
    expect(Night.of([{ id: "a" }]).supply({ passed: false, votes: [true] }).passed).toBe(false);
  });

  it("that can't tell is asked no more, and a person decides", async () => {
    const night = await Night.of([JUDGED]).after([], [UNSURE]);
    expect([await night.outcome([false]), night.end]).toMatchObject([
      [true, 0],
      { cause: "needs-review", gaps: ["a"] },
    ]);
    expect(night.of("a").review).toEqual({ state: "claimed" });
    expect(night.do("accept", { by: "Ada", criterion: "a" }).end.action).toBe("DONE");
  });

  it("is the only one that can be unsure, and not with a no", () => {
    const unsure = (criterion, passed) => Night.of([criterion]).supply({ passed, unsure: true }).unsure;
    expect([unsure(JUDGED, true), unsure(JUDGED, false), unsure({ id: "a" }, true)]).toEqual([
      true,
      undefined,
      undefined,
    ]);
  });

  it("owes a vote until it has had one before DONE, with no head start if any answer was no", async () => {
    const owed = (...verdicts) => {
      const night = Night.of([JUDGED, { id: "b" }]);
      for (const [verdict, isAllPassing] of verdicts)
        night.assess({
          results: [
            { criterion: "a", passed: true, ...verdict },
            { criterion: "b", passed: isAllPassing },
          ],
        });
      night.answers.b = [true];
      return night.cost([true], { confirm: true });
    };
    const [SUPPLIED, VOTED] = [{}, { votes: [true] }];
    expect(await owed([SUPPLIED, false], [VOTED, true])).toBe(1);
    expect(await owed([SUPPLIED, false], [{ votes: [false, true] }, true])).toBe(2);
    expect(await owed([SUPPLIED, true], [SUPPLIED, true])).toBe(1);
    expect(await owed([SUPPLIED, true], [VOTED, false], [SUPPLIED, true])).toBe(0);
  });

  it("takes a criterion back from the person with a no, but not one that the person has rejected", async () => {
    const BY = { by: "Ada", criterion: "a" };
    const unsure = () => Night.of([JUDGED]).after([], [UNSURE]);
    const doubted = await unsure();
    doubted.supply({ passed: false });
    expect((await doubted.after([true], [true])).end.action).toBe("DONE");
    const rejected = await (await unsure()).do("reject", BY).after([], [false], [true], [true]);
    expect(rejected.end.cause).toBe("needs-review");
    const accepted = (await unsure()).do("accept", BY);
    for (const verdict of [UNSURE, { passed: true }]) accepted.supply(verdict);
    expect(accepted.end.action).toBe("DONE");
  });
});

describe("a final review", () => {
  /** It has had this answer. Then `b` broke, and a sprint has mended it. */
  const changedSince = async (answer, meanwhile) => {
    const night = Night.of([FINAL, { id: "b" }]);
    await night.report({ a: [answer], b: [true] });
    await night.report({ b: [false] });
    meanwhile?.(night);
    await night.report({ a: [true], b: [true] });
    return night;
  };

  it("is asked again only about the final code, and one answer decides", async () => {
    for (const answer of [true, false]) {
      const night = await changedSince(true);
      expect([night.reads, await night.outcome([answer])]).toEqual([{ b: 1 }, [answer, 1]]);
    }
  });

  it("can't overrule a person's no without a sprint on it", async () => {
    const night = await changedSince(UNSURE, (one) =>
      one.do("reject", { by: "Ada", criterion: "a" }).assess({ results: [{ criterion: "b", passed: false }] }),
    );
    expect([night.reads, night.worked]).toEqual([{ b: 1 }, ["b"]]);
    expect([await night.outcome([true]), night.worked]).toEqual([
      [true, 1],
      ["b", "a"],
    ]);
    expect((await night.after([true])).end).toMatchObject({ cause: "needs-review", gaps: ["a"] });
  });

  it("waits for the work on a review criterion, and not for its acceptance", async () => {
    const night = await Night.of([FINAL, { id: "b", review: "Is it clear?" }]).after([true]);
    expect([night.reads, await night.cost([true], { gap: "b" })]).toEqual([{}, 1]);
    expect(await night.outcome([true])).toEqual([true, 1]);
  });

  it("waits for other judges, whose earlier yes stands", async () => {
    const night = Night.of([FINAL, { ...JUDGED, id: "b" }, { id: "c" }]);
    await night.report({ a: [true], b: [true], c: [false] });
    await night.report();
    expect(night.reads).toEqual({ b: 1, c: 1 });
    await night.report({ c: [true] });
    expect(night.reads).toEqual({ a: 1, c: 1 });
  });

  it("waits for a criterion that has never been read", () => {
    expect(whenAsked(Night.of([FINAL, { id: "b" }]).state, FINAL, [], {})).toBe("not-now");
  });
});
