import { expect, it } from "vitest";
import { meanNight, missionLoop, plainLoop } from "../bench/nights/loops.ts";
import { SCENARIOS, withHard } from "../bench/nights/project.ts";

// A few of the benchmark's nights, on seeds that its page doesn't use.
const FEW = { nights: 5, firstSeed: 1000 };

async function totals(loop) {
  const total = { finished: 0, sprints: 0 };
  for (const scenario of Object.values(SCENARIOS)) {
    const night = await meanNight(loop, scenario, FEW);
    for (const key in total) total[key] += night[key];
  }
  return total;
}

it("finishes at least as many simulated nights as the shell loop, in three quarters of its sprints", async () => {
  const [ours, plain] = [await totals(missionLoop({ version: 2 })), await totals(plainLoop({ picks: "first" }))];
  expect(ours.finished).toBeGreaterThanOrEqual(plain.finished);
  expect(ours.sprints).toBeLessThan(0.75 * plain.sprints);
});

it("finishes for less with a cheap agent before the strong one", async () => {
  const [list, strong] = await Promise.all(
    [["cheap", "strong"], "strong"].map((agent) => meanNight(missionLoop({ version: 2, agent }), withHard(2), FEW)),
  );
  expect(list.finished).toBeCloseTo(100);
  expect(list.usd).toBeLessThan(strong.usd);
});
