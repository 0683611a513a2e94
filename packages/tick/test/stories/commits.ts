import { describe, expect, it } from "vitest";
import { story } from "../../../core/test/story.ts";
import { blocked } from "./blocked.ts";

describe("when everything passes", () => {
  const met = () => story({ failing: [], passing: ["tests"] });

  it("work that no commit holds stands in the way of DONE", () => {
    const reason =
      "The checks pass on work that no commit holds: a.js. Commit it, or mend the cause and run again. A hook refused it.";
    expect(met().next({ uncommitted: { files: ["a.js"], cause: "A hook refused it." } })).toEqual(
      blocked("uncommitted", reason, { files: ["a.js"], hint: "mission run" }),
    );
  });

  it("DONE names what was left out of the commits on purpose", () => {
    expect(met().next({ leftOut: ["dist"] }).reason).toBe(
      "Every criterion passes. A clone lacks what was left out of the commits: dist.",
    );
  });
});
