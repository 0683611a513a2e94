import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

/** An agent that does one of these in each sprint. */
const inTurn = (...deeds) =>
  `echo >> $OUT/turns; case $(wc -l < $OUT/turns) in ${deeds.map((deed, index) => `${index + 1}) ${deed};;`).join(" ")} esac`;
const kinds = (night) => night.events("sprint.closed").map(({ data }) => data.findings?.[0].kind ?? "landed");

it("lands only gains, goes on from kept work in a later goal, and passes by fresh readings of the first commit", () => {
  const measure = "echo >> $OUT/reads; echo $(( $(cat ms) + $(wc -l < $OUT/reads) % 3 ))";
  const agent = inTurn("touch tidy", "echo 827 > ms", "test -e tidy && grep -q 450 ms && echo 120 > ms");
  const criteria = [{ id: "time", measure, target: "minimize" }];
  const night = project({ files: { ms: "450\n" }, mission: { criteria, agent, budget: { sprints: 3 } } });
  expect(night.mission("run").status).toBe(0);
  expect([kinds(night), night.has("tidy")]).toEqual([["no-gain", "worse", "landed"], true]);
  expect(night.git("log", "--format=%(trailers:key=Mission-Measured,valueonly)").trim()).toMatch(
    /^time 45[\d.]+ → 12[\d.]+$/,
  );
  const [{ values, atStart }] = night.events("state.assessed").at(-1).data.results;
  expect([values.length, atStart.length, Math.min(...atStart) >= 450]).toEqual([5, 5, true]);
  expect(night.mission("status").stdout).toMatch(/45[\d.]+ → 12[\d.]+ \(−73%\).* 5 readings ±/);
  expect(night.mission("audit").status).toBe(0);
});

it("ends the tuning in time for `--until`, and stops the agent that is at work", () => {
  const agent = inTurn("echo 120 > ms", "sleep 600");
  const criteria = [{ id: "time", measure: "cat ms", target: "minimize" }];
  const night = project({ files: { ms: "450\n" }, mission: { criteria, agent } });
  expect(night.json("run", "--until", "45s").step.action).toBe("DONE");
});

it("names the kept work of an unmet gap at the finish, and leaves its ref", () => {
  const criteria = [{ id: "time", measure: "cat ms", target: "<= 70" }];
  const night = project({ files: { ms: "450\n" }, mission: { criteria, agent: "touch tidy", budget: { sprints: 1 } } });
  night.mission("run");
  const [{ gap, ref }] = night.json("finish", "--unmet").keptWork;
  expect([gap, night.git("show", "--format=", "--name-only", ref)]).toEqual(["time", "tidy"]);
});
