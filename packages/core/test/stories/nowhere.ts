import { describe, expect, it } from "vitest";
import { lessonsIn } from "../../src/lessons.ts";
import { isStuck } from "../../src/nowhere.ts";
import { minutesIn, story } from "../story.ts";

const IDLE = { changedFiles: false, note: "I lack the key" };
const WORKED = { changedFiles: true, landed: true };
const refused = (kind, more) => ({ changedFiles: true, findings: [{ kind, files: ["a.test.js"], ...more }] });
const after = (...closings) => closings.reduce((night, closing) => night.turn(closing), story());
const stuck = (night) => isStuck(night.state, "lint");
const agents = (...agent) => ({ mission: { agent } });

describe("going nowhere", () => {
  it("blocks after three sprints that change nothing, with the agent's last words", () => {
    expect(stuck(after(IDLE, IDLE))).toBe(false);
    const night = after(IDLE, IDLE, { changedFiles: false }).follow();
    expect(night.next()).toMatchObject({ cause: "stalled", reason: expect.stringContaining("I lack the key") });
    expect(night.codes("deriveGoal", { by: "Ada", pick: ["lint"] })).toEqual(["gap-held"]);
    expect(night.lift().turns(2, IDLE).worked).toHaveLength(5);
  });

  it.each(["tampered", "weakened", "too-large", "commit-refused"])("counts the same `%s`, and not another", (kind) => {
    const other = refused(kind, { files: ["b.test.js"], detail: "b is wrong" });
    expect(stuck(after(refused(kind), IDLE, refused(kind)))).toBe(true);
    expect(stuck(after(IDLE, other, other))).toBe(true);
    expect(stuck(after(refused(kind), IDLE, other))).toBe(false);
    expect(stuck(after(refused(kind), other, other))).toBe(false);
  });

  it("knows a hook's refusal again, whatever time it took", () => {
    const took = (detail) => refused("commit-refused", { detail, files: [detail] });
    expect(stuck(after(took("1 failed in 0.3s"), took("1 failed in 12.5s"), took("1 failed in 90ms")))).toBe(true);
    expect(stuck(after(took("3 failed in 0.3s"), took("2 failed in 0.3s"), took("1 failed in 0.3s")))).toBe(false);
  });

  it("starts the count again after real work, or progress", () => {
    expect(stuck(after(IDLE, IDLE, WORKED, IDLE, IDLE))).toBe(false);
    expect(stuck(after(IDLE, IDLE, { ...IDLE, landed: true }))).toBe(false);
    const night = story({ failing: [], values: { lint: 9 } });
    for (const lint of [8, 7, 6]) night.turn({ ...refused("tampered"), landed: true }, { values: { lint } });
    expect(stuck(night)).toBe(false);
  });

  it("never counts an abort, a question, bad luck, or a mission with no files", () => {
    const unlucky = ["no-gain", "judge-refused"].map((kind) => ({ findings: [{ kind }] }));
    for (const closing of [{ outcome: "aborted" }, { question: "Which?" }, { changedFiles: undefined }, ...unlucky])
      expect(stuck(after(IDLE, IDLE, { ...IDLE, ...closing }))).toBe(false);
    expect(stuck(after(IDLE, IDLE, { ...IDLE, outcome: "aborted" }, IDLE))).toBe(true);
  });

  it("never counts a judge's no to work that has landed", () => {
    const judged = () => story({ failing: [], judged: ["lint"] });
    expect(stuck(judged().turn(WORKED).turns(4, IDLE))).toBe(false);
    expect(stuck(judged().turns(3, IDLE))).toBe(true);
  });

  it("moves to the next agent, which gets three sprints and a patience of its own", () => {
    const night = story({ attemptsPerGap: 9, patience: 3, ...agents("./a", "./b", "./c") }).turns(9, IDLE);
    expect(night.plans.map(({ agent }) => agent)).toEqual([0, 0, 0, 1, 1, 1, 2, 2, 2]);
    expect(night.follow().next().cause).toBe("stalled");
    const short = story(agents("./a", "./b")).turns(5, IDLE);
    expect([short.plans.map(({ agent }) => agent), stuck(short)]).toEqual([[0, 0, 1, 1, 1], true]);
  });

  it("renews the patience once for each agent that a retired goal moves a gap to", () => {
    expect(story({ patience: 4, ...agents("./a", "./b", "./c") }).run().worked).toHaveLength(2 + 2 + 4);
  });

  it("holds nothing against a gap's agent for what a weaker one did in its place", () => {
    const night = story({ attemptsPerGap: 9, ...agents("./a", "./b") }).turns(3, IDLE);
    night.turn({ outcome: "aborted", retryAt: minutesIn(600) }).turns(3, IDLE);
    expect([night.plans.at(-1).agent, stuck(night)]).toEqual([0, false]);
  });

  it("waits while other gaps are worked on, until code lands", () => {
    const night = story({ failing: ["lint", "docs"], attemptsPerGap: 9 });
    night.turn(IDLE).turn({ changedFiles: true }).turns(2, IDLE);
    expect(night.turn({ changedFiles: true }).worked).toEqual(["lint", "docs", "lint", "lint", "docs"]);
    expect(stuck(night.turn(WORKED))).toBe(false);
  });

  it("is freed by a hint, an approval or other files, and not by the same files", () => {
    const night = () => after(IDLE, IDLE, IDLE).look({}, { tree: "one" });
    const ways = [night().hint(), night().hint("lint"), night().approve(), night().look({}, { tree: "two" })];
    expect(ways.map(stuck)).toEqual([false, false, false, false]);
    expect([night().look({}, { tree: "one" }), night().look()].map(stuck)).toEqual([true, true]);
  });

  it("names what waits for the gap, and its lift undoes no skip", () => {
    const criteria = [{ id: "lint" }, { id: "docs", after: ["lint"] }, { id: "types" }];
    const night = story({ failing: ["lint", "docs", "types"], mission: { criteria } }).skip("types");
    expect(night.turns(3, IDLE).follow().next()).toMatchObject({
      cause: "stalled",
      reason: expect.stringContaining("docs waits for lint"),
    });
    expect(night.lift().data.gaps).toEqual(["lint"]);
  });

  it("counts only sprints in a row, and work that is kept aside for another cause is real work", () => {
    const [noGain, regressed] = [refused("no-gain"), refused("regressed")];
    expect([stuck(after(IDLE, IDLE, noGain, IDLE)), stuck(after(regressed, regressed, regressed))]).toEqual([
      false,
      false,
    ]);
  });

  it("knows a refusal again by its files in any order, beside other refusals, and whatever the clock said", () => {
    const of = (...files) => refused("tampered", { files });
    expect([
      stuck(after(of("a", "b"), of("b", "a"), of("a", "b"))),
      stuck(after(of("a", "b"), of("ab"), of("a", "b"))),
    ]).toEqual([true, false]);
    const both = { changedFiles: true, findings: [...of("a").findings, { kind: "too-large", files: ["dump"] }] };
    expect(stuck(after(of("a"), of("a"), both))).toBe(true);
    const at = (time) => refused("commit-refused", { detail: `[${time}] 1 failed` });
    expect(stuck(after(at("09:58:01"), at("10:03:47"), at("10:14:22")))).toBe(true);
  });

  it("counts though earlier work landed, unless a judge refuses that very work", () => {
    expect(stuck(after(WORKED, IDLE, IDLE, IDLE))).toBe(true);
    const night = story({ failing: ["docs"], judged: ["lint"] }).turn(WORKED, { fixes: ["docs"] });
    expect(stuck(night.turns(3, IDLE))).toBe(true);
  });

  it("goes on counting while other gaps' work lands, and is not freed by work that doesn't", () => {
    const night = story({ failing: ["lint", "docs"], attemptsPerGap: 9 });
    night.turn(IDLE).look({}, { tree: "one" }).turn(WORKED).look({}, { tree: "two" }).turns(2, IDLE);
    expect([stuck(night), stuck(night.turn({ changedFiles: true }))]).toEqual([true, true]);
  });

  it("gives the next agent tries of its own, and counts the last one's goal as failed", () => {
    const night = story({ attemptsPerGap: 3, ...agents("./a", "./b", "./c") }).turns(4, IDLE);
    expect([night.plans.at(-1).agent, night.count("goal.retired")]).toEqual([1, 0]);
    expect(story({ attemptsPerGap: 3, maxRetired: 9 }).turns(3, IDLE).follow().state.retiredInARow).toHaveLength(1);
  });

  it("is no reason for a lift once a person has skipped the gap", () => {
    const night = story({ failing: ["lint", "docs"], gapsPerGoal: 1, attemptsPerGap: 9 })
      .turns(3, IDLE)
      .skip("lint");
    expect([stuck(night), night.codes("lift", { by: "Ada" })]).toEqual([true, ["nothing-to-lift"]]);
  });
});

describe("a lesson", () => {
  const texts = ({ state }) => state.lessons.map(({ text }) => text);

  it("is read from each line that starts with LEARNED:, however Markdown dresses it, and not from a quote", () => {
    const message =
      "Done.\r\nLEARNED: one\r\n- **LEARNED:** two\n**LEARNED: three**\n> LEARNED: old\nI LEARNED: no\nLEARNED:\nno";
    expect(lessonsIn(message)).toEqual(["one", "two", "three"]);
  });

  it("is one short line, kept once, among the newest 20", () => {
    const night = after({ learned: ["Use\npnpm", " ", "none", "x".repeat(999)] });
    expect(texts(night).map(({ length }) => length)).toEqual([8, 300]);
    night.turn({ learned: Array.from({ length: 19 }, (_, index) => `${index}`) }).turn({ learned: ["0", "new"] });
    expect([texts(night).length, texts(night)[0], texts(night).slice(-2)]).toEqual([20, "1", ["0", "new"]]);
  });

  it("goes with the hints, unless the clear never saw it", () => {
    const night = after({ learned: ["old"] });
    const other = night.branch().turn({ learned: ["new"] });
    expect(texts(night.hint().do("clearHints", { by: "Ada" }))).toEqual([]);
    expect(texts(night.merge(other))).toEqual(["new"]);
    expect(texts(other.forge("hints.cleared", { hints: [] }))).toEqual(["old", "new"]);
    expect(story().hint().do("clearHints", { by: "Ada" }).data).not.toHaveProperty("learned");
  });

  it("may be an item of a list, and is none if it says so", () => {
    expect(lessonsIn("10.  LEARNED: one \n*  **LEARNED**: two\nNo. LEARNED: no")).toEqual(["one", "two"]);
    expect(texts(after({ learned: ["one", "Nothing."] }, { learned: ["one"] }))).toEqual(["one"]);
    expect(
      after()
        .derive()
        .attempt({ learned: [..."abcdefghijklmnopqrstu"] }).data.learned,
    ).toHaveLength(20);
  });
});
