import { tick } from "@mission-ledger/tick/tick";
import { describe, expect, it } from "vitest";
import { tuningEnds } from "../../src/tuning.ts";
import { around, JUDGED, Night, TUNED } from "../night.ts";
import { minutesIn } from "../story.ts";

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
    const criteria = [TUNED, { ...JUDGED, id: "b", after: "all" }];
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
});
