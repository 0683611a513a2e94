import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLI, project } from "../../../test/support/project.ts";

const CRITERIA = [{ id: "semicolons", description: "Rows may have semicolons", check: "test -f fixed" }];

function withSessions(options) {
  const repo = project(options);
  const ask = (args, input) => repo.exec(process.execPath, [CLI, ...args], { input: JSON.stringify(input) }).stdout;
  const hook = (hook_event_name, session_id, fields) =>
    JSON.parse(ask(["hook", "claude"], { hook_event_name, session_id, cwd: repo.root, ...fields }) || "{}");
  return {
    ...repo,
    ask,
    hook,
    session: (id, ...args) => repo.json("session", ...args, "--session", id),
    /** As an agent does it, in a tool call. */
    commitIn(id, path) {
      repo.write(path, id);
      repo.commit();
      hook("PostToolUse", id, { tool_name: "Bash", tool_input: { command: "git add -A && git commit -m Work" } });
    },
  };
}

describe("a goal's grade", () => {
  it.each([
    ["site.css", /Grade 0\.[0-4]\d\. Off the task: nothing changed in src/],
    ["src/csv.js", /No grade\..*the last retro said DRIFTED/],
  ])("for a commit of %s reaches the person, as the drift does", (path, grade) => {
    const { session, hook, commitIn, mission } = withSessions();
    session("s", "set", "--text", "Fix the CSV parser", "--scope", "src");
    session("s", "verdict", "drifted", "--cause", "Restyled the site");
    const told = hook("PostToolUse", "s", { tool_input: { command: "mission session verdict drifted" } });
    expect(told.systemMessage).toBe('mission: Retro: DRIFTED: "Restyled the site".');
    commitIn("s", path);
    session("s", "judge", "--done", "true", "--reason", "Looks fine");
    expect(hook("Stop", "s", { last_assistant_message: "Fixed the CSV parser." }).systemMessage).toMatch(grade);
    for (const command of ["status", "session status", "session close --outcome achieved"]) {
      const { stdout } = mission(...command.split(" "));
      expect([stdout, stdout]).toEqual([expect.stringMatching(grade), expect.stringContaining("DRIFTED")]);
    }
  });

  it("is for the work, though a pause and a resume came after it", () => {
    const { session, hook, write } = withSessions();
    session("s", "set", "--text", "Fix the CSV parser");
    write("csv.js", "");
    hook("Stop", "s", { last_assistant_message: "Worked on the CSV parser." });
    session("s", "pause");
    session("s", "resume");
    hook("SessionEnd", "s");
    expect(session("s", "score").outcome.state).toBe("completed_partial");
  });

  it("counts no commit of another session in the folder, even one with no goal", () => {
    const { session, hook, commitIn } = withSessions();
    for (const id of ["idle", "busy"]) session(id, "set", "--text", "Fix the CSV parser");
    hook("Stop", "idle");
    commitIn("busy", "csv.js");
    commitIn("goalless", "notes.md");
    const delivered = (id) => session(id, "score").outcome.deliverable_paths;
    expect([delivered("idle"), delivered("busy")]).toEqual([[], ["csv.js"]]);
  });
});

it("shows a session's goal in `mission status` only where there is no mission", () => {
  const { session, json, mission, writeMission } = withSessions();
  const without = json("status");
  session("one", "set", "--text", "First");
  expect(json("status")).toMatchObject({ status: 0, goal: { text: "First" } });
  session("two", "set", "--text", "Second");
  expect(mission("status").stdout).toMatch(/one .*First\ntwo .*Second/);
  for (const id of ["one", "two"]) session(id, "clear");
  expect(json("status")).toEqual(without);
  session("one", "set", "--text", "First");
  writeMission({ criteria: CRITERIA });
  expect(mission("status").stdout).not.toContain("First");
});

describe.each([undefined, 2])("with a mission of version %s", (version) => {
  it("makes a sprint's gap its retro's goal, and tells a new conversation how the run ended", () => {
    const agent = "mission session activity --tool edit --session s && mission session retro --name mini --session s";
    const repo = withSessions({
      mission: { version, criteria: CRITERIA, agent: `${agent} > "$OUT/retro"; touch fixed` },
    });
    expect(repo.hook("SessionStart", "before", { source: "startup" })).toEqual({});
    expect(repo.mission("run").status).toBe(0);
    const retro = readFileSync(join(repo.out, "retro"), "utf8");
    expect(retro).toContain(`goal: Make the mission's criterion "semicolons" pass (Rows may have semicolons).`);
    expect(retro).not.toContain("NOT SET");
    const { systemMessage, hookSpecificOutput } = repo.hook("SessionStart", "after", { source: "startup" });
    for (const line of [systemMessage, hookSpecificOutput.additionalContext])
      expect(line).toMatch(/^.*The last run ended DONE after 1 sprint: 1 of 1 criteria passed.*$/);
    expect(repo.hook("SessionStart", "after", { source: "compact" })).toEqual({});
  });
});

describe("the status line", () => {
  const LOCAL = ".claude/settings.local.json";
  const own = JSON.stringify({ statusLine: { type: "command", command: "echo mine" } });

  it.each([LOCAL, ".claude/settings.json", "../.claude/settings.json"])("leaves the person's own in %s", (path) => {
    const repo = project();
    repo.write(path, own);
    expect(repo.mission("install", "claude").stdout).toContain("Your own status line was left as it is");
    expect(repo.read(LOCAL)).not.toContain("statusline");
    repo.mission("uninstall", "claude");
    expect(JSON.parse(repo.read(path))).toEqual(JSON.parse(own));
  });

  it("shows the goal as plain text, below a line that the person sets later", () => {
    const repo = withSessions();
    repo.mission("install", "claude");
    const { command } = JSON.parse(repo.read(LOCAL)).statusLine;
    const line = (input = '{"session_id":"s"}') => repo.sh(command, { input });
    expect([line(), line("{")]).toMatchObject([1, 2].map(() => ({ status: 0, stdout: "" })));
    repo.session("s", "set", "--text", "Fix\n\u001b[2Jit");
    repo.session("s", "verdict", "on-track");
    repo.write("../.claude/settings.json", own);
    expect(line().stdout).toMatch(/^mine\nmission: 0 of 20 turns · active · ON TRACK · Fix [ -~]*it\n$/);
  });
});

it("puts Codex's hooks for a linked worktree in the main checkout, until the last checkout uninstalls", () => {
  const repo = project();
  repo.git("worktree", "add", "--quiet", "../linked");
  const inLinked = (command) => repo.json("-C", "../linked", command, "codex");
  inLinked("install");
  expect([".codex/hooks.json", "../linked/.codex/rules/mission.rules"].map(repo.has)).toEqual([true, true]);
  repo.mission("install", "codex");
  inLinked("uninstall");
  expect([repo.has(".codex/hooks.json"), repo.git("status", "--porcelain")]).toEqual([true, ""]);
  inLinked("install");
  repo.mission("uninstall", "codex");
  expect(repo.has(".codex/hooks.json")).toBe(true);
  inLinked("uninstall");
  expect([".codex", "../linked/.codex"].map(repo.has)).toEqual([false, false]);
});

it("records a person's command that came through an agent's session, and the audit shows it", () => {
  const repo = project({ approve: false, mission: { criteria: [{ id: "done", check: "test -f done" }] } });
  repo.sh("CODEX_THREAD_ID=t-7 mission approve && mission stop && CLAUDE_CODE_SESSION_ID=c-1 mission resume");
  const codex = { host: "codex", session: "t-7" };
  const { status, human } = repo.json("audit");
  expect([status, human.map(({ actor }) => actor.via)]).toEqual([
    0,
    [codex, codex, undefined, { host: "claude", session: "c-1" }],
  ]);
  expect(repo.mission("audit").stdout).toMatch(/through an agent's session \(3\).*Ada \(through codex session t-7\)/s);
});

it("plans a mission from the session's goal and its checks, and guesses at none of several", () => {
  const repo = withSessions({ files: { "csv.js": "" } });
  const draft = "{ version: 2, mission: Semicolons, criteria: [{ id: fixed, check: test -f fixed }] }";
  const brief = join(repo.root, "../brief.md");
  const plan = () => repo.mission("plan", "--agent", `cat > '${brief}'; echo '${draft}' > mission.yaml`);
  repo.session("s", "set", "--text", "Accept semicolons", "--check", "test -f fixed");
  repo.session("other", "set", "--text", "Restyle the site");
  expect([plan().stderr, repo.has("mission.yaml")]).toEqual([expect.stringContaining("no single session"), false]);

  repo.session("other", "pause");
  expect([plan().status, repo.has("mission.yaml")]).toEqual([0, true]);
  expect(readFileSync(brief, "utf8")).toMatch(/> Accept semicolons.*> - test -f fixed/s);
});

it("answers the frequent hooks and the status line without zod, YAML or Node's slow modules", () => {
  const repo = withSessions();
  repo.session("s", "set", "--text", "Fix it");
  repo.write(
    "../loads.cjs",
    `const fs = require("fs"), Module = require("module"), [read, load] = [fs.readFileSync, Module._load];
     Module._load = (name, ...rest) => (fs.writeSync(2, name + "\\n"), load(name, ...rest));
     fs.readFileSync = (path, ...rest) => {
       const content = read(path, ...rest);
       if (/cjs$/.test(path) && /ZodError|YAMLParseError/.test(content)) fs.writeSync(2, "zod or yaml\\n");
       return content;
     };`,
  );
  const slowLoads = (command, hook_event_name, session_id) => {
    const input = JSON.stringify({ hook_event_name, session_id, source: "startup" });
    const run = () => repo.exec(process.execPath, ["-r", "../loads.cjs", CLI, ...command.split(" ")], { input });
    run();
    return run().stderr.match(/zod or yaml|child_process|crypto|stream/g) ?? [];
  };
  for (const event of ["SessionStart", "UserPromptSubmit", "PostToolUse"])
    for (const id of ["none", "s"]) expect(slowLoads("hook claude", event, id), `${event} of ${id}`).toEqual([]);
  expect([slowLoads("hook claude", "Stop", "none"), slowLoads("session statusline", "", "s")]).toEqual([[], []]);
  expect(slowLoads("hook claude", "Stop", "s")).toContain("zod or yaml");
});
