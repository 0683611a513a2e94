import { expect, it } from "vitest";
import { withFinalReview } from "../src/init/final-review.ts";
import { leastCost } from "../src/plan/least-cost.ts";
import { ignoredKeys, mergeDraft } from "../src/plan/merge-draft.ts";

const tests = { id: "tests", check: "npm test", junit: "junit.xml" };
const starter = {
  mission: "Pass",
  criteria: [tests],
  protect: ["package.json", { path: "test/**", allowNew: true, allowEdits: true }],
  agent: "claude",
  budget: { sprints: 30, usd: 20 },
};
const merged = (draft, options = {}) =>
  mergeDraft(starter, { mission: "Greet", criteria: [], ...draft }, { tests: [], isAdding: false, ...options });

it("takes from a draft nothing that is the person's to say", () => {
  const draft = {
    ...{ sandbox: false, carry: [".env"], agent: "true", judge: "true", rollback: false, commitMessage: "id" },
    policy: { proposals: "judge", sprintTimeout: "1h" },
    budget: { sprints: 900, usd: 5 },
    protect: ["!package.json"],
  };
  const mission = merged(draft);
  expect(mission).toEqual({
    ...starter,
    mission: "Greet",
    policy: { sprintTimeout: "1h" },
    budget: { sprints: 30, usd: 5 },
  });
  expect(ignoredKeys(draft, mission)).toEqual(Object.keys(draft).slice(0, -1));
});

it("lets a draft describe one of the project's checks, and never replace it", () => {
  const criteria = [
    { id: "tests", check: "true" },
    { id: "suite", check: "npm test", description: "Mend the flake", confirm: 30, retries: 9, after: ["tests"] },
  ];
  expect(merged({ criteria }).criteria).toEqual([
    { id: "tests-2", check: "true" },
    { ...tests, description: "Mend the flake", confirm: 30, after: ["tests-2"] },
  ]);
  expect(merged({ criteria }, { isAdding: true }).criteria).toEqual([tests, { id: "tests-2", check: "true" }]);
});

it("protects each new test once", () => {
  const protect = ["./package.json", "test/a.js", "data/", "src/b.test.js"];
  const added = ["test/a.js", "data/in.csv", "src/b.test.js", "bench.js"];
  expect(merged({ protect }, { tests: added }).protect).toEqual([
    ...starter.protect,
    "data/",
    { path: "src/b.test.js", allowEdits: true },
    "bench.js",
  ]);
});

it("adds a final review for an agent that can judge, and counts it as one verdict", () => {
  const ids = (agent) => withFinalReview({ ...starter, agent }).criteria.map(({ id }) => id);
  for (const agent of ["codex", { use: "pi" }, { acp: "x" }]) expect(ids(agent)).toEqual(["tests", "final-review"]);
  for (const agent of ["./fix.sh", undefined]) expect(ids(agent)).toEqual(["tests"]);
  const own = [tests, { id: "a", judge: "A" }, { id: "b", review: "B", manual: true }, { id: "c", review: "C" }];
  const { criteria } = withFinalReview({ ...starter, criteria: own });
  expect(leastCost(criteria, criteria, ["tests"])).toEqual({ sprints: 3, verdicts: 3 });
  expect(leastCost(criteria, [], [])).toEqual({ sprints: 0, verdicts: 2 });
});
