import { describe, expect, it } from "vitest";
import { fold } from "../../src/reduce/fold.ts";
import { readsTotals, shiftedTotals } from "../../src/reduce/totals.ts";
import { story } from "../story.ts";

describe("running totals", () => {
  const totalsOf = ({ seen, sprintsClosed, spent }) => ({ seen, sprintsClosed, spent });
  const begun = () =>
    story()
      .derive()
      .sprint({}, { usage: { usd: 0.1, tokens: 3 } });
  /** Some events after a first sprint, and the state before them with other totals. */
  const stretch = (go, spent = { sprints: 4, usd: 0.7, tokens: 50 }) => {
    const night = begun();
    const [from, before] = [structuredClone(night.state), night.events.length];
    const events = go(night).events.slice(before);
    const isBudgetReset = events.some(({ data }) => data.resetBudget);
    return {
      events,
      ends: { from, end: night.state, isBudgetReset },
      other: { ...from, seen: 20, sprintsClosed: 9, spent },
    };
  };
  const working = (night) => night.attempt({ usage: { usd: 0.2, tokens: 5 } });

  it("are moved to just what folding the same events again would give", () => {
    for (const go of [working, (night) => working(night.approve({ resetBudget: true }))]) {
      const { events, ends, other } = stretch(go);
      expect(shiftedTotals(ends, other)).toEqual(totalsOf(fold(events, other)));
    }
  });

  it("are not moved if anything else differs, or a sum could be inexact", () => {
    const { ends, other } = stretch(working);
    const spending = (spent) => ({ ...other, spent: { ...other.spent, ...spent } });
    for (const unlike of [
      { ...other, round: 2 },
      spending({ usd: 99_999.7 }),
      spending({ tokens: Number.MAX_SAFE_INTEGER }),
    ])
      expect(shiftedTotals(ends, unlike)).toBeUndefined();
  });

  it("are read by an old acceptance, and by a cost that is finer than a nanodollar", () => {
    const reads = (type, data) => readsTotals({ v: 3, type, data });
    expect([reads("review.accepted", {}), reads("review.accepted", { sprints: 1 })]).toEqual([true, false]);
    for (const type of ["sprint.closed", "state.assessed"])
      expect([{ usd: 5e-10 }, { usd: 0.1 }, undefined].map((usage) => reads(type, { usage }))).toEqual([
        true,
        false,
        false,
      ]);
  });
});
