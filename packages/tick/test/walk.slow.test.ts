import { expect, it } from "vitest";
import { CLOSINGS, walk } from "./walk.ts";
import { walkGoals } from "./walk-goals.ts";

const ANY = Object.keys(CLOSINGS);

it.each([
  [1, {}, ANY],
  [2, {}, ["done"]],
  [2, { patience: 1 }, ANY],
  [2, { patience: 2, parallel: 2 }, ["done", "unfinished", "question"]],
  [2, { patience: 2, parallel: 2 }, ["done", "conflict"]],
  [2, { patience: 1, parallel: 2 }, ["done", "aborted", "throttled"]],
  [3, { patience: 2, parallel: 2 }, ["done"]],
])(
  "every night of %i criteria under %j, with sprints that close as %j, ends within the bound",
  (size, policy, closings) => {
    const { patience = 20, parallel = 1 } = policy;
    expect(walk(size, policy, closings).mostSprints).toBe((size + 1) * (patience + parallel - 1));
  },
);

it("with one round and a breaker, four criteria take at most four goals, however many sprints progress earns", () => {
  expect(walkGoals(4, { policy: { attemptsPerGap: 1 }, renewals: [false, true] }).mostGoals).toBe(4);
});
