import { expect, it } from "vitest";
import { project } from "./support/project.ts";

it("retires and holds the gap of an agent that announces success and changes nothing", () => {
  const night = project({ mission: { criteria: [{ id: "works", check: "test -f works" }], agent: "echo All done" } });
  const { status, step } = night.json("run");
  expect(status).toBe(2);
  expect(step).toMatchObject({ action: "BLOCKED", cause: "gaps-held", grant: "GOALS" });
  expect(night.outcomes()).toEqual(["done", "done", "done"]);
  expect(night.events("goal.retired").map(({ data }) => data.open)).toEqual([["works"]]);
  expect(night.git("status", "--porcelain")).toBe("");
});
