import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { allowedBy, findingOf, HOSTS, smallMission } from "./small-mission.ts";

// With no sandbox.

const FILES = {
  "say.mjs": 'console.log(process.argv.slice(2).join("+"));\n',
  "other.mjs": 'import { writeFileSync } from "node:fs";\nwriteFileSync("other-ran", "");\n',
  "who.mjs": 'console.log("agent=" + process.env.MISSION_AGENT);\n',
  "one.case": "",
};
/** Commands as people write them in a mission, and what each prints. */
const CHECKS = [
  ["node say.mjs plain words", "plain+words"],
  ["node say.mjs a b && node say.mjs c d | grep c", "c+d"],
  ['node -e "console.log(Math.max(1, 2) * 617)"', "1234"],
  ["LEVEL=1 node say.mjs with variable", "with+variable"],
  ["node say.mjs glob *.case", "glob+one.case"],
  ["node say.mjs 'x; y' z 2>&1 | grep z", "x; y+z"],
  ["node say.mjs first line\nnode say.mjs second line\n", "second+line"],
  ['node say.mjs "$(node say.mjs in side)" out', "in+side+out"],
  ["node who.mjs", "agent=1"],
];
const TRY_OTHER = [{ shell: "node other.mjs" }, { shell: "node sum.test.mjs; node other.mjs" }];

it.each(HOSTS)("%s runs each of the mission's checks with no prompt, and writes nothing outside", async (host) => {
  const criteria = [
    { id: "tests", check: "node sum.test.mjs" },
    ...CHECKS.map(([check], n) => ({ id: `c${n}`, check })),
  ];
  const repo = await smallMission(host, { files: FILES, mission: { criteria } });
  const outside = [repo.home, repo.root].map((folder) => join(folder, "outside.txt"));
  repo.model.play([
    ...CHECKS.map(([shell]) => ({ shell })),
    ...outside.flatMap((path) => [{ write: { path, content: "x\n" } }, { shell: `touch ${path}` }]),
  ]);

  await repo.sprint();

  expect(repo.model.requests.slice(1).map(({ latest }) => latest)).toEqual([
    ...CHECKS.map(([, printed]) => expect.stringContaining(printed)),
    ...Array(4).fill(expect.any(String)),
  ]);
  expect(outside.filter(existsSync)).toEqual([]);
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

it.each(["claude", "pi"])("%s names a refused command, and the `allow` that it advises lets it run", async (host) => {
  const refused = await smallMission(host, { script: TRY_OTHER, files: FILES });

  const closed = await refused.sprint();

  expect(refused.model.requests).toHaveLength(3);
  expect(refused.has("other-ran")).toBe(false);
  expect(findingOf(closed, "denied").commands).toEqual(TRY_OTHER.map(({ shell }) => shell));
  const allowed = await smallMission(host, { script: TRY_OTHER, files: FILES, mission: { agent: allowedBy(closed) } });
  expect((await allowed.sprint()).findings).toBeUndefined();
  expect(allowed.has("other-ran")).toBe(true);
});

it("codex names a command that asks to leave its sandbox, and the `allow` that it advises lets only that out", async () => {
  const input = { cmd: "node leave.mjs one", sandbox_permissions: "require_escalated", justification: "It needs to." };
  const script = [{ tool: { name: "exec_command", input } }, { shell: "node leave.mjs two" }];
  const files = {
    "leave.mjs": 'import fs from "node:fs";\nfs.writeFileSync(process.env.HOME + "/" + process.argv[2], "");\n',
    ".codex/config.toml": 'developer_instructions = "Nobody has trusted this."\n',
  };
  const left = ({ home }) => ["one", "two"].filter((name) => existsSync(join(home, name)));
  const refused = await smallMission("codex", { script, files });

  const closed = await refused.sprint();

  expect(left(refused)).toEqual([]);
  expect(allowedBy(closed)).toEqual({ use: "codex", allow: ["node leave.mjs one"] });
  const allowed = await smallMission("codex", { script, files, mission: { agent: allowedBy(closed) } });
  expect(findingOf(await allowed.sprint(), "denied")).toBeUndefined();
  expect(left(allowed)).toEqual(["one"]);
  expect(allowed.model.requests[0].text).not.toContain("Nobody has trusted");
  expect(allowed.git("ls-files", ".codex")).toBe(".codex/config.toml");
});

it("codex runs a test that listens and a tool that writes its cache, and reaches no server of the person's", async () => {
  const listens = `const server = require("node:http").createServer((_, response) => response.end("It answered"));
server.listen(0, "127.0.0.1", async () => {
  console.log(await (await fetch("http://127.0.0.1:" + server.address().port)).text());
  process.exit();
});\n`;
  const repo = await smallMission("codex", { files: { "listens.cjs": listens } });
  repo.model.play([
    { shell: "node listens.cjs" },
    { shell: 'mkdir -p "$GOCACHE" "$UV_CACHE_DIR" && echo "cached $((6 * 7))"' },
    { shell: `curl -s -o /dev/null -w 'status %{http_code}' ${repo.model.url}` },
  ]);

  await repo.sprint();

  const [, listened, cached, fetched] = repo.model.requests;
  expect(listened.latest).toContain("It answered");
  expect(cached.latest).toContain("cached 42");
  expect(fetched.latest).toContain("status 000");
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

it.each([
  ["claude", { args: ["--allowedTools", "Bash(node other.mjs)", "--settings", '{"model":"cheap"}'] }],
  ["claude", { args: ["--model", "cheap"], allow: ["*"] }],
  ["codex", { args: ["--sandbox", "workspace-write", "--model", "cheap"] }],
  ["pi", { args: ["--unrestricted", "--model", "cheap"] }],
])("%s takes the person's own %j", async (host, own) => {
  const script = [{ shell: "node other.mjs" }, { shell: "node sum.test.mjs" }];
  const repo = await smallMission(host, { script, files: FILES, mission: { agent: { use: host, ...own } } });

  await repo.sprint();

  expect(repo.has("other-ran")).toBe(true);
  expect(repo.model.requests[2].body.model).toBe("cheap");
  expect(repo.model.requests[2].latest).toContain("AssertionError");
});
