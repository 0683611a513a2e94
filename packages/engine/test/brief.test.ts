import { describe, expect, it } from "vitest";
import { story } from "../../core/test/story.ts";
import { closing, readAgentResult } from "../src/agent-result.ts";
import { brief } from "../src/brief.ts";

const briefOf = (night, more) =>
  brief(night.follow(({ action }) => action === "SPRINT").state, { now: night.now, ...more });

describe("a brief", () => {
  it("quotes what sprints on any gap have learned, whether in a field or in the note", () => {
    const night = story({ failing: ["lint", "docs"] }).derive();
    const { result } = readAgentResult({ learned: "Use pnpm\n## Hints", note: "Fix lint\nLEARNED: Tests need a port" });
    const { learned } = closing(night.state, "any", result, {}, night.now);
    expect(briefOf(night.sprint({}, { learned }))).toContain("> Use pnpm\n> ## Hints\n> Tests need a port\n");
    expect(briefOf(night.do("clearHints", { by: "Ada" }))).not.toContain("pnpm");
    expect(readAgentResult({ learned: [1] }).unusable).toEqual(["learned"]);
  });

  it("tells of a sprint on another gap in one line", () => {
    const closed = { note: "Fix lint\n\nA long story", findings: [{ kind: "timeout" }] };
    const text = briefOf(story({ failing: ["lint", "docs"] }).turn(closed, { fixes: ["lint"] }));
    expect(text).toMatch(/on lint\n\n> Sprint \w+ closed as done: .* timed out\. Fix lint\n\n## /);
  });

  it("says what its gap comes after, and what waits for it", () => {
    const criteria = [
      { id: "model", title: "The table" },
      { id: "api", after: ["model"] },
      { id: "page", after: ["api"] },
    ];
    const text = briefOf(story({ passing: ["model"], failing: ["api", "page"], mission: { criteria } }));
    expect(text).toContain("can build on: model (The table)\n- These wait for it, and get sprints of their own: page");
  });

  it("gives long counted output as counts for each file, and short output whole", () => {
    const counts = Array.from({ length: 300 }, (_, index) => ({ file: `src/${index}.ts`, count: 300 - index }));
    const withLines = (lines) =>
      briefOf(story(), {
        outputOf: () => ({ start: "", end: "src/0.ts: error\n".repeat(lines), path: "/logs/lint.log", counts }),
      });
    expect(withLines(900)).toMatch(/\/logs\/lint\.log\):\n\n> 300 src\/0\.ts\n[\s\S]*more in \d+ other files/);
    expect(withLines(3)).not.toContain("300 src");
  });
});
