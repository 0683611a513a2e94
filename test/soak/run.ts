// npm run soak [-- SEED [VERSION]]: 200 sprints with a misbehaving agent while `mission run` is killed at random. Linux only.
// Without a version it does so in place and in private checkouts, and then plays nights with a person at work too.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const SPRINTS = Number(process.env.SOAK_SPRINTS ?? 200);
/** The last sprints run in one process, since only a long life can show memory growing. */
const KILLED_UNTIL = SPRINTS * 0.6;
const NIGHTS = 20;
const MOST_LOCAL_MB = 25;
const MOST_GROWTH = 1.25;
/** V8 enlarges its young generation once, at a moment of its choosing, and that step would pass for a leak. */
const FIXED_NURSERY = "--max-semi-space-size=1";

const seed = Number(process.argv[2] ?? Date.now() % 100_000);
const version = Number(process.argv[3] ?? 1);
let draw = seed + 1;
function random() {
  draw = (draw * 48_271) % 2_147_483_647;
  return draw / 2_147_483_647;
}

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cli = here("../../dist/cli/mission.cjs");
const out = mkdtempSync(join(tmpdir(), "mission-soak-"));
const root = join(out, "project");
const env = { PATH: `${out}:/usr/bin:/bin`, HOME: out, OUT: out, TMPDIR: out, SEED: String(seed) };
const sh = (script) => execFileSync("sh", ["-c", script], { cwd: root, env, encoding: "utf8" });
function read(path) {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
const ledgerLines = () =>
  (read(join(root, ".git/mission-ledger/run-/ledger.jsonl")) || read(join(root, ".mission/ledger.jsonl")))
    .split("\n")
    .slice(0, -1)
    .filter((line) => line.startsWith("{"));
const started = () => read(join(out, "started")).split("\n").slice(0, -1);

console.log(`Seed ${seed}, version ${version}, in ${out}`);
mkdirSync(join(root, "test"), { recursive: true });
writeFileSync(join(out, "mission"), `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`, { mode: 0o755 });
writeFileSync(join(root, "test/check.sh"), "false\n");
writeFileSync(
  join(root, "mission.yaml"),
  `${version === 2 ? "version: 2\n" : ""}mission: Never end
criteria: [{ id: tests, check: sh test/check.sh }]
protect: [test/**]
agent: sh "${here("agent.sh")}"
budget: { sprints: ${SPRINTS} }
policy: { attemptsPerGap: 1000, maxAborted: 1000, sprintTimeout: 3s${version === 2 ? ", patience: 1000" : ""} }
`,
);
sh("git init -q -b main && git config user.name Soak && git config user.email soak@example.com");
sh("git add -A && git commit -qm Start && mission approve");

const everSeen = new Set<string>();
let [kills, localMb, lastWords] = [0, 0, ""];
let memory: number[] = [];
while (!lastWords.includes("BLOCKED")) {
  const run = spawn(process.execPath, [FIXED_NURSERY, cli, "run", "--json"], { cwd: root, env });
  const closed = once(run, "close");
  let errors = "";
  [lastWords, memory] = ["", []];
  run.stdout.on("data", (chunk) => (lastWords += chunk));
  run.stderr.on("data", (chunk) => (errors = (errors + chunk).slice(-2000)));
  const killAt = started().length < KILLED_UNTIL ? Date.now() + 50 + random() * 2500 : Number.POSITIVE_INFINITY;
  while (run.exitCode === null && Date.now() < killAt) {
    for (const line of ledgerLines()) everSeen.add(line);
    const rss = /VmRSS:\s*(\d+)/.exec(read(`/proc/${run.pid}/status`));
    if (rss) memory.push(Number(rss[1]) / 1024);
    if (memory.length % 20 === 0)
      localMb = Math.max(localMb, Number.parseInt(sh("du -sm .mission/local 2>/dev/null || echo 0"), 10));
    await sleep(25);
  }
  if (run.exitCode === null && run.kill("SIGKILL")) kills += 1;
  const [status] = await closed;
  if (status !== null) assert.equal(JSON.parse(lastWords).step?.cause, "budget", lastWords + errors);
  else lastWords = "";
}

const lines = new Set(ledgerLines());
const events = [...lines].map((line) => JSON.parse(line));
const closes = events.filter(({ type }) => type === "sprint.closed").map(({ data }) => data.sprint);
const left = readdirSync("/proc").filter((pid) => read(`/proc/${pid}/environ`).includes(`OUT=${out}\0`));
const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
const quarter = memory.length >> 2;
const [early, late] = [median(memory.slice(quarter, 2 * quarter)), median(memory.slice(-quarter))];
console.log(`${closes.length} sprints, ${kills} kills, ${events.length} events.`);
console.log(`Memory ${early.toFixed(0)} MB, then ${late.toFixed(0)} MB. local/ at most ${localMb} MB.`);

assert.deepEqual(
  [...everSeen].filter((line) => !lines.has(line)),
  [],
  "events were lost",
);
assert.deepEqual(
  started().filter((sprint) => !closes.includes(sprint)),
  [],
  "an agent ran in a sprint that the ledger doesn't close",
);
assert.equal(new Set(closes).size, closes.length, "a sprint was closed twice");
// In version 2, an abort that cost nothing is not counted against the budget.
assert.ok(version === 2 ? closes.length >= SPRINTS : closes.length === SPRINTS, "the budget was not spent");
assert.equal(read(join(out, "overlaps")), "", "two agents overlapped");
assert.deepEqual(left, [], "processes were left");
assert.deepEqual([sh("cat test/check.sh"), sh("git status --porcelain")], ["false\n", ""]);
assert.ok(late <= early * MOST_GROWTH, "memory grew");
assert.ok(localMb <= MOST_LOCAL_MB, "local/ grew past its bound");
sh("mission verify && mission audit");
rmSync(out, { recursive: true });
if (process.argv[3] === undefined) {
  const run = (args: string[], more = {}) =>
    execFileSync(process.execPath, args, { cwd: here("../.."), env: { ...process.env, ...more }, stdio: "inherit" });
  run([...process.execArgv, here("run.ts"), String(seed), "2"]);
  const nights = { SOAK_SEED: String(seed), SOAK_NIGHTS: String(NIGHTS) };
  run(["node_modules/vitest/vitest.mjs", "run", "--mode", "slow", "checkouts-promise"], nights);
}
console.log("The soak passed.");
