import { expect, it } from "vitest";
import { hostProject } from "./harness.ts";
import { continuations, GOAL, goalOf, SET, sessionScenarios } from "./session-scenarios.ts";

const prompt = (text) => ["-p", text, "--allowedTools", "Bash"];
const resume = (text, id) => [...prompt(text), "--resume", id];
const installed = sessionScenarios("claude", { start: (script) => hostProject("claude", { script }), prompt, resume });

it("restates the goal after a compaction", async () => {
  const repo = await installed([{ shell: `${SET} --max-turns 1` }, "Enough."]);
  await repo.host(prompt("Go"));
  const [{ id }] = repo.json("session", "list").sessions;
  repo.model.play(() => "<summary>Nothing of note.</summary>");
  await repo.host(resume("/compact", id));
  await repo.host(resume("And now?", id));
  expect(repo.model.requests.at(-1).text).toContain("Nothing of note.");
  expect(repo.model.requests.at(-1).text).toContain(`Goal:\n${GOAL}`);
});

it("sets a typed goal though the agent may not, and lets status run without a prompt", async () => {
  const done = "mission session judge --done true --reason Seen";
  const repo = await installed([
    { shell: `${SET} --check false` },
    { shell: "mission session status" },
    "Hm.",
    { shell: done },
  ]);
  await repo.host(["-p", `/mission ${GOAL}`, "--permission-mode", "default"]);
  expect(repo.model.requests[0].text).toContain(`The user's arguments: ${GOAL}`);
  expect(repo.model.requests[2].latest).toContain(`Goal: ${GOAL}`);
  expect(goalOf(repo)).toMatchObject({ text: GOAL, checks: [], state: "achieved", turns_used: 1 });
});

it("lets an agent that has scheduled its next turn stop", async () => {
  const wakeUp = { cron: "0 0 1 6 *", prompt: "/mission continue", recurring: false };
  const repo = await installed([{ shell: `${SET} --check false` }, { tool: { name: "CronCreate", input: wakeUp } }]);
  await repo.host([...prompt("Go"), "CronCreate"]);
  expect(continuations(repo)).toEqual([]);
  expect(goalOf(repo)).toMatchObject({ state: "active", turns_used: 1 });
});
