import { expect, it } from "vitest";
import { bound, CLOSINGS, WITH_FILES, walk } from "./walk.ts";
import { walkGoals } from "./walk-goals.ts";

const ANY = Object.keys(CLOSINGS);
const FILES = Object.keys(WITH_FILES);

it.each([
  [1, {}, ANY],
  [2, {}, ["done"]],
  [2, { patience: 1 }, ANY],
  [2, { patience: 2, parallel: 2 }, ["done", "unfinished", "question"]],
  [2, { patience: 2, parallel: 2 }, ["done", "conflict"]],
  [2, { patience: 1, parallel: 2 }, ["done", "aborted", "throttled"]],
  [3, { patience: 2, parallel: 2 }, ["done"]],
  [1, { patience: 3, agents: 3, attemptsPerGap: 3 }, [...FILES, "unfinished"]],
  [2, { patience: 2, agents: 2, gapsPerGoal: 1 }, FILES],
  [2, { patience: 4 }, FILES],
  [2, { patience: 2, parallel: 2, outages: true }, ["done", "aborted"]],
  [3, { patience: 2, after: { b: ["a"], c: ["a", "b"] } }, ["done", "question"]],
])(
  "every night of %i criteria under %j, with sprints that close as %j, ends within the bound",
  (size, policy, closings) => {
    expect(walk(size, policy, closings).mostSprints).toBe(bound(size, policy));
  },
);

it("with one round and a breaker, four criteria take at most four goals, however many sprints progress earns", () => {
  expect(walkGoals(4, { policy: { attemptsPerGap: 1 }, renewals: [false, true] }).mostGoals).toBe(4);
});
