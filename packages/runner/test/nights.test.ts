import { describe, expect, it } from "vitest";
import { nightsSuite } from "../../../test/support/nights.ts";
import { project } from "../../../test/support/project.ts";

const exists = (id) => ({ id, check: `test -f ${id}` });
const makesItsGap = 'touch "$MISSION_GAP"';

describe("mission run", () =>
  nightsSuite((p) => {
    const ask = (...args) => expect(p.mission(...args).status).toBe(0);
    return {
      approve: () => ask("approve"),
      hint: ({ text, gap }) => ask("hint", text, "--gap", gap),
      skip: (gap) => ask("skip", gap),
      events: () => p.events(),
      async run(signal) {
        const { child, ended } = p.start(["run", "--json"]);
        signal.addEventListener("abort", () => child.kill("SIGTERM"));
        return JSON.parse((await ended).stdout).step;
      },
    };
  }));

describe("with one round", () => {
  const policy = { rounds: 1, attemptsPerGap: 2, maxRetired: 3 };

  it("retires and holds the gap of an agent that announces success and changes nothing", () => {
    const night = project({ mission: { criteria: [exists("works")], agent: "echo All done", policy } });
    const { status, step } = night.json("run");
    expect(status).toBe(2);
    expect(step).toMatchObject({ action: "BLOCKED", cause: "gaps-held", grant: "GOALS" });
    expect(night.outcomes()).toEqual(["done", "done"]);
    expect(night.events("goal.retired").map(({ data }) => data.open)).toEqual([["works"]]);
    expect(night.git("status", "--porcelain")).toBe("");

    expect(night.sh(step.hint).status).toBe(0);
    expect(night.json("tick").action).toBe("DERIVE_GOAL");
  });

  it("gets the easy gaps done around an impossible one, and commits code and ledger apart", () => {
    const criteria = [{ id: "impossible", check: "false" }, exists("a"), exists("b")];
    const night = project({ mission: { criteria, agent: makesItsGap, policy } });
    const { status, step, criteria: ended } = night.json("run");
    expect([status, step.cause]).toEqual([2, "gaps-held"]);
    expect(ended.map(({ id, passed, held }) => [id, passed, held])).toEqual([
      ["impossible", false, true],
      ["a", true, false],
      ["b", true, false],
    ]);
    const closed = night.events("sprint.closed")[1].data;
    expect(night.git("show", "--name-only", "--format=%s", ...closed.commits)).toBe("chore: work on a\n\na");
    expect(`${night.git("show", "HEAD:.mission/ledger.jsonl")}\n`).toBe(night.read(".mission/ledger.jsonl"));
    expect(night.git("ls-files", ".mission")).toBe(".mission/.gitattributes\n.mission/ledger.jsonl");
  });

  it("takes 200 errors to none, 40 a sprint, in one goal", () => {
    const night = project({
      files: { errors: "error TS1: no\n".repeat(200) },
      mission: {
        criteria: [{ id: "types", measure: "cat errors; test ! -s errors", count: "error TS", target: "== 0" }],
        agent: "tail -n +41 errors > rest; mv rest errors",
      },
    });
    expect(night.json("run")).toMatchObject({ status: 0, step: { action: "DONE" }, spent: { sprints: 5 } });
    expect(night.events("goal.derived")).toHaveLength(1);
  });

  it("stops an agent that fixes A by breaking B, and B by breaking A", () => {
    const night = project({
      files: { b: "" },
      mission: {
        criteria: [exists("a"), exists("b")],
        agent: `rm -f a b; ${makesItsGap}`,
        rollback: false,
        policy: { ...policy, attemptsPerGap: 1 },
      },
    });
    expect(night.json("run")).toMatchObject({ status: 2, step: { cause: "goals-failed" } });
    expect(night.events("goal.met")).toEqual([]);
    expect(night.events("goal.retired")).toHaveLength(3);
  });
});
