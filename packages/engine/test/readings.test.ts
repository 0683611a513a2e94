import { decide } from "@mission-ledger/core/gates/decide";
import { apply } from "@mission-ledger/core/reduce/apply";
import { initialState } from "@mission-ledger/core/state";
import { commandsBehind } from "@mission-ledger/views/audit/commands-behind";
import { expect, it } from "vitest";
import { Random } from "../../../test/simulator/random.ts";
import { CHECK, JUDGED, Night, NUMBER, TUNED } from "../../core/test/night.ts";

it("ends every seeded night of luck within the bound, and the gates write each line again", async () => {
  const ends = new Set();
  for (let seed = 0; seed < 25; seed++) {
    const random = new Random(seed);
    const criteria = [CHECK, { ...NUMBER, step: 10 }, TUNED, JUDGED, { ...JUDGED, after: "all" }]
      .map((one, index) => ({ ...one, id: `c${index}` }))
      .filter((_, index) => index === seed % 4 || random.chance(0.4));
    const night = Night.of(criteria, { policy: { patience: 3, confirmRuns: 3 }, budget: { sprints: 1e6 } });
    const gain = random.pick([0, 4]);
    const number = () => 80 - gain * Math.min(night.state.sprintsClosed, 5) + random.below(6);
    for (const { id, target } of criteria) night.answers[id] = target ? number : () => random.chance(0.8);
    while (night.end.command) await night.report();
    ends.add(night.end.cause ?? "DONE");
    const gains = night.of("c2")?.measured.tuning.gains ?? 0;
    expect(night.state.sprintsClosed).toBeLessThanOrEqual((criteria.length + 2 + gains + 1) * 3);

    const state = initialState();
    for (const event of night.events) {
      const again =
        event.type === "state.assessed" &&
        decide(state, commandsBehind(event)[0], { now: event.ts, newId: () => event.id });
      if (again) expect(again.events[0].data).toEqual(event.data);
      apply(state, event);
    }
  }
  expect([...ends].sort()).toEqual(["DONE", "stalled"]);
});
