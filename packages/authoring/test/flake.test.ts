import { expect, it } from "vitest";
import { withFlakeConfirmed } from "../src/plan/flake.ts";

const OWN = [
  { id: "tests", check: "npm test" },
  { id: "lint", check: "npm run lint" },
];
const confirmed = (request, ...added) =>
  withFlakeConfirmed({ mission: "Mend it", criteria: [...added, ...OWN] }, request, OWN).criteria.flatMap(
    ({ id, confirm }) => (confirm ? `${id} ${confirm}` : []),
  );

it("has a check pass 30 times running if the request is to mend a flake", () => {
  const login = { id: "login", check: "node --test login.test.js" };
  expect(confirmed("Fix the flaky login test", login)).toEqual(["login 30"]);
  expect(confirmed("The login test fails intermittently")).toEqual(["tests 30"]);
  expect(confirmed("Fix the flaky login test", { ...login, confirm: 50 })).toEqual(["login 50"]);
  for (const request of ["Add a Nix flake", "Move from flake8 to ruff", "Add search\n\nWrite no flaky tests."])
    expect(confirmed(request, login)).toEqual([]);
});
