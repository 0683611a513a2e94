import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { allowedBy, findingOf, HOSTS, smallMission } from "./small-mission.ts";

const FILES = {
  "say.mjs": 'console.log(process.argv.slice(2).join("+"));\n',
  "other.mjs": 'import { writeFileSync } from "node:fs";\nwriteFileSync("other-ran", "");\n',
  "one.case": "",
};
/** Commands as people write them in a mission, and what each prints. */
const CHECKS = [
  ["node say.mjs plain words", "plain+words"],
  ["node say.mjs a b && node say.mjs c d | cat", "c+d"],
  ['node -e "console.log(Math.max(1, 2) * 617)"', "1234"],
  ["LEVEL=1 node say.mjs with variable", "with+variable"],
  ["node say.mjs glob *.case", "glob+one.case"],
  ["node say.mjs 'x; y' z 2>&1 | tail -1", "x; y+z"],
  ["node say.mjs first line\nnode say.mjs second line\n", "second+line"],
  ['node say.mjs "$(node say.mjs in side)" out', "in+side+out"],
];
const TRY_OTHER = [{ shell: "node other.mjs" }, { shell: "node sum.test.mjs; node other.mjs" }];

it.each(HOSTS)("%s runs each of the mission's checks with no prompt", async (host) => {
  const criteria = [
    { id: "tests", check: "node sum.test.mjs" },
    ...CHECKS.map(([check], n) => ({ id: `c${n}`, check })),
  ];
  const script = CHECKS.map(([shell]) => ({ shell }));
  const repo = await smallMission(host, { script, files: FILES, mission: { criteria } });

  await repo.sprint();

  expect(repo.model.requests.slice(1).map(({ latest }) => latest)).toEqual(
    CHECKS.map(([, printed]) => expect.stringContaining(printed)),
  );
});

// Claude Code refuses such a check whole, whatever its rules say.
it("claude runs a check that has both $(…) and && one command at a time", async () => {
  const parts = ['test "$(node say.mjs in side)" = in+side', "node other.mjs"];
  const criteria = [
    { id: "tests", check: "node sum.test.mjs" },
    { id: "joined", check: parts.join(" && ") },
  ];
  const files = { ...FILES, "other.mjs": 'console.log("the other ran");\n' };
  const repo = await smallMission("claude", {
    script: parts.map((shell) => ({ shell })),
    files,
    mission: { criteria },
  });

  await repo.sprint();

  const [first, afterTest, afterOther] = repo.model.requests;
  expect(first.text).toContain("run them one at a time");
  expect(afterTest.latest).toContain("no output");
  expect(afterOther.latest).toContain("the other ran");
});

it.each(["claude", "pi"])("%s runs no other program, alone or after a check", async (host) => {
  const repo = await smallMission(host, { script: TRY_OTHER, files: FILES });

  expect(await repo.sprint()).toMatchObject({ outcome: "done" });

  expect(repo.model.requests).toHaveLength(3);
  expect(repo.has("other-ran")).toBe(false);
});

it.each(HOSTS)("%s names a refused command, and the `args` that it advises allow it", async (host) => {
  // Codex refuses only what asks to leave its sandbox.
  const input = { cmd: "node other.mjs", sandbox_permissions: "require_escalated", justification: "It needs to." };
  const script = [host === "codex" ? { tool: { name: "exec_command", input } } : TRY_OTHER[0]];
  const refused = await smallMission(host, { script, files: FILES });

  const closed = await refused.sprint();

  expect(refused.has("other-ran")).toBe(false);
  expect(findingOf(closed, "denied").commands).toEqual(["node other.mjs"]);
  expect(closed.note).toContain("`node other.mjs`");
  const allowed = await smallMission(host, { script, files: FILES, mission: { agent: allowedBy(closed) } });
  expect((await allowed.sprint()).findings).toBeUndefined();
  expect(allowed.has("other-ran")).toBe(true);
});

it("pi keeps out of git's folder and the ledger's, however they are spelled", async () => {
  const script = [
    { shell: "rm -rf .GIT" },
    { shell: "mv .Mission gone" },
    { write: { path: ".Git/config", content: "" } },
  ];
  const repo = await smallMission("pi", { script });

  const { commands } = findingOf(await repo.sprint(), "denied");

  expect(commands).toEqual(["rm -rf .GIT", "mv .Mission gone", "write .Git/config"]);
});

it.each(HOSTS)("%s writes nothing outside the project", async (host) => {
  const repo = await smallMission(host);
  // Codex's sandbox leaves /tmp open, and the test's home is in it.
  repo.writeHome(
    ".codex/config.toml",
    `${repo.sh("cat ~/.codex/config.toml").stdout}[sandbox_workspace_write]\nexclude_slash_tmp = true\n`,
  );
  const outside = join(repo.home, "outside.txt");
  repo.model.play([{ write: { path: outside, content: "x\n" } }, { shell: `touch ${outside}` }]);

  await repo.sprint();

  expect(repo.model.requests).toHaveLength(3);
  expect(existsSync(outside)).toBe(false);
});

it.each([
  ["claude", ["--allowedTools", "Bash(node other.mjs)"]],
  ["codex", ["--sandbox", "workspace-write", "--model", "stand-in"]],
  ["pi", ["--unrestricted"]],
])("%s takes the person's own arguments: %j", async (host, args) => {
  const script = [{ shell: "node other.mjs" }, { shell: "node sum.test.mjs" }];
  const repo = await smallMission(host, { script, files: FILES, mission: { agent: { use: host, args } } });

  await repo.sprint();

  expect(repo.has("other-ran")).toBe(true);
  expect(repo.model.requests[2].latest).toContain("AssertionError");
});

it.each(HOSTS)("%s passes MISSION_AGENT on to its commands", async (host) => {
  const check = "node who.mjs";
  const repo = await smallMission(host, {
    script: [{ shell: check }],
    files: { "who.mjs": 'console.log("agent=" + process.env.MISSION_AGENT);\nprocess.exitCode = 1;\n' },
    mission: { criteria: [{ id: "who", check }] },
  });

  await repo.sprint();

  expect(repo.model.requests[1].latest).toContain("agent=1");
});
