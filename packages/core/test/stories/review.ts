import { isAccepted } from "@mission-ledger/core/review";
import { describe, expect, it } from "vitest";
import { story } from "../story.ts";

const README = { by: "Ada", criterion: "readme" };
const unwritten = (setting) => story({ failing: [], reviews: ["readme"], ...setting });
const written = (setting) => unwritten(setting).run();

describe("a review", () => {
  it("fails until a sprint for it closes done, whatever is supplied", () => {
    const night = unwritten()
      .derive()
      .attempt({ outcome: "failed" })
      .assess({ results: [{ criterion: "readme", passed: true }] });
    expect(night.data.results).toEqual([{ criterion: "readme", passed: false, cause: "no sprint has done it yet" }]);
    expect(night.attempt().assess().data.results).toEqual([{ criterion: "readme", passed: true }]);
  });

  it("is not claimed by a sprint for another gap", () => {
    expect(
      unwritten({ failing: ["lint"] })
        .derive()
        .sprint()
        .having("review"),
    ).toEqual([]);
  });

  it("is done once a person accepts it", () => {
    const night = written().do("accept", { ...README, reason: "Clear enough" });
    expect(night.wrote).toEqual([
      ["review.accepted", "Ada", { criterion: "readme", reason: "Clear enough", sprints: 1 }],
    ]);
    expect(night.next().action).toBe("DONE");
    expect(night.do("accept", README).wrote).toEqual([]);
  });

  it("is only claimed until then", () => {
    expect(written().of("readme").review).toEqual({ state: "claimed" });
    expect(isAccepted(unwritten().state, "readme")).toBe(false);
  });

  it("adds a rejection to the work that a report must have seen", () => {
    expect(written().do("reject", README).next().command.seen).toBe(5);
  });

  it("is accepted one criterion at a time", () => {
    const night = written({ reviews: ["readme", "guide"] }).do("accept", README);
    expect(night.next()).toMatchObject({ cause: "needs-review", gaps: ["guide"] });
  });

  it("fails again when a person rejects it", () => {
    const night = written().do("reject", { ...README, reason: "No example" });
    expect(night.wrote).toEqual([["review.rejected", "Ada", { criterion: "readme", reason: "No example" }]]);
    expect(night.of("readme").review).toEqual({ state: "rejected", reason: "No example" });
    expect(night.next().action).toBe("ASSESS");
    expect(night.assess().data.results).toEqual([
      { criterion: "readme", passed: false, cause: "rejected by a person" },
    ]);
    expect(night.run().next().cause).toBe("needs-review");
    expect(night.do("reject", README).of("readme").review).toStrictEqual({ state: "rejected" });
  });

  it("is owed again after any later sprint", () => {
    const night = written({ passing: ["tests"] })
      .do("accept", README)
      .look({ breaks: ["tests"] });
    expect(night.run(() => ({ fixes: ["tests"] })).next().cause).toBe("needs-review");
  });

  it("outlives a new baseline only if its question does", () => {
    const night = written({ passing: ["tests"] })
      .do("accept", README)
      .newBaseline();
    expect(night.run().next().action).toBe("DONE");
    const asking = (...criteria) =>
      night.branch().approve({ mission: { mission: "Tidy up", criteria: [{ id: "tests" }, ...criteria] } });
    expect(asking({ id: "readme", review: "Is it short?" }).having("review")).toEqual([]);
    expect(asking().having("review")).toEqual([]);
  });

  it("takes an acceptance that gives no count of sprints as of now", () => {
    expect(written().forge("review.accepted", { criterion: "readme" }).next().action).toBe("DONE");
  });

  it("can't be judged before a sprint has done it", () => {
    expect(unwritten().refusal("accept", README)).toBe(
      "nothing-to-review: No sprint has done readme since it last failed. → mission run",
    );
  });

  it("is the only kind of criterion that a person judges", () => {
    expect(story().refusal("reject", README)).toBe(
      "unknown-review: readme is not a review criterion. The mission has none.",
    );
    expect(unwritten({ failing: ["lint"] }).refusal("accept", { by: "Ada", criterion: "lint" })).toBe(
      "unknown-review: lint is not a review criterion. Those are: readme.",
    );
  });

  it("is not made of a check by a branch on which it was one", () => {
    const night = story({ failing: [], passing: ["readme"] }).forge("review.rejected", { criterion: "readme" });
    expect(night.having("review")).toEqual([]);
  });

  it("stays accepted through an edit that leaves its question as it was", () => {
    const night = written().do("accept", README);
    night.approve({ mission: { ...night.mission, criteria: [{ ...night.mission.criteria[0], title: "The README" }] } });
    expect([night.run().next().action, night.worked]).toEqual(["DONE", ["readme"]]);
  });

  it("that a judge handed to a person does not outlive an edit of what the judge is asked", () => {
    const night = story({ failing: [], judged: ["readme"] }).assess({
      results: [{ criterion: "readme", passed: true, unsure: true }],
    });
    expect(night.having("review")).toEqual(["readme"]);
    night.approve({ mission: { ...night.mission, criteria: [{ id: "readme", judge: "It is short." }] } });
    expect(night.having("review")).toEqual([]);
  });
});
