import { expect, it } from "vitest";
import { extensionScenarios } from "./extension-scenarios.ts";
import { hostProject } from "./harness.ts";
import { GOAL, goalOf, sessionScenarios } from "./session-scenarios.ts";

const prompt = (text) => ["--approve", "-p", text];
const resume = (text) => ["--continue", ...prompt(text)];
const installed = sessionScenarios("pi", { start: (script) => hostProject("pi", { script }), prompt, resume });
extensionScenarios(installed, ["--approve"]);

it("pauses the goal at an API error, and says so", async () => {
  const repo = await installed(() => ({ error: "bad-request" }));
  expect((await repo.host(prompt(`/mission ${GOAL}`))).stderr).toContain("An API error ended the turn");
  expect(goalOf(repo).state).toBe("paused");
});
