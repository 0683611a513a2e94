import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ending, has, night } from "../../../test/support/checkouts.ts";
import { until } from "../../../test/support/project.ts";

const NEEDS = (what) => `if test -e "$OUT/away"; then echo "the ${what} is away"; exit 1; fi`;
const DATABASE = { id: "database", check: NEEDS("database") };
/** Its first sprint sees the outage begin. A new manifest makes `setup` run again. */
const AGENT = `[ $N = 1 ] && touch "$OUT/away"; echo "{}" >package.json; touch "$MISSION_GAP"; note "Add $MISSION_GAP"`;

const away = (p) => writeFileSync(join(p.out, "away"), "");
const back = (p) => rmSync(join(p.out, "away"));
const types = (p) => p.events().flatMap(({ type }) => (type.startsWith("environment.") ? type : []));

describe("a broken environment", () => {
  it.each([
    ["a criterion", { criteria: [has("done"), DATABASE] }, "the database is away"],
    ["setup", { mission: { setup: NEEDS("registry") } }, "the registry is away"],
  ])("that %s needs is waited for, and the same work is then measured again", async (_, setting, said) => {
    const p = night({ ...setting, agent: AGENT });
    const run = p.start(["run", "--json", "--notify", 'cat >>"$OUT/told"']);
    await until(() => p.count("told") > 0, "the notice");
    expect(JSON.parse(p.said("told"))).toMatchObject({ cause: "environment", running: true });
    expect(p.said("told")).toContain(said);
    back(p);
    expect([ending(await run.ended), p.count("starts"), p.kinds()]).toEqual(["DONE", 1, [[]]]);
    expect(types(p).at(-1)).toBe("environment.recovered");
    expect(p.mission("audit").status).toBe(0);
  });

  it("blocks past the outage, at once on the next run, and keeps the work for when it is back", () => {
    const p = night({ criteria: [has("done"), DATABASE], agent: AGENT, mission: { policy: { outage: "1s" } } });
    const { step } = p.json("run");
    expect(step).toMatchObject({ cause: "environment", reason: expect.stringContaining("the database is away") });
    expect([p.run(), p.closes(), p.git("status", "--porcelain")]).toEqual(["environment", [], ""]);
    back(p);
    expect([p.run(), p.count("starts"), p.closes()[0].usage.usd]).toEqual(["DONE", 1, 1]);
    expect(p.mission("audit").status).toBe(0);
  });

  it("blocks the start of a run, and a lift hands it to an agent", () => {
    const p = night({ mission: { setup: NEEDS("registry") }, agent: 'rm "$OUT/away"; touch done' });
    p.mission("assess");
    away(p);
    expect([p.run(), p.count("starts"), p.git("status", "--porcelain")]).toEqual(["environment", 0, ""]);
    expect(p.mission("lift").status).toBe(0);
    expect([p.run(), p.count("starts")]).toEqual(["DONE", 1]);
    expect(p.said("brief-1")).toContain("the registry is away");
    expect(p.mission("audit").status).toBe(0);
  });

  it("is waited for by a loop around `mission tick`", () => {
    const p = night({ criteria: [has("done"), DATABASE], agent: AGENT });
    const seen = [];
    for (let step = p.json("tick"); step.action !== "DONE" && seen.length < 30; step = p.json("tick", "--wait")) {
      seen.push(step.action);
      expect(p.mission(...step.argv).status).toBe(0);
      if (!existsSync(join(p.out, "away"))) continue;
      seen.push(p.json("tick", "--peek").cause ?? "away");
      back(p);
    }
    expect(seen).toContain("away");
    expect([types(p), p.count("starts"), p.kinds()]).toEqual([
      ["environment.failed", "environment.recovered"],
      1,
      [[]],
    ]);
  });

  it("is not blamed for a `setup` that a sprint broke, though only a new checkout shows it", () => {
    const p = night({
      files: { "scripts/install": "true" },
      mission: { setup: "cd scripts && sh ./install" },
      agent: "touch done; if [ $N = 1 ]; then echo false; else echo true; fi >scripts/install",
    });
    expect([p.run(), p.count("starts"), types(p)]).toEqual(["DONE", 2, []]);
  });
});

describe("an agent that goes nowhere", () => {
  it("is paid three times, and again once a person's code lands", () => {
    const p = night({ agent: 'test -e key && touch done; note "I need the key"' });
    const { step } = p.json("run");
    expect(step).toMatchObject({ cause: "stalled", reason: expect.stringContaining("I need the key") });
    expect([p.run(), p.count("starts")]).toEqual(["stalled", 3]);
    p.write("key", "");
    p.commit();
    expect([p.run(), p.count("starts"), p.mission("audit").status]).toEqual(["DONE", 4, 0]);
  });
});

describe("a hook that refuses the untouched tip", () => {
  const SUITE = 'test -e a -a -e b || { seq 500; echo "FAIL the suite is red"; seq 500; exit 1; }';
  const SCAN = 'if git diff --cached | grep -q "^+.*hunter2"; then echo "A password is staged"; exit 1; fi';
  const setting = (agent) => ({ criteria: [has("a"), has("b")], agent });

  it("stops no night, still checks each message, and sees the whole change", () => {
    const p = night(setting('touch "$MISSION_GAP"'));
    p.hook("pre-commit", `git diff --cached --name-only | xargs >"$OUT/staged"; ${SUITE}`);
    p.hook("commit-msg", `head -1 "$1" | grep -q '^fix: '`);
    expect([p.run(), p.kinds(), p.said("staged")]).toEqual(["DONE", [["hook-skipped"], []], "a b\n"]);
    expect(p.closes()[0].findings[0].detail).toBe("FAIL the suite is red");
    expect(p.git("log", "--format=%s", "--", "a")).toBe("fix: work on a");
    expect(p.mission("audit").status).toBe(0);
  });

  it("blocks in place of DONE for what it missed on the way, until a person mends that", () => {
    const p = night(setting('touch "$MISSION_GAP"; if [ $N = 1 ]; then echo hunter2 >config; fi'));
    p.hook("pre-commit", `${SUITE}\n${SCAN}`);
    const { step } = p.json("run");
    expect(step).toMatchObject({ cause: "commit-refused", reason: expect.stringContaining("A password is staged") });
    p.sh("git rm -q config; git commit -qm Mend");
    expect([p.run(), p.count("starts")]).toEqual(["DONE", 2]);
  });
});
