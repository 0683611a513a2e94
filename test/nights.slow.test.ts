import { expect, it } from "vitest";
import { meanNight, missionLoop, plainLoop } from "../bench/nights/loops.ts";
import { LUCK, SCENARIOS, withHard } from "../bench/nights/project.ts";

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

it("finishes as many simulated nights as a loop that picks at random, in four fifths of its sprints", async () => {
  const [ours, plain] = [await totals(missionLoop()), await totals(plainLoop({ picks: "random" }))];
  expect(ours.finished).toBeGreaterThanOrEqual(plain.finished);
  expect(ours.sprints).toBeLessThan(0.8 * plain.sprints);
});

it("is seldom misled by luck, where a plain loop mostly is", async () => {
  const misled = { ours: 0, plain: 0 };
  for (const scenario of Object.values(LUCK)) {
    misled.ours += (await meanNight(missionLoop(), scenario, FEW)).falseDone;
    misled.plain += (await meanNight(plainLoop({ picks: "random" }), scenario, FEW)).falseDone;
  }
  // Each is a sum of percentages, in which one night counts for 20.
  expect(misled.ours).toBeLessThanOrEqual(20);
  expect(misled.plain).toBeGreaterThan(300);
});

it("adds small gains up to within a tenth of what a loop that keeps everything reaches", async () => {
  const gainOf = async (loop) => (await meanNight(loop, LUCK["Tuning, small gains"], FEW)).gain;
  expect(await gainOf(missionLoop())).toBeGreaterThan(0.9 * (await gainOf(plainLoop({ picks: "first" }))));
});

it("finishes for less with a cheap agent before the strong one", async () => {
  const [list, strong] = await Promise.all(
    [["cheap", "strong"], "strong"].map((agent) => meanNight(missionLoop({ agent }), withHard(2), FEW)),
  );
  expect(list.finished).toBeCloseTo(100);
  expect(list.usd).toBeLessThan(strong.usd);
});
