import { expect, it } from "vitest";
import { SHOP, shop } from "../../../test/support/proposals.ts";

it("runs a night with a new dependency and a changed assertion to its end, and leaves the last word to the person", () => {
  const night = shop();
  const { step, spent } = night.json("run");
  const closes = night.events("sprint.closed").map(({ data }) => data);
  const [importer, price] = closes.map(({ sprint }) => sprint);
  expect(step).toMatchObject({ cause: "needs-review", proposals: [importer, price], hint: "mission accept --all" });
  expect(spent).toMatchObject({ sprints: 2, usd: 0.5 });
  expect(closes).toMatchObject([
    {
      outcome: "done",
      proposal: "The importer needs a CSV parser",
      checks: { weakenings: [{ files: ["package.json"] }] },
    },
    { outcome: "done", proposal: "The test expects the old price", checks: { edits: [{ files: ["test/price.sh"] }] } },
  ]);
  expect(night.events("baseline.set")).toHaveLength(1);
  expect(night.read("../out/brief-importer")).toContain('adding "proposal":"…" to your result');
  const asked = night.read("../out/judge-importer");
  for (const part of [
    "Get it right",
    "## The gap: importer",
    "> The importer needs a CSV",
    '> +  "dependencies": { "csv"',
  ])
    expect(asked).toContain(part);
  expect(asked).not.toContain("Do the work");

  night.git("switch", "--quiet", "--create", "accepted");
  expect(night.json("accept", "--all").events).toHaveLength(2);
  expect(night.json("run")).toMatchObject({ step: { action: "DONE" }, spent: { sprints: 2 } });
  expect(night.json("audit")).toMatchObject({ status: 0, refused: [] });
  night.commit();

  night.git("switch", "--quiet", "main");
  const { events } = night.json("reject", importer.slice(-6).toLowerCase(), "--reason", "Split on commas yourself");
  expect(events.map(({ type }) => type)).toEqual(["proposal.rejected", "hint.given", "proposal.reverted"]);
  expect(night.read("package.json")).toBe(SHOP["package.json"]);
  expect(night.git("show", "--name-only", "--format=%b")).toBe("Split on commas yourself\n\n\npackage.json");
  expect(night.json("assess").events[0].data).toMatchObject({
    changedPins: [],
    results: [{ passed: true }, { criterion: "importer", passed: false }, { passed: true }],
  });
  expect(night.json("audit")).toMatchObject({ status: 0, refused: [] });
});
