import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { CLI, project } from "../../support/project.ts";
import { emit, open, poolOn, usePostgres } from "./harness.ts";
import { freePort, PASSWORD, query } from "./server.mjs";

const LEDGER = ".mission/ledger.jsonl";
const READ_COMMANDS = ["status", "log", "why", "audit", "tick", "goal check"];
const server = usePostgres();

/** A repository whose mission has been run to its end, and the options that name a place for it in a new database. */
async function night() {
  const repo = project({ mission: { criteria: [{ id: "made", check: "test -f made" }], agent: "touch made" } });
  expect(repo.mission("run").status).toBe(0);
  const url = await server.database();
  return { repo, url, at: ["--store", url, "--mission", "api"], elsewhere: project({ git: false }) };
}

it("imports and exports a ledger byte for byte, and adds only what is missing", async () => {
  const { repo, url, at, elsewhere } = await night();
  const events = repo.events().length;
  expect(repo.json("import", ...at)).toMatchObject({ status: 0, added: events, events });
  expect(repo.json("import", ...at)).toMatchObject({ status: 0, added: 0, events });
  expect(elsewhere.mission("export", ...at).stdout).toBe(repo.read(LEDGER));
  expect(elsewhere.json("export", "copy.jsonl", ...at).added).toBe(events);
  expect(elsewhere.read("copy.jsonl")).toBe(repo.read(LEDGER));
  expect(readdirSync(elsewhere.root)).toEqual(["copy.jsonl"]);

  await emit(await open(poolOn(url), "api"), "from the fleet");
  expect(repo.json("export", LEDGER, ...at).added).toBe(1);
  expect(repo.events().at(-1).data).toBe("from the fleet");
  expect(repo.mission("verify").status).toBe(0);
  expect(repo.json("tick").action).toBe("DONE");
});

it("merges two copies that have each gone on, and the next event joins them", async () => {
  const { repo, url, at } = await night();
  repo.mission("import", ...at);
  const fleet = await open(poolOn(url), "api");
  await emit(fleet, "from the fleet");
  repo.mission("stop");
  const { heads } = repo.json("import", ...at);
  expect(heads).toHaveLength(2);
  expect((await fleet.tick()).cause).toBe("stopped");
  expect((await emit(fleet, "joined")).events[0].prev).toEqual(heads);
  expect(repo.json("export", LEDGER, ...at).added).toBe(2);
  expect(repo.mission("verify").status).toBe(0);
});

it("imports a file with a BOM, CRLF, blank, repeated and reordered lines as it would a clean one", async () => {
  const { repo, at } = await night();
  const lines = repo.read(LEDGER).trimEnd().split("\n");
  repo.write("saved.jsonl", `\ufeff${[...lines.toReversed(), "", lines[0]].join("\r\n")}`);
  expect(repo.json("import", "saved.jsonl", ...at).added).toBe(lines.length);
  expect(repo.mission("export", ...at).stdout).toBe(repo.read(LEDGER));
});

it("refuses damage, another mission and a file that is no ledger, and changes nothing", async () => {
  const { repo, url, at } = await night();
  const refusal = (...args) => {
    const { status, problems } = repo.json(...args, ...at);
    return `${status} ${problems[0].code}: ${problems[0].message}`;
  };
  repo.write("edited.jsonl", repo.read(LEDGER).replace('"passed":false', '"passed":true'));
  expect(refusal("import", "edited.jsonl")).toMatch(/^2 ledger-damaged: .*edited.jsonl.* line 3/);
  expect(refusal("import", "missing.jsonl")).toMatch(/^2 no-mission: .*does not exist/);
  expect(refusal("import", ".mission")).toMatch(/^64 usage/);
  expect(refusal("export")).toMatch(/^2 no-mission: .*"api"/);

  await emit(await open(poolOn(url), "api"), "another mission");
  const before = repo.read(LEDGER);
  expect(refusal("import")).toMatch(/^2 other-mission/);
  expect(refusal("export", LEDGER)).toMatch(/^2 other-mission/);
  expect([repo.read(LEDGER), (await query(url, "SELECT FROM mission_ledger_lines")).length]).toEqual([before, 1]);
  for (const notes of ["my notes", "my notes\n"]) {
    repo.write("notes.txt", notes);
    expect(refusal("export", "notes.txt")).toMatch(/^2 /);
    expect(repo.read("notes.txt")).toBe(notes);
  }
  await query(url, "UPDATE mission_ledger_lines SET line = replace(line, 'another', 'a forged')");
  expect(refusal("export")).toMatch(/^2 ledger-damaged: In the database.* line 1/);
  for (const command of ["log", "why", "report", "verify", "tick"]) {
    const { stdout, stderr } = repo.mission(command, ...at);
    expect(stdout + stderr).toMatch(/damaged/);
    expect(stdout + stderr).not.toContain("mission repair");
  }
});

it("gives the same answers from the database as from the file, to a role that can only read", async () => {
  const { repo, url, at, elsewhere } = await night();
  repo.mission("import", ...at);
  await query(url, `CREATE ROLE reader LOGIN PASSWORD '${PASSWORD}' IN ROLE pg_read_all_data`);
  const asReader = ["--store", url.replace("//fleet:", "//reader:"), "--mission", "api"];
  for (const command of READ_COMMANDS) {
    const args = [...command.split(" "), "--json", "--now", "2040-01-01T00:00:00Z"];
    const { status, stdout } = repo.mission(...args);
    expect(stdout).toMatch(/^\{"(?!problems)/);
    // Only a folder can tell whether a run is at work in it.
    const withoutRun = stdout.replace(',"run":{"state":"none"}', "");
    expect(elsewhere.mission(...args, ...asReader), command).toMatchObject({ status, stdout: withoutRun });
  }
  expect(elsewhere.json("verify", ...asReader)).toMatchObject({ status: 0, events: repo.events().length });
  const page = join(elsewhere.out, "report.html");
  expect(elsewhere.mission("report", "--out", page, ...asReader).status).toBe(0);
  expect(readFileSync(page, "utf8")).toContain("Get it right");
  expect(readFileSync(page, "utf8")).not.toContain(PASSWORD);
  expect(elsewhere.json("status", "--store", url, "--mission", "API").problems[0].code).toBe("no-mission");
  expect(elsewhere.mission("status", "--store", url).stderr).toContain("--mission is required");
  expect(readdirSync(elsewhere.root)).toEqual([]);
});

it("tells a fleet's next piece of work and its brief", async () => {
  const [repo, url] = [project({ git: false }), await server.database()];
  const mission = await open(poolOn(url), "api");
  await mission.execute({ type: "approve", by: "Ada", mission: { mission: "Mend it", criteria: [{ id: "tests" }] } });
  await mission.execute({ type: "assess", results: [{ criterion: "tests", passed: false }] });
  for (const type of ["evaluate", "deriveGoal"]) await mission.execute({ type });
  const at = ["--store", url, "--mission", "api"];
  expect(repo.json("goal", "next", ...at).next.gap).toBe("tests");
  expect(repo.json("sprint", "brief", ...at)).toMatchObject({
    gap: "tests",
    brief: expect.stringContaining("Mend it"),
  });
  expect(repo.mission("tick", "--force", ...at).status).toBe(64);
});

it("never prints a password, and shows no stack", async () => {
  const [repo, url] = [project({ git: false }), await server.database()];
  const cases = [
    [url, 2, "no mission named"],
    [url.replace(PASSWORD, `${PASSWORD}x`), 1, "password authentication failed"],
    [url.replace(`:${PASSWORD}`, ""), 1, "password"],
    [url.replace(/fleet_\d+/, "absent"), 1, '"absent" does not exist'],
    [url.replace(`:${server.port}`, `:${await freePort()}`), 1, "ECONNREFUSED"],
    [url.replace(`:${server.port}`, ":port"), 1, "Invalid URL"],
    [url.replace(PASSWORD, `1/${PASSWORD}`), 64, "%2F"],
    [url.replace(PASSWORD, `1#${PASSWORD}`), 64, "%23"],
    [url.replace("postgres:", "mysql:"), 64, "postgres://USER"],
  ];
  for (const [store, exit, cause] of cases) {
    const { status, stdout, stderr } = repo.exec("mission", ["export", "--store", store, "--mission", "api"], {
      timeout: 30_000,
    });
    expect([status, stderr]).toEqual([exit, expect.stringContaining(cause)]);
    expect(stdout + stderr).not.toMatch(new RegExp(`${PASSWORD}|\\n +at `));
  }
  expect(repo.mission("import", url, "--mission", "api").stderr).toContain("only taken as --store URL");
  const inQuery = `postgres://127.0.0.1:${server.port}/fleet?password=${PASSWORD}`;
  const misplaced = [url, inQuery, `DATABASE_URL="${url}"`, `jdbc:${inQuery}`].flatMap((typed) => [
    [typed],
    ["status", typed],
    ["why", typed],
    ["log", "--goal", typed],
    ["report", `--out=${typed}`],
    ["status", "--store", url, "--mission", typed],
  ]);
  for (const args of [...misplaced, ["status", "--store", `${url}&password=${PASSWORD}`, "--mission", "api"]])
    expect(repo.mission(...args)).toMatchObject({ status: 64, stderr: expect.not.stringContaining(PASSWORD) });
  const bare = ["--store", url.replace(`:${PASSWORD}`, ""), "--mission", "api"];
  expect(repo.exec("mission", ["export", ...bare], { env: { PGPASSWORD: PASSWORD } }).stderr).toContain("no mission");
});

it("reads the password from ~/.pgpass, without the driver's own support for it", async () => {
  const repo = project({ git: false });
  const bare = ["--store", (await server.database()).replace(`:${PASSWORD}`, ""), "--mission", "api"];
  const lines = ["# The fleet", "elsewhere:*:*:fleet:wrong", `127.0.0.1:${server.port}:*:fleet:${PASSWORD}`, ""];
  writeFileSync(join(repo.home, ".pgpass"), lines.join("\r\n"), { mode: 0o600 });
  // The driver's own reading is deprecated, so this flag makes it throw.
  const exported = (env) =>
    repo.exec("mission", ["export", ...bare], { env: { NODE_OPTIONS: "--throw-deprecation", ...env } }).stderr;
  expect(exported({})).toContain("no mission");
  expect(exported({ PGPASSWORD: "wrong" })).toContain("password authentication failed");
  chmodSync(join(repo.home, ".pgpass"), 0o644);
  expect(exported({})).toContain("permissions should be");
});

it("says what to install when pg is not there", async () => {
  const repo = project({ git: false });
  cpSync(dirname(CLI), join(repo.out, "cli"), { recursive: true });
  const args = [join(repo.out, "cli/mission.cjs"), "export", "--store", await server.database(), "--mission", "api"];
  expect(repo.exec("node", args)).toMatchObject({ status: 2, stderr: expect.stringContaining("npm install pg") });
});
