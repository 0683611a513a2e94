import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { ending, has, night } from "../../../test/support/checkouts.ts";

const gapsOf = (p) => p.said("starts").trim().split("\n");
const counting = { criteria: [{ id: "errors", measure: "cat errors", target: "== 0" }] };

it("finishes the other gaps when the agent exits 1 on one", () => {
  const p = night({
    criteria: ["bad", "a", "b", "c"].map(has),
    agent: 'test "$MISSION_GAP" != bad || exit 1; touch "$MISSION_GAP"',
    mission: { policy: { outage: "1s" } },
  });
  expect(p.run()).toBe("agent-failing");
  expect(gapsOf(p).slice(0, 5)).toEqual(["bad", "a", "b", "bad", "c"]);
  expect(p.clonePasses("test -e a -a -e b -a -e c")).toBe(true);
});

it("finishes a long tail of gains that are each under 2%", () => {
  const p = night({
    ...counting,
    files: { errors: "1000\n" },
    agent: "if [ $N -lt 9 ]; then echo $((1000 - N)); else echo 0; fi >errors",
    mission: { policy: { patience: 3 } },
  });
  expect([p.run(), p.count("starts")]).toEqual(["DONE", 9]);
});

it("finishes a count that rises before it falls", () => {
  const criteria = [{ id: "errors", measure: "seq $(cat errors)", count: ".", target: "== 0" }];
  const p = night({ criteria, files: { errors: "5\n" }, agent: "echo $((70 - 10 * N)) >errors" });
  expect([p.run(), p.count("starts")]).toEqual(["DONE", 7]);
  expect(p.closes().every(({ landed }) => landed)).toBe(true);
});

it("sleeps through an outage of five hours", async () => {
  const p = night({
    criteria: ["a", "b"].map(has),
    agent: 'test $N = 1 || test "$(cat "$OUT/ahead")" -ge 18000000 || exit 1; touch "$MISSION_GAP"',
    mission: { budget: { sprints: 2 } },
  });
  // The run's clock is ahead by the milliseconds in this file, and the test moves it on to the end of each wait.
  const setAhead = (ms) => p.sh(`echo ${ms} >"$OUT/next" && mv "$OUT/next" "$OUT/ahead"`);
  const clock = join(p.out, "clock.cjs");
  writeFileSync(
    clock,
    `const Real = Date;
     const now = () => Real.now() + Number(require("node:fs").readFileSync(${JSON.stringify(join(p.out, "ahead"))}));
     globalThis.Date = class extends Real {
       constructor(...given) { super(...(given.length > 0 ? given : [now()])); }
       static now = now;
     };`,
  );
  setAhead(0);
  p.env.NODE_OPTIONS = `--require ${clock}`;
  const { child, ended } = p.start(["run", "--json"]);
  while (child.exitCode === null) {
    const { action, sprint, until } = p.json("tick", "--peek");
    if (action === "WAIT" && !sprint) setAhead(Math.max(Number(p.said("ahead")), Date.parse(until) - Date.now()));
    await sleep(400);
  }
  expect(ending(await ended)).toBe("DONE");
  const aborts = p.events("sprint.closed").filter(({ data }) => data.outcome === "aborted");
  expect(Date.parse(aborts.at(-1).ts) - Date.parse(aborts[0].ts)).toBeGreaterThan(4.5 * 3_600_000);
  expect(aborts.length).toBeLessThanOrEqual(20);
  expect(p.mission("audit").status).toBe(0);
});

it("spends one sprint on a question, puts it at the head of status, and goes on with the answer", () => {
  const p = night({
    criteria: ["asks", "a"].map(has),
    agent: `if [ "$MISSION_GAP" = asks ] && ! grep -q Semicolons "$MISSION_BRIEF"
      then echo '{"question":"Which separator?"}' >"$MISSION_RESULT"; else touch "$MISSION_GAP"; fi`,
  });
  expect([p.run(), gapsOf(p)]).toEqual(["question", ["asks", "a"]]);
  expect(p.mission("status").stdout.split("\n").slice(0, 3).join("\n")).toContain("Which separator?");
  expect(p.mission("hint", "Semicolons", "--gap", "asks").status).toBe(0);
  expect([p.run(), p.count("starts")]).toEqual(["DONE", 3]);
});

it("hands over from a throttled agent to the next in the list, without waiting", () => {
  const throttled = `echo '{"outcome":"aborted","retryAt":"2999-01-01T00:00:00Z"}' >"$MISSION_RESULT"`;
  const p = night({ criteria: ["a", "b"].map(has), mission: { agent: [throttled, 'touch "$MISSION_GAP"'] } });
  expect(p.run()).toBe("DONE");
  expect(p.events("plan.created").map(({ data }) => data.agent)).toEqual([0, 1, 1]);
  expect(p.mission("audit").status).toBe(0);
});
