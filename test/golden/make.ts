// npx tsx test/golden/make.ts RELEASE [PART…] records what a release stores and answers, by running its own build.
// The parts are projects, missions, postgres and temporal. The last two need what their test/real/*/run.sh installs.
//
// format-1 is by release 0.1, and format-2 by 0.2. What they stored is for good, so a project that is here is only
// asked again, never played again. The files in ledgers/ came from the simulator, but for night, which is a run, and
// extended, which is made up to stand for a later release's unknown fields and ignorable events.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { globSync } from "tinyglobby";
import { startPostgres } from "../real/postgres/server.mjs";
import { importRelease, RELEASES, type Release, releaseCli } from "../support/releases.ts";
import { documentedState, folderFor, golden, goldenText, ledgerIn, words } from "./folder.ts";
import { OWN_READS, STORIES } from "./stories.ts";

const [release, ...parts] = process.argv.slice(2) as [Release, ...string[]];
const { goldens } = RELEASES[release];
const cli = releaseCli(release);
const library = await importRelease(release);
const here = (file) => new URL(`${goldens}/${file}`, import.meta.url);
const list = (items) => `[\n${items.map((item) => JSON.stringify(item)).join(",\n")}\n]`;

function missions() {
  const files = { "README.md": "Read me\r\n", "package.json": "{}\n", "test/a.snap": "a\n", "test/tmp/b": "b\n" };
  const approvals = readdirSync(here("missions")).map((file) => {
    const folder = folderFor(cli, { files: { ...files, "mission.yaml": goldenText(`${goldens}/missions/${file}`) } });
    const { status, json } = folder.ask(["approve", "--by", "Ada"]);
    const ledger = status === 0 && folder.read(".mission/ledger.jsonl");
    folder.remove();
    if (!ledger) throw new Error(`${file}: ${JSON.stringify(json)}`);
    return { file, files, ledger };
  });
  writeFileSync(here("missions.json"), `${list(approvals)}\n`);
}

/** The files that git doesn't restore, and every ref. Private checkouts are left out: they may be deleted between runs. */
function play(story) {
  const folder = folderFor(cli);
  const commands = (...lines) => {
    for (const command of lines) {
      const { status, json } = folder.ask(words(command));
      if (status !== 0) throw new Error(`${command}: ${JSON.stringify(json)}`);
    }
  };
  const run = () => folder.sh(`sh -c 'echo $$ > ~/pid; exec "$@"' - '${process.execPath}' '${cli}' run >~/log 2>&1 || true`);
  story(folder, Object.assign(commands, { run }));
  const find = (pattern, ignore) => globSync(pattern, { cwd: folder.root, dot: true, ignore });
  const paths = [...find("**", [".git/**"]), ...find(".git/mission-ledger/**", [])].sort();
  // A dead run's id may be that of a live process where the project is restored. No system goes this high.
  const read = (path) => folder.read(path).replace(/"pid":[1-9]\d*/, '"pid":99999999');
  const files = Object.fromEntries(paths.map((path) => [path, read(path)]));
  const history = folder.sh("if [ -d .git ]; then git fast-export --all; fi") || undefined;
  folder.remove();
  return { now: new Date().toISOString(), stored: { history, files } };
}

function readsOf(events, state) {
  const goals = events.filter(({ type }) => type === "goal.derived").slice(-4);
  return [
    ...["status", "status --at 4", "audit", "verify", "session stats", "report --format md --out ../report.md"],
    ...state.baseline.criteria.slice(0, 2).map(({ id }) => `why ${id}`),
    ...goals.map(({ id }) => `goal check ${id}`),
  ];
}

/** Asked of a copy, so that the answers owe nothing to what was not recorded. */
async function record(name, { now, stored }) {
  const folder = folderFor(cli, stored);
  const ask = (command) => ({ command, ...folder.ask(["--now", now, ...words(command)]) });
  const said = {};
  let reads = OWN_READS[name];
  if (!reads) {
    const mission = await library.openMission({ store: library.memoryStore(ledgerIn(stored).trimEnd().split("\n")) });
    const [events, state] = [await mission.events(), await mission.state()];
    reads = readsOf(events, state).map((read) => (name === "archive" ? `${read} --mission main` : read));
    Object.assign(said, { events: events.map(({ id }) => id), state: documentedState(state) });
  }
  const answers = reads.map(ask);
  if (!OWN_READS[name]) said.report = folder.read("../report.md");
  folder.remove();
  const fields = Object.entries(said).map(([key, value]) => `"${key}": ${JSON.stringify(value)},\n`);
  const head = JSON.stringify({ now, stored }, null, 1).slice(0, -2);
  writeFileSync(here(`projects/${name}.json`), `${head},\n${fields.join("")}"answers": ${list(answers)}}\n`);
}

async function projects() {
  for (const file of readdirSync(here("ledgers"))) {
    const ledger = `${goldens}/ledgers/${file}`;
    const { ts } = JSON.parse(goldenText(ledger).trim().split("\n").at(-1));
    await record(file.replace(".jsonl", ""), { now: ts, stored: { ledger } });
  }
  for (const [name, story] of Object.entries(STORIES[release])) {
    const file = `projects/${name}.json`;
    await record(name, existsSync(here(file)) ? golden(`${goldens}/${file}`) : play(story));
  }
}

async function postgres() {
  const { postgresStore } = await importRelease(release, "postgres");
  const server = await startPostgres();
  const url = await server.database();
  const pool = new pg.Pool({ connectionString: url });
  const isFirst = release === "0.1";
  const imported = isFirst ? "merged" : "steered";
  const folder = folderFor(cli, golden(`${goldens}/projects/${imported}.json`).stored);
  try {
    const open = await library.openMission({ store: postgresStore({ pool, mission: "half-way" }) });
    const mission = { ...(!isFirst && { version: 2 }), mission: "Pass", criteria: [{ id: "a" }, { id: "b" }] };
    await open.execute({ type: "approve", by: "Ada", mission });
    const fixed = new Set();
    await open.run({
      measure: (criteria) => criteria.map(({ id }) => ({ criterion: id, passed: fixed.has(id) })),
      agent: async (_brief, { gap }) => void (fixed.add(gap) && (await open.execute({ type: "stop", by: "Ada" }))),
    });
    folder.ask(["import", "--store", url, "--mission", imported]);
    const now = new Date().toISOString();
    const answers = ["half-way", imported].flatMap((name) =>
      ["status", "audit", "verify", "export"].map((read) => {
        const command = `${read} --mission ${name} --now ${now}`;
        return { command, ...folder.ask([...words(command), "--store", url]) };
      }),
    );
    writeFileSync(here("postgres.json"), `${list(answers)}\n`);
    const bin = execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim();
    const dump = execFileSync(join(bin, "pg_dump"), ["--inserts", "--no-owner", url], { encoding: "utf8" });
    writeFileSync(here("postgres.sql"), dump.replace(/^(--.*|\\.*|SET .*|SELECT .*)?\n/gm, ""));
  } finally {
    folder.remove();
    await pool.end();
    await server.stop();
  }
}

async function temporal() {
  const { recordHistories } = await import("../real/temporal/releases.ts");
  for (const [name, history] of Object.entries(await recordHistories(release)))
    writeFileSync(here(`temporal-${name}.json`), `${history}\n`);
}

const PARTS = { projects, missions, postgres, temporal };
for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
