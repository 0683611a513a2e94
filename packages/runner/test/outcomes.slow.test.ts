import { describe, expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const exists = (id) => ({ id, check: `test -f ${id}` });
const failingAgent = (work) => ({
  criteria: [{ id: "made", check: "false" }],
  agent: `${work}; exit 1`,
  budget: { sprints: 1 },
  policy: { maxAborted: 1 },
});

describe("an agent that exits with an error", () => {
  it.each([
    ["edits a file", "echo 2 > code", "failed"],
    ["commits its own edit", "echo 2 > code; git commit -qam Mine", "failed"],
    ["commits nothing", "git commit -q --allow-empty -m Mine", "aborted"],
    ["only leaves an ignored file", "touch built", "aborted"],
  ])("and %s", (_, work, outcome) => {
    const repo = project({ mission: failingAgent(work), files: { code: "1\n", ".gitignore": "built\n" } });
    repo.mission("run");
    expect(repo.outcomes()).toEqual([outcome]);
  });
});

describe("a sprint's outcome", () => {
  const outcomeOf = (agent) => {
    const night = project({
      mission: { criteria: [exists("a")], agent, budget: { sprints: 1 }, policy: { sprintTimeout: "2s" } },
    });
    night.mission("run");
    return night.events("sprint.closed")[0].data;
  };

  it.each([
    [`echo '{"outcome":"done"}' > "$MISSION_RESULT"; exit 1`, "done"],
    [`printf '\\357\\273\\277{"outcome":"Skipped"}\\r\\n' > "$MISSION_RESULT"`, "failed"],
    [`echo '{broken' > "$MISSION_RESULT"`, "done"],
    ["echo 'quota.md: usage limit reached, 429, rate limit'; trap '' TERM; sleep 60", "failed"],
  ])("of `%s` is %s, with no retry time", (agent, outcome) => {
    const closed = outcomeOf(agent);
    expect([closed.outcome, closed.retryAt]).toEqual([outcome, undefined]);
  });

  it("waits out a throttle whose reset time has passed, for a doubling pause and at no cost in tries", () => {
    const agent = `echo >> $OUT/calls; test $(wc -l < $OUT/calls) = 3 && touch a && exit; echo '{"retryAt":"2020-01-01T00:00:00Z"}' > "$MISSION_RESULT"; exit 75`;
    const night = project({
      mission: { criteria: [exists("a")], agent, policy: { attemptsPerGap: 1, maxAborted: 1 } },
    });
    expect(night.mission("run").status).toBe(0);
    const throttled = night.events("sprint.closed").slice(0, 2);
    expect(throttled.map(({ ts, data }) => Math.ceil((Date.parse(data.retryAt) - Date.parse(ts)) / 1000))).toEqual([
      1, 2,
    ]);
    for (const [index, { ts }] of night.events("plan.created").slice(1).entries())
      expect(ts >= throttled[index].data.retryAt).toBe(true);
  });

  it("ends a night whose agent dies at once, though it never spends a token", () => {
    const night = project({
      mission: {
        criteria: [exists("a")],
        agent: "no-such-program",
        budget: { tokens: 1000 },
        policy: { maxAborted: 2 },
      },
    });
    const { step } = night.json("run");
    expect(step).toMatchObject({
      cause: "agent-failing",
      grant: "SPRINTS",
      reason: expect.stringContaining("exit 127"),
    });
    expect(night.outcomes()).toEqual(["aborted", "aborted"]);
    night.mission("lift");
    expect(night.json("tick").action).toBe("SPRINT");
  });
});
