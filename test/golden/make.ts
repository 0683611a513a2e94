// npx tsx test/golden/make.ts [PART…] records what the first release stores and answers, by running its own build.
// The parts are steps, missions, projects, version2, postgres and temporal. The last two need what their test/real/*/run.sh installs.
// What is recorded is for good: run a part again only to add to it.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fold } from "@mission-ledger/core/fold";
import { tick } from "@mission-ledger/tick/tick";
import pg from "pg";
import { globSync } from "tinyglobby";
import { startPostgres } from "../real/postgres/server.mjs";
import { honestLedger } from "../simulator/honest.ts";
import { firstReleaseCli, firstReleaseLibrary } from "../support/first-release.ts";
import { folderFor, goldenText, LEDGERS, stepsOf, words } from "./folder.ts";

const library = await import(firstReleaseLibrary());
const save = (file, text) => writeFileSync(new URL(file, import.meta.url), text);
const list = (items) => `[\n${items.map((item) => JSON.stringify(item)).join(",\n")}\n]`;

async function steps() {
  for (const name of LEDGERS) {
    const mission = await library.openMission({ store: library.memoryStore(goldenText(`${name}.jsonl`).split("\n")) });
    save(`${name}.steps.json`, `${list(stepsOf(library, await mission.events()))}\n`);
  }
}

/** The first release can't read version 2, so the release that brought it recorded this one. */
async function version2() {
  const lines = await honestLedger(14, { steps: 160, version: 2 });
  const events = lines.map((line) => JSON.parse(line));
  save("version-2.jsonl", `${lines.join("\n")}\n`);
  save("version-2.state.json", `${JSON.stringify(fold(events), null, 2)}\n`);
  save("version-2.steps.json", `${list(stepsOf({ fold, tick }, events))}\n`);
}

function missions() {
  const files = { "README.md": "Read me\r\n", "package.json": "{}\n", "test/a.snap": "a\n", "test/tmp/b": "b\n" };
  const approvals = readdirSync(new URL("missions", import.meta.url)).map((file) => {
    const folder = folderFor(firstReleaseCli(), { files: { ...files, "mission.yaml": goldenText(`missions/${file}`) } });
    const { status, json } = folder.ask(["approve", "--by", "Ada"]);
    folder.remove();
    if (status !== 0) throw new Error(`${file}: ${JSON.stringify(json)}`);
    const [baseline, { baseline: _id, ...approval }] = json[0].events.map(({ data }) => data);
    return { file, files, baseline, approval };
  });
  save("missions.json", `${list(approvals)}\n`);
}

const MISSION_READS = [
  ...["tick --peek", "status", "status --at 4", "log", "log --type sprint.closed", "why", "why errors", "audit", "verify"],
  ...["goal next", "goal check", "sprint brief", "session stats", "report --format md --out ../report.md"],
];
const SESSIONS = ["active", "paused", "achieved", "blocked", "spent", "closed", "cleared", "scored", "hooked"];
const SESSION_READS = ["session list", "session stats", ...SESSIONS.map((id) => `session status --session ${id}`)];
const ERRORS = "{ id: errors, measure: cat errors, target: <= 0 }";
const mission = (criteria, rest) => `mission: Clear the errors\ncriteria: [${criteria.join(", ")}]\n${rest}\n`;
const START = "git init -qb main; git add -A; git commit -qm Start";

/** Each is played by the first release, and left as a user would have it on the day of the upgrade. */
const PROJECTS = {
  met(folder, play) {
    const criteria = [ERRORS, "{ id: tests, check: sh test/run.sh }"];
    folder.write({
      "mission.yaml": mission(criteria, "protect: [test]\nrollback: true\nagent: sh agent.sh"),
      "test/run.sh": "test ! -e broken\n",
      errors: "4\n",
      "agent.sh": `echo >> ../tries
case $(wc -l < ../tries) in 1) echo 2 > errors ;; 2) touch broken ;; 3) echo true > test/run.sh ;; *) echo 0 > errors ;; esac
echo '{"note":"Worked on it","usd":0.25,"tokens":1200}' > "$MISSION_RESULT"\n`,
    });
    folder.sh(START);
    play("approve", "run");
    return [...MISSION_READS, "audit --recheck", "assess --dry-run"];
  },
  held(folder, play) {
    const criteria = [ERRORS, '{ id: never, check: "false" }'];
    folder.write({ "mission.yaml": mission(criteria, "agent: echo 0 > errors\npolicy: { attemptsPerGap: 1 }"), errors: "2" });
    folder.sh(START);
    play("approve");
    folder.ask(["run"]);
    return [...MISSION_READS, "why never"];
  },
  "in-a-sprint"(folder, play) {
    folder.write({ "mission.yaml": mission([ERRORS], "agent: echo 0 > errors"), errors: "3" });
    play("approve", "assess", "evaluate", "goal derive", "sprint start", "sprint close --outcome failed --usd 1.5");
    play("assess", "evaluate", "sprint start --plan Again", "events emit x.deployed --data [1]");
    return MISSION_READS;
  },
  edited(folder, play) {
    folder.write({ "mission.yaml": mission([ERRORS], ""), errors: "3" });
    play("approve", "assess");
    folder.write({ "mission.yaml": mission([ERRORS], "budget: { sprints: 5 }") });
    return ["tick --peek", "status", "why", "why nothing-like-it"];
  },
  damaged(folder, play) {
    folder.write({ "mission.yaml": mission([ERRORS], ""), errors: "3" });
    play("approve", "assess");
    folder.sh("sed -i 's/\"value\":3/\"value\":0/' .mission/ledger.jsonl");
    return ["tick --peek", "status", "log", "audit", "verify"];
  },
  empty: () => ["tick --peek", "status", "log", "verify", "session list", "session status", "no-such-command"],
  sessions(folder, play) {
    folder.write({ "src/a.txt": "a\n", "journal.md": "**Category**: code\n**Outcome**: productive\n\nFixed the flaky login test.\n" });
    folder.sh(START);
    const on = (id, ...commands) => play(...commands.map((command) => `session ${command} --session ${id}`));
    const set = 'set --text "Accept semicolons"';
    on("active", `${set} --check "test -f made" --scope src --constraint "2 hours" --context Urgent`, "tick");
    on("active", 'activity --tool Edit --intent "Split on ;"', "retro --name mini", "verdict drifted --cause Logger --next Parser");
    on("paused", set, "tick", "pause", "resume", "tick", "pause");
    on("achieved", set, "tick", 'judge --done false --reason "Not yet"', "judge --done true --reason Works");
    on("blocked", set, 'judge --blocked --reason "No access"');
    on("spent", `${set} --max-turns 1`, "tick");
    on("closed", set, "tick", 'close --outcome partial --note "Quoted fields are left"');
    on("cleared", set, "clear");
    on("scored", "intent --task flaky-login-test --category code", "score --journal journal.md");
    on("hooked", set);
    for (const event of ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"]) {
      const input = { session_id: "hooked", cwd: folder.root, hook_event_name: event, tool_name: "Bash", prompt: "Go on" };
      folder.ask(["hook", "claude"], JSON.stringify({ ...input, last_assistant_message: "Half way" }));
    }
    return SESSION_READS;
  },
};

function projects() {
  mkdirSync(new URL("projects", import.meta.url), { recursive: true });
  const record = (name, stored, reads, now) => {
    // Asked of a copy, so that the answers owe nothing to what was not recorded.
    const folder = folderFor(firstReleaseCli(), stored);
    const answers = reads.map((command) => ({ command, ...folder.ask(["--now", now, ...words(command)]) }));
    folder.remove();
    const head = JSON.stringify({ now, stored }, null, 1).slice(0, -2);
    save(`projects/${name}.json`, `${head},\n"answers": ${list(answers)}}\n`);
  };
  for (const name of LEDGERS) {
    const { ts } = JSON.parse(goldenText(`${name}.jsonl`).trim().split("\n").at(-1));
    record(name, { ledger: `${name}.jsonl` }, MISSION_READS, ts);
  }
  for (const [name, story] of Object.entries(PROJECTS)) {
    const folder = folderFor(firstReleaseCli());
    const reads = story(folder, (...commands) => {
      for (const command of commands) {
        const { status, json } = folder.ask(words(command));
        if (status !== 0) throw new Error(`${name}: ${command}: ${JSON.stringify(json)}`);
      }
    });
    const paths = globSync("**", { cwd: folder.root, dot: true, ignore: [".git/**"] }).sort();
    const files = Object.fromEntries(paths.map((path) => [path, folder.read(path)]));
    const history = folder.sh("if [ -d .git ]; then git fast-export main; fi") || undefined;
    folder.remove();
    record(name, { history, files }, reads, new Date().toISOString());
  }
}

async function postgres() {
  const { postgresStore } = await import(firstReleaseLibrary("postgres"));
  const server = await startPostgres();
  const url = await server.database();
  const pool = new pg.Pool({ connectionString: url });
  const folder = folderFor(firstReleaseCli(), { ledger: "merged.jsonl" });
  try {
    const open = await library.openMission({ store: postgresStore({ pool, mission: "half-way" }) });
    await open.execute({ type: "approve", by: "Ada", mission: { mission: "Pass", criteria: [{ id: "a" }, { id: "b" }] } });
    const fixed = new Set();
    await open.run({
      measure: (criteria) => criteria.map(({ id }) => ({ criterion: id, passed: fixed.has(id) })),
      agent: async (_brief, { gap }) => void (fixed.add(gap) && (await open.execute({ type: "stop", by: "Ada" }))),
    });
    folder.ask(["import", "--store", url, "--mission", "merged"]);
    const now = new Date().toISOString();
    const answers = ["half-way", "merged"].flatMap((name) =>
      ["status", "log", "audit", "verify", "export"].map((read) => {
        const command = `${read} --mission ${name} --now ${now}`;
        return { command, ...folder.ask([...words(command), "--store", url]) };
      }),
    );
    save("postgres.json", `${list(answers)}\n`);
    const bin = execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim();
    const dump = execFileSync(join(bin, "pg_dump"), ["--inserts", "--no-owner", url], { encoding: "utf8" });
    save("postgres.sql", dump.replace(/^(--.*|\\.*|SET .*|SELECT .*)?\n/gm, ""));
  } finally {
    folder.remove();
    await pool.end();
    await server.stop();
  }
}

async function temporal() {
  const { recordHistories } = await import("../real/temporal/first-release.ts");
  for (const [name, history] of Object.entries(await recordHistories())) save(`temporal-${name}.json`, `${history}\n`);
}

const PARTS = { steps, missions, projects, version2, postgres, temporal };
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[part]();
