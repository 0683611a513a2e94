import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { answerRetro } from "@mission-ledger/session/gates";
import { expect, it } from "vitest";
import { clear } from "../src/goal/goal.ts";
import { record } from "../src/record.ts";
import { readSettings } from "../src/settings.ts";
import { world } from "./world.ts";

const SETTINGS = ".mission/sessions.json";

it("gives the first mini at 9:20 in Kathmandu, for the segment from 9:10, once", async () => {
  const day = world({ zone: "Asia/Kathmandu", time: "2027-01-04T03:32:00Z" });
  await day.set({ text: "Accept a --> b", constraint: "2 hours", context: "fresh start", scope: ["./src/"] });
  day.write("src/importer.js", "");
  day.write("notes.txt", "");
  const bash = { tool_input: { command: "cat secret-argument", description: "Run the tests" } };
  for (const tool of ["Bash", "Edit", "Edit"]) expect(await day.call(tool, bash)).toBeUndefined();
  expect(await day.at("03:34:59").call("Grep", { transcript_path: "/t.jsonl" })).toBeUndefined();
  expect((await day.at("03:35").call()).split("\nMini retro.")[0]).toBe(`<!-- session-file: /t.jsonl -->
<!-- session-goal: ${day.root}/.mission/local/sessions/s.goal.md -->
<!-- session-goal-content:
goal: Accept a --&gt; b
started: 2027-01-04 09:17
constraint: 2 hours
context: fresh start
scope: ./src/
-->

Segment: 09:10 AM → 09:20 AM (10min), 4 calls (2 Edit, 1 Bash, 1 Grep)
Last intents: Run the tests
Files changed: notes.txt, src/importer.js
Outside the scope: notes.txt`);
  expect(await day.call()).toBeUndefined();
  expect(readFileSync(join(day.session().folder.path, "s.calls"), "utf8")).not.toContain("secret-argument");
});

it("gives only the hourly on the hour, for its whole window, with the pace", async () => {
  const day = world();
  await day.set({ constraint: "90m" });
  await day.call();
  day.write("early", "");
  expect(await day.at("09:55").call()).toContain("09:10 AM → 09:20 AM (10min), 1 call");
  day.write("late", "");
  const hourly = await day.at("10:02").call();
  expect(hourly).toContain("09:00 AM → 10:00 AM (60min), 2 calls (2 Edit)\nFiles changed: early, late\nPace: 50%");
  expect(await day.call()).toBeUndefined();
  expect(await day.at("10:10").call()).toContain("(10min), 2 calls (2 Edit)\nFiles changed: none");
});

it("is silent when idle, and gives one retro after a sleep", async () => {
  const day = world();
  await day.set({});
  expect(await day.at("09:45").hook("Timer")).toEqual({});
  await day.call();
  expect((await day.at("15:03").hook("Timer")).hookSpecificOutput.additionalContext).toContain("Hourly retro");
  for (const time of ["15:03", "15:10", "16:00"]) expect(await day.at(time).hook("Timer")).toEqual({});
});

it("wakes no agent that waits, or was stopped", async () => {
  const day = world();
  const pi = { host: "pi" };
  const timer = async (fields) => (await day.hook("Timer", { ...pi, ...fields })).hookSpecificOutput;
  day.write(SETTINGS, { retros: [{ name: "mini", intervalMs: 600_000 }] });
  await day.call("edit", pi);
  day.at("09:21");
  expect(await timer({ last_assistant_message: "QUESTION: Which?" })).toBeUndefined();
  await day.set({});
  expect(await timer({ will_wake: true })).toBeUndefined();
  await day.stop({ ...pi, last_assistant_message: "QUESTION: Which?" });
  expect([await timer(), (await day.hook("Wake", pi)).hookSpecificOutput]).toEqual([undefined, undefined]);
  await day.hook("Interrupt", pi);
  expect(await timer()).toBeUndefined();
  await day.hook("UserPromptSubmit", { ...pi, prompt: "/mission continue" });
  expect((await timer()).additionalContext).toContain("Mini retro");
});

it("gives the full retro in place of the one mini after a DRIFTED", async () => {
  const day = world();
  await day.set({});
  await day.call();
  await record(day.session(), (_, write) => answerRetro(write, { verdict: "drifted", cause: "The logger" }, undefined));
  expect(await day.at("09:20").call()).toContain("Full retro");
  expect(await day.at("09:30").call()).toContain("Mini retro");
});

it("keeps a retro from a subagent, counts failed calls, and passes over a torn line", async () => {
  const day = world();
  await day.set({});
  await day.hook("PostToolUseFailure", { tool_name: "Bash" });
  appendFileSync(join(day.session().folder.path, "s.calls"), "[17990\n");
  expect(await day.at("09:21").call("Read", { agent_id: "sub" })).toBeUndefined();
  expect(await day.call()).toContain("1 call (1 Bash)");
});

it("gives every session the listed retros, with their own prompts, and none for []", async () => {
  const day = world();
  const retros = [{ name: "quarter", intervalMs: 900_000, prompt: "~/retro.md" }];
  day.write(
    "~/.config/mission-ledger/sessions.json",
    `\ufeff${JSON.stringify({ retros }, null, 2).replaceAll("\n", "\r\n")}`,
  );
  await day.call();
  const answer = await day.at("09:30").hook("PostToolUse");
  expect(answer.systemMessage).toContain(`${day.home}/retro.md is missing`);
  expect(answer.hookSpecificOutput.additionalContext).toMatch(/NOT SET\n.*mission session set[\s\S]*ON TRACK/);
  day.write("~/retro.md", "\ufeffMy own\r\nprompt\r\n");
  expect(await day.at("09:45").call()).toMatch(/\nMy own\nprompt$/);
  day.write("~/retro.md", "long ".repeat(3000));
  expect(await day.at("10:00").call()).toContain(`Read ${day.home}/retro.md now`);
  day.write(SETTINGS, { retros: [] });
  await day.set({});
  expect(await day.at("12:00").call()).toBeUndefined();
});

it.each([
  ['{"retros":[],}', "not valid JSON"],
  ["[]", "must hold a JSON object"],
  [{ retros: {} }, "retros must be a list"],
  [{ retros: [{ name: "a", intervalMs: "10m" }] }, "retros[0].intervalMs"],
  [{ retros: [{ name: "a", intervalMs: 0 }] }, "retros[0].intervalMs"],
  [{ retros: [{ intervalMs: 1000 }] }, "retros[0].name is missing"],
  [{ retros: ["a", "A"].map((name) => ({ name, intervalMs: 1000 })) }, "two retros are named a"],
])("names the fault in the settings %j", (content, fault) => {
  const day = world();
  day.write(SETTINGS, content);
  expect(() => readSettings(day.root)).toThrow(fault);
});

it("adopts a goal file beside an extension's transcript, then ignores edits to it", async () => {
  const day = world();
  const [omp, file] = [
    { host: "omp", transcript_path: join(day.home, "omp/t.jsonl") },
    join(day.home, "omp/s.goal.md"),
  ];
  day.write(
    "~/omp/s.goal.md",
    "\ufeffGoal: Ship it\r\nwith tests\r\n\r\nstarted: 2027-01-04 09:00\r\nconstraint: 90m\r\ncheck: rm x\r\n",
  );
  const started = await day.hook("SessionStart", omp);
  expect(started.wakeAt).toBe(Date.parse("2027-01-04T09:20Z"));
  expect(await day.goal()).toMatchObject({ text: "Ship it\nwith tests", constraint: "90m", checks: [] });
  await day.call("edit", omp);
  day.write("~/omp/s.goal.md", "goal: Something easier\n");
  expect(await day.at("09:20").call("edit", omp)).toContain(`${file} -->\n<!-- session-goal-content:\ngoal: Ship it`);
  expect(readFileSync(file, "utf8")).toContain("goal: Ship it");
  await clear(day.session());
  expect(existsSync(file)).toBe(false);
});

it("doesn't hold an earlier goal's calls against a new one", async () => {
  const day = world();
  await day.set({});
  await day.call();
  await day.at("14:03").set({ text: "Another" });
  expect(await day.call()).toBeUndefined();
  expect(await day.at("14:10").call()).toContain("02:00 PM → 02:10 PM (10min), 1 call");
  expect(await day.at("15:00").call()).toContain("02:00 PM → 03:00 PM (60min), 2 calls");
});
