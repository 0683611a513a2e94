import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { judgeGoal } from "@mission-ledger/session/gates";
import { commandIn } from "@mission-ledger/session/typed-command";
import { describe, expect, it, vi } from "vitest";
import { allGrades } from "../src/intent/grades.ts";
import { record } from "../src/record.ts";
import { activeGoal, resolveSession } from "../src/resolve.ts";
import { statusLineFor } from "../src/status-line.ts";
import { world } from "./world.ts";

const JOB = { id: "b1", type: "shell", status: "running", description: "Build the fixtures" };

/** A `world` with a Claude Code transcript, whose entries are as version 2.1.358 writes them. */
function conversation() {
  const day = world();
  const transcript_path = join(day.home, "transcript.jsonl");
  const hook = (event, fields) => day.hook(event, { transcript_path, ...fields });
  const log = (entry) =>
    appendFileSync(transcript_path, `${JSON.stringify({ ...entry, timestamp: day.after(1).now() })}\n`);
  return {
    ...day,
    hook,
    log,
    stop: (fields) => hook("Stop", fields),
    type: (prompt, fields) => hook("UserPromptSubmit", { prompt, ...fields }),
    escape: () =>
      log({ type: "user", message: { content: [{ type: "text", text: "[Request interrupted by user]" }] } }),
    judge: (verdict) => record(day.session(), (state, write) => judgeGoal(state, write, { verdict, reason: "Seen" })),
    line: () => statusLineFor(JSON.stringify({ session_id: "s", transcript_path }), day.root, day.now, false),
    pages() {
      const folder = join(day.root, ".mission/local");
      const paths = readdirSync(folder, { recursive: true }).filter((path) => /^archive.*\.md$/.test(path));
      return paths.map((path) => readFileSync(join(folder, path), "utf8"));
    },
  };
}

it("lets a check that passed from the start refuse done, and never grant it", async () => {
  const day = conversation();
  await day.set({ checks: ["test ! -f broken || { mv broken mended; false; }"] });
  await day.judge("not-done");
  expect(await day.stop()).toMatchObject({ decision: "block", systemMessage: expect.stringContaining("can't grant") });
  day.write("broken", "");
  expect((await day.stop()).reason).toContain("fails (exit 1)");
  expect((await day.stop()).reason).toContain("The checks pass again");
  await day.judge("done");
  expect((await day.stop()).systemMessage).toMatch(/says that the goal is done.*\nNo grade/);
});

describe("a wait", () => {
  it("for a background job costs no turn, however often the agent stops", async () => {
    const day = conversation();
    await day.set({ checks: ["false"] });
    for (let stop = 0; stop < 5; stop += 1)
      expect(await day.stop({ background_tasks: [JOB] })).toEqual({
        systemMessage: expect.stringContaining('waits for "Build the fixtures"'),
      });
    expect(await day.line()).toBe("mission: 0 of 20 turns · waiting for a job · Fix the importer");
    expect((await day.stop({ background_tasks: [{ ...JOB, status: "completed" }] })).reason).toContain("turn 1 of 20");
  });

  it("for a server that never ends is called off by /mission continue, or by passing checks", async () => {
    const day = conversation();
    await day.set({ checks: ["test -f fixed"] });
    day.log({ type: "user", toolUseResult: { backgroundTaskId: JOB.id } });
    await day.stop({ background_tasks: [JOB] });
    day.after(60);
    await day.type("/mission continue");
    expect((await day.stop({ background_tasks: [JOB] })).decision).toBe("block");
    day.write("fixed", "");
    expect((await day.stop({ background_tasks: [{ ...JOB, id: "b2" }] })).systemMessage).toContain("is achieved");
  });

  it("for an answer needs a line that starts with QUESTION:, and ends with the answer", async () => {
    const day = conversation();
    await day.set({});
    expect((await day.stop({ last_assistant_message: "Shall I go on?" })).decision).toBe("block");
    expect(await day.stop({ last_assistant_message: "Two ways.\r\n**QUESTION:** Inside quotes too?" })).toEqual({
      systemMessage: 'mission: The goal waits for your answer: "Inside quotes too?"',
    });
    await day.type("Yes");
    expect(await day.line()).toContain("1 of 20 turns · active");
    expect((await day.stop()).reason).toContain("turn 2 of 20");
  });
});

it("leaves an agent in plan mode alone, and goes on afterwards", async () => {
  const day = conversation();
  await day.set({ checks: ["echo run >> runs; false"] });
  await day.hook("PostToolUse");
  day.log({ type: "turn_context", payload: { collaboration_mode: { mode: "plan" } } });
  for (const planning of [{ permission_mode: "plan" }, { host: "codex" }]) {
    expect(await day.after(600).hook("PostToolUse", { permission_mode: "plan" })).toEqual({});
    expect((await day.stop(planning)).decision).toBeUndefined();
  }
  expect(readFileSync(join(day.root, "runs"), "utf8")).toBe("run\n");
  day.log({ type: "turn_context", payload: { collaboration_mode: { mode: "default" } } });
  expect((await day.stop({ host: "codex" })).reason).toContain("turn 1 of 20");
});

describe("what the person types", () => {
  it.each([
    ["/mission", { name: "status" }],
    [" $mission Pause.", { name: "pause" }],
    ["[$mission](/skills/mission/SKILL.md) continue", { name: "continue" }],
    ["/mission resume --from 04ab", { name: "resume", from: "04ab" }],
    ["/mission close partial", { name: "close", rest: "partial" }],
    ["/mission close the leak\r\nin the pool", { name: "set", text: "close the leak\nin the pool" }],
    ["/mission pause uploads on battery", { name: "set", text: "pause uploads on battery" }],
    ["/mission cancel", { name: "clear" }],
    ["/mission Cancel the goal.", { name: "clear" }],
    ["/mission please resume", { name: "resume" }],
    ["/mission status?", { name: "status" }],
    ["/mission cancel stale orders", { name: "set", text: "cancel stale orders" }],
    ["/mission refactor", { name: "set", text: "refactor" }],
    ["/mission fix it", { name: "set", text: "fix it" }],
    ["/mission - fix the parser", { name: "set", text: "- fix the parser" }],
    ["/missionary", undefined],
    ["What does /mission do?", undefined],
  ])("%j is %j", (prompt, command) => expect(commandIn(prompt)).toEqual(command));

  it.each([
    "stauts",
    "puase",
    "cancle",
    "cont",
    "clearr",
    "done",
    "--status",
    "resume 04ab",
    "clsoe partial",
    "set --text x",
  ])("asks about %s, and keeps the goal", async (typed) => {
    const day = conversation();
    await day.set({});
    expect(await day.type(`/mission ${typed}`)).toEqual({
      decision: "block",
      reason: expect.stringContaining("was not taken as a goal"),
    });
    expect(await day.goal()).toMatchObject({ text: "Fix the importer", state: "active" });
  });

  it("sets a goal with no help from the agent, and keeps one that is too long from it", async () => {
    const day = conversation();
    const { hookSpecificOutput } = await day.type("/mission Accept semicolons");
    expect(hookSpecificOutput.additionalContext).toContain("Goal:\nAccept semicolons");
    expect(await day.type(`/mission ${"x".repeat(6001)}`)).toMatchObject({ decision: "block" });
    expect((await day.stop()).reason).toContain("Accept semicolons");
  });

  it("pauses at the next stop, though the host holds the command back", async () => {
    const day = conversation();
    await day.set({});
    const queued = { type: "queue-operation", content: "/mission pause" };
    day.log({ ...queued, operation: "enqueue" });
    day.log({ ...queued, operation: "popAll" });
    expect((await day.stop()).decision).toBe("block");
    day.log({ ...queued, operation: "enqueue" });
    expect(await day.stop()).toEqual({ systemMessage: expect.stringContaining("was paused") });
    await day.type("/mission continue");
    expect((await day.goal()).state).toBe("paused");
  });

  it("lets the agent stop after /mission plan, which still finds the goal", async () => {
    const day = conversation();
    await day.set({});
    await day.type("/mission plan");
    expect([await day.stop(), (await activeGoal(day.root)).text]).toEqual([{}, "Fix the importer"]);
  });

  it("goes on after Escape and /mission continue, with its turns kept", async () => {
    const day = conversation();
    await day.set({});
    await day.stop();
    day.escape();
    expect(await day.line()).toContain("paused by you");
    expect((await day.type("/mission continue")).systemMessage).toBe(
      "mission: The goal goes on, with 1 of 20 turns used.",
    );
    await day.type("And keep the header");
    expect((await day.stop()).reason).toContain("turn 2 of 20");
  });
});

it.each([
  ["2.1.163", true],
  ["2.10.0", true],
  ["2.1.99", false],
  [undefined, false],
])("continues Claude Code %s in one calm line: %s", async (version, isCalm) => {
  const day = conversation();
  await day.set({ text: `${"Do this. ".repeat(99)}\nLAST: keep the API.`, checks: ["echo one; echo two; false"] });
  day.log({ type: "assistant", version });
  const call = async () => (await day.hook("PostToolUse")).hookSpecificOutput?.additionalContext;
  const { reason, hookSpecificOutput } = await day.stop();
  expect(hookSpecificOutput?.additionalContext).toEqual(
    isCalm ? expect.stringMatching(/^Your standing goal .{50,200} Last result: two$/) : undefined,
  );
  expect([reason, await call(), await call()].map((text) => /LAST: keep the API.*one\ntwo/s.test(text))).toEqual([
    !isCalm,
    isCalm,
    false,
  ]);
});

it("pauses at an API error, tells the person, and goes on with their next message", async () => {
  const day = conversation();
  await day.set({});
  expect(await day.hook("StopFailure", { error: "rate_limit" })).toEqual({
    systemMessage: expect.stringContaining("An API error ended the turn: rate_limit."),
    terminalSequence: expect.stringContaining("An API error has paused the goal."),
  });
  expect(await day.line()).toContain("paused by an API error");
  expect((await day.type("Try again")).systemMessage).toContain("The goal goes on");
  expect((await day.stop()).decision).toBe("block");
});

it("offers after /clear only the goal that it stranded", async () => {
  const day = conversation();
  const begin = async (id) => {
    await day.set({ text: `The ${id} goal` }, id);
    await day.stop({ session_id: id });
  };
  const clear = async (id) => {
    await day.hook("SessionEnd", { session_id: id, reason: "clear" });
    return (await day.hook("SessionStart", { session_id: `after-${id}`, source: "clear" })).systemMessage;
  };
  await begin("old");
  await clear("old");
  day.after(365 * 86_400);
  await begin("live");
  expect(await clear("idle")).toBeUndefined();
  await begin("mine");
  expect(await clear("mine")).toMatch(/^[^\n]*"The mine goal"[^\n]*resume --from mine$/);
});

it("holds the agent though the transcript can't be read", async () => {
  const day = conversation();
  await day.set({});
  expect((await day.hook("Stop", { transcript_path: day.root })).decision).toBe("block");
});

it("counts a goal that moved once, where it ended", async () => {
  const day = conversation();
  await day.set({ checks: ["test -f fixed"] });
  await day.stop();
  await day.hook("SessionEnd", { reason: "clear" });
  await day.hook("UserPromptSubmit", { session_id: "next", prompt: "/mission resume --from s" });
  day.write("fixed", "");
  await day.stop({ session_id: "next" });
  expect((await allGrades(day.root)).grades).toMatchObject([{ session_id: "next", grade: 1 }]);
});

describe("a session that is never closed", () => {
  it("is archived when it ends, on one page however often it is resumed", async () => {
    const day = conversation();
    await day.set({ checks: ["test -f fixed"] });
    await day.stop();
    await day.hook("SessionEnd");
    expect(day.pages()).toEqual([expect.stringContaining("outcome: UNFINISHED")]);
    day.after(600).write("fixed", "");
    await day.hook("SessionStart", { source: "resume" });
    await day.stop();
    await day.hook("SessionEnd");
    expect(day.pages()).toEqual([expect.stringMatching(/outcome: ACHIEVED.*Grade 1\.00/s)]);
  });

  it("is archived at the next start if its host was killed, and not while that runs", async () => {
    const day = conversation();
    await day.set({});
    await day.stop();
    await day.hook("SessionStart", { session_id: "second", source: "startup" });
    expect(day.pages()).toEqual([]);
    writeFileSync(join(day.session().folder.path, "s.open"), String(2 ** 30));
    await day.hook("SessionStart", { session_id: "third", source: "startup" });
    expect(day.pages()).toEqual([expect.stringContaining("Fix the importer")]);
  });
});

it("finds a session by the start of its id, but takes no script's id for the start of another", async () => {
  const day = conversation();
  const ids = ["04756668-8c76-4202-b915-12b9f7d4633c", "04ab6668-8c76-4202-b915-12b9f7d4633c", "job-10", "build-docs"];
  for (const id of ids) await day.set({}, id);
  const find = async (id, use = "changes") => (await resolveSession({ cwd: day.root, id, now: day.now, use })).id;
  expect([await find("047"), await find("job-1"), await find("build", "starts")]).toEqual([ids[0], "job-1", "build"]);
  await expect(find("04")).rejects.toThrow("Several sessions start with 04");
  expect(await activeGoal(day.root)).toBeUndefined();
  vi.stubEnv("CODEX_THREAD_ID", "job-10");
  expect((await activeGoal(day.root)).text).toBe("Fix the importer");
});
