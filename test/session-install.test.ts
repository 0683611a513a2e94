import { lstatSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { project } from "./support/project.ts";

const SETTINGS = ".claude/settings.local.json";

it("keeps every setting, changes nothing the second time, and takes back only its own", () => {
  const theirs = {
    model: "x",
    hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] },
    permissions: { allow: ["Read"], deny: [] },
  };
  const original = `${JSON.stringify(theirs, null, "\t")}\n`.replaceAll("\n", "\r\n");
  const repo = project();
  repo.write(SETTINGS, original);
  expect(repo.mission("install", "claude").stdout).toContain("without a permission prompt");
  const { hooks, permissions } = JSON.parse(repo.read(SETTINGS));
  expect(hooks.Stop).toEqual([
    ...theirs.hooks.Stop,
    { hooks: [{ type: "command", command: "mission hook claude", timeout: 480 }] },
  ]);
  expect(hooks.SessionEnd[0].hooks[0].timeout).toBe(60);
  expect(permissions.allow).toEqual([
    "Read",
    ...["verdict", "judge", "status"].map((name) => `Bash(mission session ${name}:*)`),
  ]);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.json("install", "claude").changed).toEqual([]);

  const installed = repo.read(SETTINGS);
  repo.write(SETTINGS, installed.replace('"timeout": 480', '"timeout": 360'));
  repo.mission("install", "claude");
  expect(repo.read(SETTINGS)).toBe(installed);

  rmSync(join(repo.bin, "mission"));
  repo.mission("install", "claude");
  const [, moved, ...more] = JSON.parse(repo.read(SETTINGS)).hooks.Stop;
  expect(more).toEqual([]);
  expect(repo.sh(moved.hooks[0].command, { input: "{" }).stdout).toContain("not JSON");
  repo.mission("uninstall", "claude");
  expect(repo.read(SETTINGS)).toBe(original);
  expect(readdirSync(join(repo.root, ".claude"))).toEqual(["settings.local.json"]);
});

it.each(["codex", "pi"])("leaves no trace of %s after an uninstall", (host) => {
  const repo = project();
  const excluded = repo.read(".git/info/exclude");
  expect(repo.json("install", host).changed.length).toBeGreaterThan(1);
  repo.mission("uninstall", host);
  expect([readdirSync(repo.root), repo.read(".git/info/exclude")]).toEqual([[".git"], excluded]);
});

it.each([
  [SETTINGS, '{"model": "x",}'],
  [SETTINGS, '{"hooks": []}'],
  [".claude/skills/mission/SKILL.md", "My own skill"],
])("refuses, and writes nothing, when %s is %s", (path, content) => {
  const repo = project({ files: { [path]: content } });
  expect(repo.json("install", "claude")).toMatchObject({ status: 2, error: expect.stringContaining(path) });
  expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
});

it("writes the user's settings through a link, and keeps them private", () => {
  const repo = project({ git: false });
  repo.sh("cd && mkdir .claude && echo '{}' > dotfile && chmod 600 dotfile && ln -s ../dotfile .claude/settings.json");
  repo.mission("install", "claude", "--user");
  expect(lstatSync(join(repo.home, ".claude/settings.json")).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(repo.home, "dotfile"), "utf8")).toContain("mission hook claude");
  expect([statSync(join(repo.home, "dotfile")).mode & 0o777, readdirSync(repo.root)]).toEqual([0o600, []]);
});

it("follows a link out of the project only if the person made it", () => {
  const repo = project();
  repo.sh('ln -s "$OUT" .claude');
  repo.commit();
  expect([repo.json("install", "claude").status, readdirSync(repo.out)]).toEqual([2, []]);
  repo.git("rm", "--quiet", "--cached", ".claude");
  expect([repo.json("install", "claude").status, readdirSync(repo.out)]).toEqual([
    0,
    ["settings.local.json", "skills"],
  ]);
});

it("offers to take over agent-retro.json, and does when asked", () => {
  const repo = project({ git: false });
  repo.write(
    "../.omp/agent/agent-retro.json",
    '{"retros":[{"name":"mini","intervalMs":300000,"prompt":"~/retro.md"}]}',
  );
  expect(repo.mission("install", "omp").stdout).toContain("--take-over");
  expect(repo.has("../.config")).toBe(false);
  repo.mission("install", "omp", "--take-over");
  expect(JSON.parse(repo.read("../.config/mission-ledger/sessions.json"))).toEqual({
    retros: [{ name: "mini", intervalMs: 300_000, prompt: join(repo.home, "retro.md") }],
  });
});
