import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { sandboxed, server } from "./harness.ts";

const has = (id) => ({ id, check: `test -e ${id}` });
const warningsOf = async (p) => JSON.parse((await p.ask("assess", "--dry-run")).stdout).warnings.join("\n");

describe("the dry run", () => {
  it("names the line to add for a variable, a folder, a host and a database, and with those lines all pass", async () => {
    const [site, database] = [await server(), await server()];
    const p = sandboxed({
      env: { PRICE_LIST: "gold", DATABASE_URL: `postgres://app@localhost:${database.port}/app` },
      files: { "db.js": 'require("net").connect(new URL(process.env.DATABASE_URL).port, "localhost").end()' },
    });
    p.atHome("sdk/include/api.h", "");
    p.atHome("sibling/index.js", "");
    const checks = {
      variable: 'test -n "$PRICE_LIST"',
      folder: "cat ~/sdk/include/api.h",
      sibling: "node -e 'require(\"../sibling\")'",
      host: `curl -f http://public.test:${site.port}/`,
      database: "node db.js",
    };
    const criteria = Object.entries(checks).map(([id, check]) => ({ id, check }));
    p.approve({ criteria });
    const warnings = (await warningsOf(p)).split("\n");
    const about = (id) => warnings.find((text) => text.startsWith(`${id} passes here`));
    expect(about("variable")).toContain("`sandbox: { env: [PRICE_LIST] }`");
    expect(about("folder")).toContain("`sandbox: { read: [~/sdk] }`");
    expect(about("sibling")).toContain("`sandbox: { read: [../sibling] }`");
    expect(about("host")).toContain(`\`sandbox: { network: [public.test:${site.port}] }\``);
    expect(about("database")).toMatch(new RegExp(`env: \\[DATABASE_URL\\].*network: \\[localhost:${database.port}\\]`));

    const network = [`public.test:${site.port}`, `localhost:${database.port}`];
    p.writeMission({ criteria, sandbox: { env: ["PRICE_LIST", "DATABASE_URL"], read: ["~/sdk", ".."], network } });
    const { results } = JSON.parse((await p.ask("assess", "--dry-run")).stdout);
    expect(results.filter(({ passed }) => !passed)).toEqual([]);
  });

  it("tries no check of a planner's outside the sandbox, and still names an ignored file that one lacks", async () => {
    const p = sandboxed({ files: { ".gitignore": "labels.csv\n" } });
    p.write("labels.csv", "");
    const draft = { mission: "Label", criteria: [{ id: "a", check: "touch ~/ran && cat labels.csv" }] };
    const planner = p.atHome("bin/planner", `#!/bin/sh\necho '${JSON.stringify(draft)}' > mission.yaml\n`, 0o755);
    expect((await p.ask("plan", "Label the rows", "--agent", planner)).status).toBe(0);
    expect(await warningsOf(p)).toMatch(/^a fails\. .*carry: \[labels\.csv\]/m);
    expect(existsSync(join(p.home, "ran"))).toBe(false);
  });

  it("does the same for setup, as a run does before any sprint", async () => {
    const p = sandboxed({ env: { MIRROR: "a" } });
    p.approve({ setup: 'curl -f http://public.test/ || test -n "$MIRROR"', criteria: [has("a")], agent: "true" });
    for (const command of [["assess", "--dry-run"], ["run"]])
      expect(JSON.parse((await p.ask(...command)).stdout).problems[0].message).toMatch(
        /network: \[public\.test\].*env: \[MIRROR\]/s,
      );
    expect(p.events("plan.created")).toEqual([]);
  });
});

it.each([
  ["is missing", undefined, "there is no `bwrap` on the PATH"],
  ["is forbidden", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "uid map: Permission denied"],
])("where bubblewrap %s, a run refuses before any sprint, and says what to type", async (_, script, cause) => {
  const p = sandboxed();
  const mission = { criteria: [has("a")], agent: ": >a" };
  p.approve(mission);
  p.sh(`ln -s /usr/bin/git /bin/sh /bin/rm ${p.bin}`);
  p.env.PATH = p.bin;
  if (script) p.atHome("bin/bwrap", `#!/bin/sh\n${script}\n`, 0o755);
  const [{ code, message }] = JSON.parse((await p.ask("run")).stdout).problems;
  expect([code, p.events("plan.created"), p.events("state.assessed")]).toEqual(["no-sandbox", [], []]);
  expect(message).toContain(cause);
  expect(message).toMatch(
    /Debian: .*apt-get.*Ubuntu 24.04.*sysctl.*Fedora: .*dnf.*Docker: .*macOS.*MISSION_SANDBOX=off/s,
  );

  p.approve({ ...mission, sandbox: false });
  expect([await p.run(), p.closes()[0].sandbox]).toEqual(["DONE", false]);
});

describe.each(["on", "off"])("with the sandbox %s, the checkout's own code is measured", (sandbox) => {
  const userSite = (p) => p.sh("python3 -m site --user-site").stdout.trim();

  it("though an editable install leads to the person's, from a mission on its own branch", async () => {
    const p = sandboxed({ sandbox, files: { ".gitignore": "__pycache__\n", "src/app.py": "answer = 1\n" } });
    p.sh(`mkdir -p ${userSite(p)}; echo ${p.root}/src >${userSite(p)}/app.pth; git worktree add -q -b night ../night`);
    p.write("src/app.py", "answer = 42\n");
    const criteria = [{ id: "answer", check: "python3 -c 'import app; assert app.answer == 42'" }];
    p.atHome(
      "night/mission.yaml",
      JSON.stringify({ mission: "Answer", criteria, agent: "echo 'answer = 42' >src/app.py" }),
    );
    const { status, stdout } = p.sh("cd ../night; mission approve && mission run && cat src/app.py");
    expect([status, stdout]).toEqual([0, expect.stringContaining("answer = 42")]);
  });

  it("and not a package that the agent installed for the user", async () => {
    const p = sandboxed({ sandbox });
    const agent =
      'site=$(python3 -m site --user-site); mkdir -p $site; touch $site/extra.py; python3 -c "import extra" && touch tried';
    p.approve({ criteria: [{ id: "works", check: "python3 -c 'import extra'" }], agent, budget: { sprints: 1 } });
    expect(await p.run()).not.toBe("DONE");
    expect([p.has("tried"), p.sh("python3 -c 'import extra'").status]).toEqual([true, 1]);
  });

  it("and the brief names the agent's own files", async () => {
    const p = sandboxed({ sandbox });
    const check = 'test -e done || { echo "$PWD/done: missing"; false; }';
    p.approve({
      criteria: [{ id: "done", check }],
      agent: 'touch "$(grep -o "/[^ ]*/done:" $MISSION_BRIEF | grep -v PWD | tr -d :)"',
    });
    expect(await p.run()).toBe("DONE");
  });

  it("and a whole log that the agent can read", async () => {
    const p = sandboxed({ sandbox });
    const measure = 'test -e done || for n in $(seq 900); do echo "src/$((n % 3)).ts:$n: error"; done';
    p.approve({
      criteria: [{ id: "errors", measure, count: "error", target: "== 0" }],
      agent: `log=$(sed -n 's/.*the whole log is \\(.*\\)):/\\1/p' $MISSION_BRIEF); grep -qx '> 300 src/1.ts' $MISSION_BRIEF && grep -q :450: "$log" && touch done`,
    });
    expect(await p.run()).toBe("DONE");
  });

  it("or what it lacks is named before the first sprint", async () => {
    const p = sandboxed({
      sandbox,
      files: { ".gitignore": ".python-version\n", "package.json": '{"dependencies":{"express":"5"}}' },
    });
    p.write(".python-version", "3.9\n");
    p.atHome("sibling/file", "");
    // As Express's sendFile does.
    const serve = "case $PWD in */.*) echo NotFoundError: Not Found; false;; esac";
    const criteria = Object.entries({ serve, sibling: "cat ../sibling/file" }).map(([id, check]) => ({ id, check }));
    p.approve({ criteria, agent: "true", budget: { sprints: 1 }, policy: { parallel: 2 } });
    const { stderr } = await p.ask("run");
    const said = stderr.replace(/\s+/g, " ");
    expect(said).toContain("carry: [.python-version]");
    expect(said).toContain(sandbox === "on" ? "read: [../sibling]" : `ln -sfn ${p.home}/sibling ../sibling`);
    for (const cause of ["sendFile", "share ports and /tmp"]) expect(said.includes(cause)).toBe(sandbox === "off");
    expect(p.events("state.assessed")[0].data.results[0].passed).toBe(sandbox === "on");
  });
});

it.for(["CARGO_TARGET_DIR", "the project's settings", "the settings of a folder above"])(
  "with the sandbox off, no checkout builds in a shared folder that %s names",
  async (source) => {
    const p = sandboxed({
      sandbox: "off",
      files: {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.lock": 'version = 3\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
        "src/lib.rs": 'pub const PRICE: u32 = "2";\n',
      },
    });
    const shared = join(p.home, "target");
    p.env.PATH = `${process.env.RUST}/bin:${p.env.PATH}`;
    const set = (folder) =>
      p.sh(`mkdir -p ${folder}/.cargo && echo 'build = { target-dir = "${shared}" }' > ${folder}/.cargo/config.toml`);
    if (source === "CARGO_TARGET_DIR") p.env.CARGO_TARGET_DIR = shared;
    else if (source === "the project's settings") {
      set(".");
      p.commit();
    } else {
      p.env.CARGO_HOME = join(p.home, "elsewhere");
      set(p.home);
    }
    p.approve({
      criteria: [{ id: "builds", check: "cargo check" }],
      agent: `sed -i 's/"//g' src/lib.rs && cargo check`,
      policy: { confirmRuns: 1 },
    });
    expect(await p.run()).toBe("DONE");
    expect(existsSync(shared)).toBe(false);
  },
);

it("parallel sprints and their checks each have the same port and temporary path to themselves", async () => {
  // Each agent holds both until all three do.
  const waiting = [];
  const meeting = await server((_, response) => waiting.push(response) === 3 && waiting.map((one) => one.end()));
  const holding = (then) => `mkdir /tmp/fixed && node -e 'require("net").createServer().listen(3000, () => ${then})'`;
  const meet = `fetch("http://localhost:${meeting.port}/").then(() => process.exit())`;
  const p = sandboxed();
  p.approve({
    criteria: ["a", "b", "c"].map((id) => ({ id, check: `${holding("process.exit()")} && test -e ${id}` })),
    agent: `${holding(meet)} && touch $MISSION_GAP`,
    policy: { parallel: 3 },
    sandbox: { network: [`localhost:${meeting.port}`] },
  });
  expect(await p.run()).toBe("DONE");
  expect(p.closes().map(({ landed }) => landed)).toEqual([true, true, true]);
});
