import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTurn, judgeGoal, pauseGoal, resumeGoal } from "@mission-ledger/session/gates";
import { describe, expect, it, vi } from "vitest";
import { firstFailing } from "../src/checks.ts";
import { clear, close, gradeIfEnded, resume } from "../src/goal/goal.ts";
import { record } from "../src/record.ts";
import { listSessions } from "../src/resolve.ts";
import { world } from "./world.ts";

const USER_SETTINGS = "~/.config/mission-ledger/sessions.json";

async function workedTurn(day, fields) {
  await day.call();
  day.write("work", day.after(30).now());
  return day.stop(fields);
}

async function judge(day, verdict) {
  const judged = await record(day.session(), (state, write) => judgeGoal(state, write, { verdict, reason: "r" }));
  await gradeIfEnded(day.session(), judged);
}

const contractOf = async (day) => (await day.session().ledger.state()).contracts.goal;

describe("what has happened to people with other tools", () => {
  it("doesn't capture a second session in the folder", async () => {
    const day = world();
    await day.set({ checks: ["false"] });
    for (const event of ["SessionStart", "PostToolUse", "Stop", "SessionEnd"])
      expect(await day.hook(event, { session_id: "S", source: "startup" })).toEqual({});
    expect((await day.goal()).turnsUsed).toBe(0);
    expect((await day.stop()).decision).toBe("block");
  });

  it("doesn't record an impossible goal as achieved", async () => {
    const day = world();
    await day.set({});
    const judgement = { verdict: "blocked", reason: "The API is gone" };
    await record(day.session(), (state, write) => judgeGoal(state, write, judgement, undefined));
    const answer = await day.stop();
    expect(answer).toEqual({ systemMessage: expect.stringContaining('blocked: "The API is gone"') });
    expect((await day.goal()).state).toBe("blocked");
  });

  it("keeps a long goal's last requirement, within what a host will inject", async () => {
    const day = world();
    const text = `${"Do this, and that. ".repeat(400).slice(0, 5980)}\nLAST: keep the API.`;
    await day.set({ text, context: "c".repeat(1900), checks: ["seq 100000 | tr '\\n' ' '; exit 1"] });
    await day.call();
    const restated = (await day.hook("SessionStart", { source: "compact" })).hookSpecificOutput.additionalContext;
    for (const injected of [(await day.stop()).reason, restated, await day.at("10:00").call()]) {
      expect(injected).toContain(text);
      expect(injected.length).toBeLessThan(10_000);
    }
    await expect(day.set({ text: `${text}!` })).rejects.toMatchObject({ problems: [{ code: "goal-too-long" }] });
    expect((await day.goal()).text).toBe(text);
  });

  it("pushes an unreachable goal back only as often as its budget allows, and says so once", async () => {
    const day = world();
    await day.set({ checks: ["false"], maxTurns: 5 });
    const answers = [];
    for (let stop = 0; stop < 8; stop += 1) answers.push(await workedTurn(day, { stop_hook_active: stop > 0 }));
    expect(answers.map(({ decision }) => decision === "block").lastIndexOf(true)).toBe(3);
    expect(answers[4].systemMessage).toMatch(/5 of 5.*resume/);
    expect(answers.slice(5)).toEqual([{}, {}, {}]);
  });

  it("pauses an agent that polls a job, with most of its turns left", async () => {
    const day = world();
    await day.set({ checks: ["date +%N >> written-by-the-check; false"] });
    const answers = [];
    for (let stop = 0; stop < 4; stop += 1) {
      await day.after(5).call("Bash");
      answers.push(await day.stop());
    }
    expect(answers.map(({ decision }) => decision)).toEqual(["block", "block", "block", undefined]);
    expect(answers[3].systemMessage).toContain("polling");
    expect(await day.goal()).toMatchObject({ state: "paused", turnsUsed: 4 });
  });

  it("tells the person of a goal that a new id stranded, and moves it", async () => {
    const day = world();
    await day.set({ checks: ["false"], scope: ["src"] });
    const told = await day.hook("SessionStart", { session_id: "new", source: "resume" });
    expect(told).toEqual({ systemMessage: expect.stringContaining("resume --from s") });
    await resume(day.after(60).session("new"), "s");
    expect(await day.goal("new")).toMatchObject({ checks: ["false"], createdAt: "2027-01-04T09:17:00.000Z" });
    expect((await day.stop({ session_id: "new" })).reason).toContain("Fix the importer");
    expect((await day.stop()).decision).toBeUndefined();
  });
});

describe("the stop hook", () => {
  it("writes nothing where nobody has asked for anything", async () => {
    const day = world();
    for (const event of ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "Interrupt", "SessionEnd"])
      expect(await day.hook(event, { source: "resume" })).toEqual({});
    expect(readdirSync(day.root)).toEqual([]);
  });

  it("counts a turn once though tick has, and achieves the goal on its last", async () => {
    const day = world();
    await day.set({ checks: ["test -f fixed"], maxTurns: 2 });
    await record(day.session(), countTurn);
    expect((await day.stop()).reason).toContain("turn 1 of 2");
    await record(day.session(), countTurn);
    day.write("fixed", "");
    expect((await day.stop()).decision).toBeUndefined();
    expect(await day.goal()).toMatchObject({ state: "achieved", turnsUsed: 2 });
    expect((await day.session().ledger.state()).contracts.goal.outcome.state).toBe("completed_full");
  });

  it("doesn't take slow turns that change no file for polling, but does see an agent only talk", async () => {
    const day = world();
    await day.set({});
    for (let stop = 0; stop < 5; stop += 1) {
      await day.after(45).call("Read");
      expect((await day.stop()).decision).toBe("block");
    }
    for (let stop = 0; stop < 2; stop += 1) expect((await day.after(90).stop()).decision).toBe("block");
    expect((await day.after(90).stop()).systemMessage).toContain("only talking");
  });

  it("stops at a hard deadline on the local clock, and goes on after a resume", async () => {
    const day = world({ zone: "Asia/Kathmandu" });
    await day.set({ constraint: "Hard deadline 6pm" });
    expect((await day.at("12:14").stop()).decision).toBe("block");
    expect(await day.at("12:15").stop()).toEqual({ systemMessage: expect.stringContaining("deadline has passed") });
    expect(await day.stop()).toEqual({});
    await record(day.session(), resumeGoal);
    expect((await day.stop()).decision).toBe("block");
    await expect(day.set({ constraint: "hard deadline teatime" })).rejects.toThrow("can't be read");
  });

  it("tells the person when the agent swaps its goal for one without checks, or clears it", async () => {
    const day = world();
    await day.set({ checks: ["false"] });
    await day.stop();
    await day.set({ text: "Something easier" });
    expect((await day.stop()).systemMessage).toMatch(/"Something easier", with no checks.*checked by "false"/);
    await clear(day.session());
    expect((await day.stop()).systemMessage).toContain("cleared");
    expect(await day.stop()).toEqual({});
  });

  it("tells of every set, however many pauses surround it", async () => {
    const day = world();
    await day.set({ checks: ["false"] });
    await day.stop();
    for (const text of ["Easier", "Easiest"]) {
      for (let pair = 0; pair < 5; pair += 1) {
        await record(day.session(), (state, write) => pauseGoal(state, write));
        await record(day.session(), resumeGoal);
      }
      await day.set({ text });
    }
    expect((await day.stop()).systemMessage.split("\n")).toEqual(
      [/"Easier".*checked by "false"/, /paused.*last of 10/, /resumed.*last of 10/, /"Easiest"/].map((told) =>
        expect.stringMatching(told),
      ),
    );
  });

  it("goes on after a done is taken back, and takes no verdict once closed", async () => {
    const day = world();
    await day.set({});
    await judge(day, "done");
    expect(await day.stop()).toEqual({ systemMessage: expect.stringContaining("The goal was set") });
    await judge(day, "not-done");
    expect((await contractOf(day)).outcome.state).not.toBe("completed_full");
    expect((await day.stop()).decision).toBe("block");
    await close(day.session(), { outcome: "missed" });
    await expect(judge(day, "done")).rejects.toMatchObject({ problems: [{ code: "session-closed" }] });
  });

  it("grades by the goal's latest message, wherever it ends", async () => {
    const day = world();
    const say = (text) => workedTurn(day, { last_assistant_message: text });
    for (const end of [() => day.hook("SessionEnd"), () => close(day.session(), { outcome: "partial" })]) {
      await day.set({});
      await say("First");
      await say("Switched to the docs.");
      await end();
      expect(await contractOf(day)).toMatchObject({ journal: "Switched to the docs.", outcome: { pivoted: true } });
    }
    await day.set({});
    await day.hook("SessionEnd");
    expect((await contractOf(day)).journal).toBeNull();
    await say("Halfway");
    await judge(day, "done");
    await say("Fixed the importer");
    await say("Something else");
    expect((await contractOf(day)).journal).toBe("Fixed the importer");
  });

  it("keeps an extension's answer though the settings are broken", async () => {
    const day = world();
    await day.set({});
    day.write(".mission/sessions.json", "{");
    expect(await day.stop({ host: "pi" })).toMatchObject({
      decision: "block",
      systemMessage: expect.stringContaining("not valid JSON"),
    });
  });

  it("measures what it will inject as a host does", async () => {
    await expect(world().set({ text: "😀".repeat(4001) })).rejects.toMatchObject({
      problems: [{ code: "goal-too-long" }],
    });
  });

  it("pauses at an interrupt, in each way that a host shows one", async () => {
    const day = world();
    const message = { role: "user", content: [{ type: "text", text: "[Request interrupted by user]" }] };
    day.write("t.jsonl", { type: "user", message, timestamp: "2027-01-04T09:18:00.000Z" });
    const prompted = ["UserPromptSubmit", { transcript_path: join(day.root, "t.jsonl") }];
    for (const [event, fields] of [
      ["Interrupt", { host: "codex" }],
      ["PostToolUseFailure", { is_interrupt: true }],
      prompted,
    ]) {
      await day.set({});
      expect((await day.hook(event, fields)).systemMessage).toContain("You interrupted");
      expect((await day.goal()).state).toBe("paused");
    }
    await record(day.after(120).session(), resumeGoal);
    await day.hook(...prompted);
    expect((await day.goal()).state).toBe("active");
  });

  it("finds the session after the agent changes directory", async () => {
    const day = world();
    day.write("vendor/lib/.git/HEAD", "");
    await day.set({});
    expect((await day.stop({ cwd: join(day.root, "vendor/lib") })).decision).toBe("block");
    vi.stubEnv("CLAUDE_PROJECT_DIR", day.root);
    expect((await day.stop({ cwd: day.home })).decision).toBe("block");
  });

  it("ends a check that outlasts its time, and masks secrets in what it printed", async () => {
    const day = world();
    vi.stubEnv("API_TOKEN", "hunter2hunter2");
    const failing = await firstFailing(["true", "echo $API_TOKEN; sleep 30"], day.root, 1000);
    expect(failing).toMatchObject({ ending: "timeout", lastLines: "[masked]" });
  });
});

describe("the judge command", () => {
  it("reads the goal and the last message, and only a plain true achieves", async () => {
    const day = world();
    day.write(USER_SETTINGS, { judge: "cat > ../asked; cat ../answer" });
    await day.set({});
    day.write("~/answer", '```json\n{"done":false,"reason":"No test ran"}\n```');
    expect((await workedTurn(day, { last_assistant_message: "All done!" })).reason).toContain("No test ran");
    const asked = JSON.parse(readFileSync(join(day.home, "asked"), "utf8"));
    expect(asked).toEqual({ goal: "Fix the importer", last_assistant_message: "All done!" });
    day.write("~/answer", { done: "probably" });
    expect((await workedTurn(day)).decision).toBe("block");
    day.write("~/answer", { done: true, reason: "41 passed" });
    await workedTurn(day);
    expect(await day.goal()).toMatchObject({ state: "achieved", lastReason: "41 passed" });
  });

  it("pauses the goal at its third failure in a row", async () => {
    const day = world();
    day.write(USER_SETTINGS, { judge: `echo '{"done":true}'; exit 7` });
    await day.set({});
    for (let stop = 0; stop < 2; stop += 1) expect((await workedTurn(day)).decision).toBe("block");
    expect((await workedTurn(day)).systemMessage).toMatch(/three times.*exit 7/);
    expect((await day.goal()).state).toBe("paused");
  });

  it("is never a repository's", async () => {
    const day = world();
    day.write(".mission/sessions.json", { judge: `touch ran; echo '{"done":true}'` });
    await day.set({});
    expect((await day.stop()).decision).toBe("block");
    expect(existsSync(join(day.root, "ran"))).toBe(false);
  });
});

it("keeps every id apart and inside the folder, and a damaged session takes no other with it", async () => {
  const day = world();
  const ids = [
    "../x",
    "a",
    "A",
    "%41",
    ".",
    "..",
    "a.jsonl",
    "nul",
    "目標",
    "\ud800",
    "x".repeat(900),
    `${"x".repeat(900)}y`,
  ];
  for (const [index, id] of ids.entries()) await day.set({ text: `Goal ${index}` }, id);
  for (const [index, id] of ids.entries()) expect((await day.goal(id)).text).toBe(`Goal ${index}`);
  expect(readdirSync(join(day.root, ".mission/local"))).toEqual(["sessions"]);
  const ledgers = readdirSync(day.session().folder.path).filter((name) => name.endsWith(".jsonl"));
  expect(new Set(ledgers.map((name) => name.toLowerCase())).size).toBe(ids.length);
  day.write(".mission/local/sessions/a.jsonl", "garbage\n");
  const { sessions, damaged } = await listSessions(day.root);
  expect([sessions.length, damaged.map(({ key }) => key)]).toEqual([ids.length - 1, ["a"]]);
});
