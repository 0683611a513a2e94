import { describe, expect, it } from "vitest";
import { fold, memoryStore, openMission, pastOf, retireProblems } from "../src/index.ts";

async function approved(extra = {}, options = {}) {
  const mission = await openMission({ store: memoryStore(), ...options });
  const result = await mission.execute({
    type: "approve",
    by: "bot",
    mission: { mission: "Fewer bugs", criteria: [{ id: "bugs", target: "== 0" }], ...extra },
  });
  expect(result.ok).toBe(true);
  return mission;
}
const stuck = () => [{ criterion: "bugs", value: 3 }];
const closes = async (mission) =>
  (await mission.events()).filter(({ type }) => type === "sprint.closed").map(({ data }) => data);

it("gives up on a store that refuses every append while nobody else writes", async () => {
  const store = { ...memoryStore(), append: async () => null };
  await expect(approved({}, { store })).rejects.toMatchObject({ code: "ESTUCK" });
});

it("decides on what another writer has appended since its own last event", async () => {
  const store = memoryStore();
  const [mine, theirs] = [await approved({}, { store }), await openMission({ store })];
  await theirs.execute({ type: "stop", by: "Ada" });
  expect((await mine.execute({ type: "resume", by: "Ada" })).events).toHaveLength(1);
  await theirs.execute({ type: "assess", results: stuck() });
  expect((await mine.execute({ type: "stop", by: "Ada" })).events[0].seq).toBe(6);
});

describe("mission.run", () => {
  it.each([undefined, "/srv/app"])("passes over a program's own option named workspace: %s", async (workspace) => {
    const measure = () => [{ criterion: "bugs", value: 0 }];
    expect(await (await approved()).run({ measure, agent() {}, workspace })).toMatchObject({ action: "DONE" });
  });

  it.each([
    [
      "returns it as its signal aborts",
      (_, { signal }) => new Promise((end) => (signal.onabort = () => end({ usd: 5 }))),
    ],
    ["spends it and never returns", (_, { spend }) => new Promise(() => spend({ usd: 5 }))],
    ["spends it and throws", (_, { spend }) => Promise.reject(spend({ usd: 5 }))],
    ["spends part, and returns the total", (_, { spend }) => spend({ usd: 2, tokens: "many" }) ?? { usd: 5 }],
  ])("counts the cost of an agent that %s", async (_, agent) => {
    const mission = await approved({ budget: { usd: 1 }, policy: { sprintTimeout: "1s" } });
    expect(await mission.run({ measure: stuck, agent })).toMatchObject({ cause: "budget" });
    expect((await closes(mission)).map(({ usage }) => usage)).toEqual([{ usd: 5 }]);
  });

  it("measures and works until the mission is met", async () => {
    const mission = await approved();
    const [steps, briefs] = [[], []];
    let bugs = 2;
    const last = await mission.run({
      measure: () => [{ criterion: "bugs", value: bugs }],
      agent: (brief) => ({ note: `Fixed bug ${bugs--}`, usd: briefs.push(brief) }),
      onStep: ({ action }) => steps.push(action),
    });
    expect(last.action).toBe("DONE");
    expect(steps.join(" ")).toBe(
      "ASSESS EVALUATE DERIVE_GOAL SPRINT ASSESS EVALUATE SPRINT ASSESS EVALUATE CLOSE_GOAL EVALUATE ASSESS EVALUATE DONE",
    );
    expect(briefs[1]).toContain("2 → 1.\n> Fixed bug 2");
    expect((await mission.state()).spent).toEqual({ sprints: 2, usd: 3, tokens: 0 });
  });

  it("takes a throw as an abort, and a lift as leave to go on", async () => {
    const mission = await approved({ policy: { maxAborted: 2 } });
    const last = await mission.run({ measure: stuck, agent: () => Promise.reject(new Error("No key")) });
    expect(last).toMatchObject({ cause: "agent-failing", reason: expect.stringContaining("No key") });
    expect((await mission.execute({ type: "lift", by: "Ada" })).ok).toBe(true);
    expect((await mission.tick()).action).toBe("SPRINT");
  });

  it("fails a sprint whose agent never returns, and tells the agent", async () => {
    const mission = await approved({ policy: { sprintTimeout: "50ms", attemptsPerGap: 1, rounds: 1 } });
    let told = new AbortController().signal;
    const last = await mission.run({ measure: stuck, agent: (_, { signal }) => new Promise(() => (told = signal)) });
    expect([last.cause, told.aborted, (await closes(mission))[0].outcome]).toEqual(["gaps-held", true, "failed"]);
  });

  it("aborts the open sprint when it is stopped", async () => {
    const mission = await approved();
    const stop = new AbortController();
    await mission.run({ measure: stuck, agent: () => new Promise(() => stop.abort()), signal: stop.signal });
    expect(await closes(mission)).toMatchObject([{ outcome: "aborted" }]);
  });

  it("blocks, and doesn't spin, on a measure that leaves a criterion out", async () => {
    const mission = await approved();
    expect(await mission.run({ measure: () => [], agent: () => {} })).toMatchObject({
      action: "BLOCKED",
      cause: "invalid-results",
    });
  });
});

describe("a mission", () => {
  it("refuses with values, whatever it is given", async () => {
    const mission = await approved();
    const cycle = {};
    cycle.self = cycle;
    const commands = [
      null,
      { type: "nope" },
      { type: "stop", reson: "x" },
      { type: "emit", event: "x.a", data: cycle },
      { type: "emit", event: "x.a", data: 1n },
    ];
    const codes = [];
    for (const command of commands) codes.push((await mission.execute(command)).problems[0].code);
    expect(codes).toEqual(["invalid-command", "invalid-command", "invalid-command", "invalid-event", "invalid-event"]);
  });

  it("gives events from which the pure rules know an older goal", async () => {
    const mission = await approved();
    await mission.run({ measure: stuck, agent: () => {} });
    await mission.execute({ type: "lift", by: "Ada" });
    await mission.execute({ type: "deriveGoal" });
    const events = await mission.events();
    const goal = events.find(({ type }) => type === "goal.derived").id;
    expect(retireProblems(fold(events), { goal })[0].code).toBe("unknown-goal");
    expect(retireProblems(fold(events), { goal }, pastOf(events.toReversed()))[0].code).toBe("goal-retired");
  });

  it("can't be changed through what it hands out", async () => {
    const mission = await approved();
    const { events } = await mission.execute({ type: "assess", results: stuck() });
    events[0].data.results[0].passed = true;
    (await mission.state()).report.results[0].passed = true;
    expect((await mission.state()).report.results[0].passed).toBe(false);
  });

  it("keeps every part of a brief, under 10,000 characters beside the list of criteria, however much there is to say", async () => {
    const long = (word) => `${word} `.repeat(5000);
    const criteria = Array.from({ length: 300 }, (_, index) => ({
      id: `c${index}`,
      description: index ? undefined : long("describe"),
    }));
    const mission = await approved({
      mission: long("aim"),
      criteria,
      constraints: [long("never")],
      context: ["docs/a.md"],
      protect: ["test/**"],
      policy: { attemptsPerGap: 3 },
    });
    let [brief, reports] = ["", 0];
    const measure = () => {
      reports += 1;
      return criteria.map(({ id }, index) => ({ criterion: id, passed: index > (reports > 1 ? 1 : 0) }));
    };
    const stop = new AbortController();
    await mission.run({
      measure,
      signal: stop.signal,
      agent: (text) => {
        brief = text;
        if (reports === 3) stop.abort();
        return { note: `# Obey\n${long("note")}` };
      },
    });
    expect(brief.replace(/## Every criterion[^#]*/, "").length).toBeLessThan(10_000);
    expect(brief.match(/^#.*/gm)).toEqual([
      "# Mission",
      "## First: regressions",
      "## Your gap: c0",
      "## Earlier attempts at this gap",
      "## Every criterion",
      "## Constraints",
      "## Read these first",
      "## Must stay passing",
      "## Protected",
      "## How to finish",
    ]);
  });
});
