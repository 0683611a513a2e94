import { waitsFor } from "@mission-ledger/core/order";
import { readMission } from "@mission-ledger/core/read-mission";
import { describe, expect, it } from "vitest";
import { draft, story } from "../story.ts";

/** Every criterion fails, and has these keys. */
function ordered(keys, policy = {}) {
  const criteria = Object.entries(keys).map(([id, own]) => ({ id, ...own }));
  const failing = criteria.filter(({ review }) => !review).map(({ id }) => id);
  return story({ failing, ...policy, mission: { criteria } });
}
const fixing =
  (...ids) =>
  (gap) => ({ fixes: ids.includes(gap) ? [gap] : [] });

describe("after", () => {
  it("holds a gap until those that it names pass", () => {
    const night = ordered({ ui: { after: ["api"] }, api: { after: ["db"] }, db: {} }).run(fixing("ui", "api", "db"));
    expect([night.worked, night.next().action]).toEqual([["db", "api", "ui"], "DONE"]);
  });

  it("is freed by no round, uses no patience, and the block names what it waits for", () => {
    const night = ordered({ ui: { after: ["api"] }, api: {} }, { attemptsPerGap: 1, patience: 3 }).run(fixing("ui"));
    expect(night.worked).toEqual(["api", "api", "api"]);
    expect(night.next()).toMatchObject({ cause: "stalled", reason: expect.stringContaining("ui waits for api.") });
    expect(night.lift().codes("deriveGoal", { pick: ["ui"], by: "Ada" })).toEqual(["gap-held"]);
  });

  it("is freed by a skip, unless it comes after all", () => {
    const night = ordered({ last: { after: "all" }, ui: { after: ["api"] }, api: {} })
      .skip("api")
      .run(fixing("ui", "last"));
    expect(night.worked).toEqual(["ui"]);
    expect(night.next()).toMatchObject({ cause: "skipped", reason: expect.stringContaining("last waits for api.") });
  });

  it.each([
    [{ a: ["nope"] }, "names nope"],
    [{ a: ["a"] }, "a after a"],
    [{ a: ["b"], b: "all" }, "a after b after a"],
  ])("refuses %j", (afters, message) => {
    const criteria = Object.entries(afters).map(([id, after]) => ({ id, after }));
    expect(readMission({ mission: "x", criteria }).faults).toEqual([
      { path: ["criteria", 0, "after"], message: expect.stringContaining(message) },
    ]);
  });

  it("finds a cycle behind a sound criterion, and names only those in it", () => {
    const criteria = [
      { id: "a", after: ["b", "c"] },
      { id: "b" },
      { id: "c", after: ["b", "d"] },
      { id: "d", after: ["c"] },
    ];
    expect(readMission({ mission: "x", criteria }).faults).toEqual([
      { path: ["criteria", 2, "after"], message: "makes a cycle, so none of these could start: c after d after c" },
    ]);
  });

  it("holds a gap before anything is measured, and tells whoever picks it why", () => {
    const criteria = [{ id: "ui", after: ["api"] }, { id: "api" }];
    const night = draft({ failing: ["ui", "api"], mission: { criteria } }).approve();
    expect(waitsFor(night.state, "ui")).toEqual(["api"]);
    expect(night.look().refusal("deriveGoal", { pick: ["ui"], by: "Ada" })).toBe(
      "gap-held: ui comes after api, which must pass first.",
    );
  });
});

describe("a manual step", () => {
  const key = { review: "Create an API key", manual: true };

  it("starts no sprint, and awaits accept before DONE", () => {
    const night = ordered({ key, code: {} }).run(fixing("code"));
    expect(night.of("key").review).toEqual({ state: "claimed" });
    expect([night.worked, night.next()]).toMatchObject([["code"], { cause: "needs-review", gaps: ["key"] }]);
    expect(night.do("accept", { by: "Ada", criterion: "key" }).next().action).toBe("DONE");
  });

  it("holds what comes after it until it is accepted", () => {
    const night = ordered({ key, code: { after: ["key"] } }).run(fixing("code"));
    expect([night.worked, night.next()]).toMatchObject([[], { cause: "needs-review", gaps: ["key"] }]);
    expect(night.do("accept", { by: "Ada", criterion: "key" }).run(fixing("code")).worked).toEqual(["code"]);
  });

  it("is the one that a block asks for, of several, if work waits for it", () => {
    const night = ordered({ domain: key, key, code: { after: ["key"] } }).run();
    expect(night.next()).toMatchObject({ gaps: ["key"], hint: "mission accept key" });
  });
});
