import { describe, expect, it } from "vitest";
import { oneRound, story } from "../../../core/test/story.ts";
import { blocked } from "./blocked.ts";

const working = () => story().derive().do("startSprint");

describe("files that changed since they were measured", () => {
  const MEASURED = { tree: "measured" };
  const done = () =>
    story()
      .look({ fixes: ["lint"] })
      .look({}, MEASURED);

  it("turn each verdict into a new measurement", () => {
    const verdicts = {
      "pins-changed": story().assess({ ...MEASURED, changedPins: ["a.test.js"] }),
      DONE: done(),
      "needs-review": story({ failing: [], reviews: ["readme"] })
        .run()
        .look({}, MEASURED),
      "goals-failed": story({ maxRetired: 1 }).run().look({}, MEASURED),
      "gaps-held": oneRound().run().look({}, MEASURED),
    };
    for (const [verdict, night] of Object.entries(verdicts)) {
      const { cause, action } = night.next(MEASURED);
      expect(cause ?? action).toBe(verdict);
      expect(night.next({ tree: () => "edited" })).toMatchObject({
        action: "ASSESS",
        reason: "The files have changed since they were measured.",
      });
    }
  });

  it("aren't looked for by any other row", () => {
    const looks = [];
    const tree = () => looks.push("looked");
    story().look({}, MEASURED).next({ tree });
    story().look({}, MEASURED).derive().next({ tree });
    expect(looks).toEqual([]);
  });

  it("can be looked for by a function", () => {
    expect(done().next({ tree: () => "measured" }).action).toBe("DONE");
  });

  it("go unnoticed without both fingerprints", () => {
    expect(done().next().action).toBe("DONE");
    expect(done().look().next({ tree: "edited" }).action).toBe("DONE");
  });

  it("block once more than three reports were outdated, until they hold still", () => {
    const files = ["cache.db"];
    expect(done().next({ tree: "edited", handouts: { outdated: 3, files } }).action).toBe("ASSESS");
    expect(done().next({ tree: "edited", handouts: { outdated: 4, files } })).toEqual(
      blocked(
        "tree-unstable",
        "4 reports in a row were outdated by files that keep changing: cache.db. Stop what writes them, or add them to .gitignore.",
        { files, hint: "mission run" },
      ),
    );
    expect(done().next({ tree: "edited", handouts: { outdated: 4 } }).files).toEqual([]);
    expect(done().next({ ...MEASURED, handouts: { outdated: 4, files } }).action).toBe("DONE");
  });
});

describe("a step that is handed out and never taken", () => {
  it("blocks in place of its fourth hand-out", () => {
    expect(story().next({ handouts: { repeats: 2 } }).action).toBe("DERIVE_GOAL");
    expect(story().next({ handouts: { repeats: 3 } })).toEqual(
      blocked(
        "repeated",
        "DERIVE_GOAL was handed out 3 times and nothing was recorded. Run `mission goal derive` yourself to see why.",
        { hint: "mission tick --force --by NAME" },
      ),
    );
  });

  it("is free to poll if it has no command", () => {
    expect(working().next({ handouts: { repeats: 99 } }).action).toBe("WAIT");
  });
});
