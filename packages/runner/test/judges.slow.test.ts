import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { has, night } from "../../../test/support/checkouts.ts";

/** `verdict` is a script that sets `said` and `why`. */
const judge = (verdict) => `echo "$MISSION_GAP" >>"$OUT/asked"; cp "$MISSION_BRIEF" "$OUT/judged-$(wc -l <"$OUT/asked")"
  ${verdict}; printf '{"passed":%s,"reason":"%s"}' "$said" "$why" >"$MISSION_RESULT"`;

it("has the whole change reviewed once all else passes, and shows what the review found", () => {
  const found = `${"Long. ".repeat(100)}The importer knows its test`;
  const p = night({
    criteria: [{ id: "final-review", judge: "It is fit to merge.", after: "all" }, has("one"), has("two")],
    mission: {
      budget: { sprints: 2 },
      constraints: ["Keep it small"],
      judge: judge(`if [ -e final-review ]; then said=true why=Fine; else said=false why="${found}"; fi`),
    },
  });
  expect(p.run()).toBe("budget");
  expect([p.said("starts"), p.count("asked")]).toEqual(["one\ntwo\n", 1]);
  expect(p.said("judged-1")).toMatch(/Get it right.*Keep it small.*one: Measured by `test -e one`.*> A\s+two/s);
  expect(p.json("status").criteria[0].findings).toBe(found);
  expect(p.mission("status").stdout).toMatch(/^Findings +final-review: Long/m);
  const views = () => {
    p.mission("report", "--out", join(p.out, "page.html"));
    const page = readFileSync(join(p.out, "page.html"), "utf8");
    return [p.mission("why", "final-review").stdout, p.mission("report", "--format", "md").stdout, page];
  };
  for (const view of views()) expect(view).toMatch(/importer\s+knows\s+its\s+test/);

  p.mission("approve", "--reset-budget");
  expect(p.run()).toBe("DONE");
  expect([p.said("starts"), p.count("asked")]).toEqual(["one\ntwo\nfinal-review\n", 2]);
  expect(p.said("brief-3")).toContain(found);
  expect(p.said("judged-2")).toContain(`found last time\n\n> ${found}`);
  for (const view of views()) expect(view).toContain("It earlier found");
  expect(p.mission("audit").status).toBe(0);
});

it("leaves to a person what the judge can't tell, even once the judge says yes", () => {
  const p = night({
    criteria: [{ id: "prints", judge: "It prints on paper." }],
    agent: "echo $N >prints",
    mission: { judge: judge('if grep -q 1 prints; then said=null why="No printer here"; else said=true why=Yes; fi') },
  });
  expect([p.run(), p.count("asked")]).toEqual(["needs-review", 1]);
  expect(p.mission("status").stdout).toMatch(/^Can't tell +prints: No printer here/m);
  expect(p.mission("reject", "prints", "--reason", "The page is blank").status).toBe(0);
  expect([p.run(), p.count("starts")]).toEqual(["needs-review", 2]);
  expect(p.said("brief-2")).toMatch(/A person rejected.*The page is blank/s);
  expect(p.mission("accept", "prints").status).toBe(0);
  expect([p.run(), p.count("starts"), p.mission("audit").status]).toEqual(["DONE", 2, 0]);
});
