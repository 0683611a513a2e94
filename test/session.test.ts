import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CLI, project } from "./support/project.ts";

const at = (time) => ["--now", `2027-01-04T${time}Z`];

function inSession(options) {
  const repo = project({ env: { CLAUDE_CODE_SESSION_ID: "s", TZ: "UTC" }, ...options });
  const hook = (input, ...args) => repo.exec(process.execPath, [CLI, "hook", ...args], { input });
  const event = (name) => JSON.stringify({ hook_event_name: name, session_id: "s", cwd: repo.root, tool_name: "Edit" });
  return { ...repo, hook, event, session: (...args) => repo.json("session", ...args) };
}

it("takes a goal through set, tick, pause, resume, judge and clear", () => {
  const { session, git } = inSession();
  expect(session("tick")).toMatchObject({
    status: 2,
    ok: false,
    error: expect.any(String),
    problems: [{ code: "no-goal" }],
  });
  const [created_utc, text] = ["2027-01-04T09:17:00.000Z", "Fix it"];
  expect(session("set", "--text", text, "--max-turns", "1", ...at("09:17"))).toMatchObject({
    ok: true,
    goal: {
      text,
      state: "active",
      turns_used: 0,
      max_turns: 1,
      last_reason: null,
      created_utc,
      updated_utc: created_utc,
    },
  });
  expect(session(...at("09:18")).retros.map(({ next }) => next.slice(11, 16))).toEqual(["09:20", "10:00"]);
  expect(session("pause").goal.state).toBe("paused");
  expect(session("tick").goal.turns_used).toBe(0);
  expect(session("resume").goal.state).toBe("active");
  expect(session("tick").goal).toMatchObject({ state: "budget_exhausted", turns_used: 1 });
  expect(session("judge", "--done", "maybe", "--reason", "r")).toMatchObject({ status: 64, ok: false });
  expect(session("judge", "--done", "YES", "--reason", "41 passed")).toMatchObject({
    done: true,
    goal: { state: "achieved" },
  });
  expect(session("resume").goal.state).toBe("achieved");
  expect(session("clear")).toMatchObject({ ok: true, cleared: true });
  expect(git("status", "--porcelain")).toBe("");
});

it("lets checks outrank every claim, archives the close, and keeps the grade after a prune", () => {
  const { session, write, root } = inSession();
  session("set", "--text", "Accept <b>semicolons</b>\n# all", "--check", "test -f fixed", ...at("09:17"));
  for (const claim of [
    ["judge", "--done", "1", "--reason", "r"],
    ["verdict", "done"],
    ["close", "--outcome", "achieved"],
  ])
    expect(session(...claim).problems[0].code).toBe("check-failing");
  expect(session("verdict", "drifted").status).toBe(64);
  session("verdict", "drifted", "--cause", "The logger", ...at("09:20"));
  write("fixed", "");
  const { archive } = session("close", "--outcome", "achieved", ...at("09:30:05"));
  expect(archive).toBe(
    join(root, ".mission/local/archive/2027/01-January/2027-01-04_09-30-05 - accept-b-semicolons-b-all.md"),
  );
  const page = readFileSync(archive, "utf8");
  expect(page).toContain("\t- Accept &lt;b>semicolons&lt;/b>\n\t  # all\n");
  expect(page).toContain("\t- 2027-01-04 09:20 DRIFTED\n\t\t- Cause: The logger\n- ## Outcome\n\t- ACHIEVED");

  expect(session("set", "--session", "open", "--text", "t", "--check", "true", ...at("09:40")).warnings).toHaveLength(
    1,
  );
  expect(session("prune", ...at("23:00")).removed).toEqual([]);
  expect(session("prune", "--now", "2027-03-01T00:00Z").removed).toEqual(["s"]);
  expect(readdirSync(join(root, ".mission/local/sessions")).filter((name) => name.startsWith("s."))).toEqual([]);
  expect(JSON.stringify(session("stats"))).toContain("accept-b-semicolons");
});

it("takes the only active session, or the start of an id, and never guesses among several", () => {
  const { session } = inSession({ env: {}, git: false });
  session("set", "--session-id", "one", "--text", "First");
  expect(session("status").goal.text).toBe("First");
  expect(session("set", "--text", "Whose?").problems[0].code).toBe("no-session");
  expect(session("pause").goal).toMatchObject({ text: "First", state: "paused" });
  session("set", "--session", "two", "--text", "Second");
  expect(session("status").goal.text).toBe("Second");
  expect(session("resume", "--session", "o").goal).toMatchObject({ text: "First", state: "active" });
  expect(session("status")).toMatchObject({
    problems: [{ code: "no-session" }],
    error: expect.stringContaining("one, two"),
  });
});

it("lets the agent stop, exits 0 and says why, whatever is broken in the hook", () => {
  const { session, hook, event, write, sh } = inSession({ git: false });
  const letsStop = ({ status, stdout }, why) =>
    expect([status, JSON.parse(stdout)]).toEqual([0, { systemMessage: expect.stringContaining(why) }]);
  session("set", "--text", "Fix it");
  expect(JSON.parse(hook(event("Stop"), "codex").stdout).decision).toBe("block");
  letsStop(hook(event("Stop"), "claude", "--bogus"), "--bogus is not an option");
  letsStop(hook("{", "claude"), "not JSON");
  letsStop(hook(event("Stop"), "clod"), "mission hook claude");
  sh("cd .mission/local/sessions && rm s.jsonl.lock && mkdir s.jsonl.lock");
  letsStop(hook(event("Stop"), "claude"), "EISDIR");
  write(".mission/local/sessions/s.jsonl", "garbage\n");
  letsStop(hook(event("Stop"), "claude"), "line 1: it is not JSON. To start this session afresh, delete");
});

it("loses no activity to parallel tool calls, and delivers their retro once", async () => {
  const { session, start, event, write } = inSession();
  const together = (time) =>
    Promise.all(
      Array.from({ length: 6 }, async () => {
        const { child, ended } = start(["hook", "claude", ...at(time)]);
        child.stdin.end(event("PostToolUse"));
        return (await ended).stdout;
      }),
    );
  write(".mission/sessions.json", '{"retros":[{"name":"mini","intervalMs":600000}]}');
  expect((await together("09:17")).join("")).toBe("");
  expect((await together("09:21")).filter(Boolean)).toEqual([expect.stringContaining("6 calls (6 Edit)")]);
  session("activity", "--tool", "bash", ...at("09:22"));
  expect(session("retro", "--name", "full", ...at("09:29")).retro).toMatchObject({ name: "full", calls: 7 });
  expect(session("retro", ...at("09:30")).retro).toMatchObject({
    name: "mini",
    from: "2027-01-04T09:20:00.000Z",
    calls: 7,
  });
  expect(session("retro", ...at("09:30"))).toEqual({ status: 0, retro: null });
});

it("leaves done to the user's judge, and tells the person when the agent says it anyway", () => {
  const config = project({
    files: { "mission-ledger/sessions.json": JSON.stringify({ judge: `echo '{"done":false}'` }) },
  });
  const { session, hook, event, mission } = inSession({
    env: { CLAUDE_CODE_SESSION_ID: "s", XDG_CONFIG_HOME: config.root },
  });
  const stop = () => JSON.parse(hook(event("Stop"), "claude").stdout);
  expect(mission("session", "set", "--text", "Fix it").stdout).toContain("judge decides");
  const { reason } = stop();
  expect(reason).toContain("judge decides");
  expect(reason).not.toContain("--done true");
  expect(session("judge", "--done", "true", "--reason", "Trust me").goal.state).toBe("achieved");
  expect(stop()).toEqual({ systemMessage: expect.stringMatching(/done itself.*Trust me/) });
});

it("shows the status despite broken settings, and refuses a score as it does the rest", () => {
  const { session, write, mission } = inSession();
  expect(session("score")).toMatchObject({ status: 2, ok: false, error: expect.any(String) });
  session("set", "--text", "Fix it");
  write(".mission/sessions.json", "{");
  expect(mission("session", "status")).toMatchObject({ status: 0, stderr: expect.stringContaining("not valid JSON") });
});
