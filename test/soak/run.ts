// npm run soak [-- SEED]: 200 sprints with a misbehaving agent. At random moments `mission run` gets SIGKILL, SIGINT or SIGTERM,
// a person approves, or a disk fills. Then it plays nights with a person at work too. Linux only: the disks are small
// tmpfs mounts, in a namespace of the soak's own.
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
const TROUBLED_UNTIL = SPRINTS * 0.6;
const NIGHTS = Number(process.env.SOAK_NIGHTS ?? 20);
const USD_A_SPRINT = 0.25;
const MOST_LOCAL_MB = 25;
const MOST_GROWTH = 1.25;
/** V8 enlarges its young generation once, at a moment of its choosing, and that step would pass for a leak. */
const FIXED_NURSERY = "--max-semi-space-size=1";
const DISKS = ["project", "cache", "tmp"];
const SIGNALS = ["SIGKILL", "SIGINT", "SIGTERM"];
const TROUBLES = [...SIGNALS, ...SIGNALS, "approval", "baseline", ...DISKS];

const seed = Number(process.argv[2] ?? Date.now() % 100_000);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
if (process.env.SOAK_FOLDER === undefined) {
  const run = (program: string, args: string[], more: object) =>
    execFileSync(program, args, { cwd: here("../.."), env: { ...process.env, ...more }, stdio: "inherit" });
  const folder = mkdtempSync(join(tmpdir(), "mission-soak-"));
  const again = [process.execPath, ...process.execArgv, here("run.ts"), String(seed)];
  run("unshare", ["--map-root-user", "--mount", ...again], { SOAK_FOLDER: folder });
  rmSync(folder, { recursive: true });
  const nights = ["node_modules/vitest/vitest.mjs", "run", "--mode", "slow", "checkouts-promise"];
  if (NIGHTS > 0) run(process.execPath, nights, { SOAK_SEED: String(seed), SOAK_NIGHTS: String(NIGHTS) });
  console.log("The soak passed.");
  process.exit(0);
}

let draw = seed + 1;
function random() {
  draw = (draw * 48_271) % 2_147_483_647;
  return draw / 2_147_483_647;
}

const cli = here("../../dist/cli/mission.cjs");
const out = process.env.SOAK_FOLDER;
const root = join(out, "project");
const env = {
  PATH: `${out}:/usr/bin:/bin`,
  HOME: out,
  OUT: out,
  TMPDIR: join(out, "tmp"),
  XDG_CACHE_HOME: join(out, "cache"),
  SEED: String(seed),
  // The agent keeps its tallies outside its checkout.
  MISSION_SANDBOX: "off",
};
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
const tally = (name) => read(join(out, name)).split("\n").slice(0, -1);

console.log(`Seed ${seed}, in ${out}`);
for (const disk of DISKS) {
  mkdirSync(join(out, disk));
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=64m", disk, join(out, disk)]);
}
mkdirSync(join(root, "test"));
writeFileSync(join(out, "mission"), `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`, { mode: 0o755 });
writeFileSync(join(root, "test/check.sh"), "false\n");
writeFileSync(join(root, ".gitignore"), "filler\n");
writeFileSync(
  join(root, "mission.yaml"),
  `mission: Never end
criteria: [{ id: tests, check: sleep 0.1; sh test/check.sh }]
protect: [test/**]
agent: sh "${here("agent.sh")}"
budget: { sprints: ${SPRINTS} }
policy: { attemptsPerGap: 1000, maxAborted: 1000, sprintTimeout: 3s, patience: 1000 }
`,
);
sh("git init -q -b main && git config user.name Soak && git config user.email soak@example.com");
sh("git add -A && git commit -qm Start && mission approve");
// Only the work of an agent that has finished gets as far as a hook.
const hook = `#!/bin/sh\nsed -n 's/^Mission-Sprint: //p' "$1" >>"$OUT/finished"\n`;
writeFileSync(join(root, ".git/hooks/commit-msg"), hook, { mode: 0o755 });

const troubles: Record<string, number> = {};
/** Returns whether the run goes on. */
function cause(trouble, run) {
  troubles[trouble] = (troubles[trouble] ?? 0) + 1;
  if (SIGNALS.includes(trouble)) run.kill(trouble);
  else if (DISKS.includes(trouble)) sh(`cat /dev/zero >"$OUT/${trouble}/filler" 2>/dev/null || true`);
  else if (trouble === "baseline") sh("mission baseline new --reason Moved");
  else sh(`sed -i '1s/$/, ever/' mission.yaml && mission approve`);
  return trouble === "baseline" || trouble === "approval";
}

const everSeen = new Set<string>();
let [localMb, ending] = [0, ""];
let memory: number[] = [];
while (ending !== "budget") {
  const run = spawn(process.execPath, [FIXED_NURSERY, cli, "run", "--json"], { cwd: root, env });
  const closed = once(run, "close");
  let [lastWords, errors, trouble] = ["", "", ""];
  memory = [];
  run.stdout.on("data", (chunk) => (lastWords += chunk));
  run.stderr.on("data", (chunk) => (errors = (errors + chunk).slice(-2000)));
  const moment = () => (tally("started").length < TROUBLED_UNTIL ? Date.now() + 50 + random() * 2500 : Number.NaN);
  for (let troubleAt = moment(); run.exitCode === null && run.signalCode === null; await sleep(25)) {
    for (const line of ledgerLines()) everSeen.add(line);
    const rss = /VmRSS:\s*(\d+)/.exec(read(`/proc/${run.pid}/status`));
    if (rss) memory.push(Number(rss[1]) / 1024);
    if (memory.length % 20 === 0)
      localMb = Math.max(localMb, Number.parseInt(sh("du -sm .mission/local 2>/dev/null || echo 0"), 10));
    if (!(Date.now() >= troubleAt)) continue;
    trouble = TROUBLES[Math.floor(random() * TROUBLES.length)];
    troubleAt = cause(trouble, run) ? moment() : Number.NaN;
  }
  await closed;
  for (const disk of DISKS) rmSync(join(out, disk, "filler"), { force: true });
  const { step, problems } = SIGNALS.includes(trouble) ? {} : JSON.parse(lastWords || "{}");
  ending = SIGNALS.includes(trouble) ? trouble : (step?.cause ?? problems?.[0].code);
  // A run that starts between an edit and its approval is refused.
  const expected = ["budget", DISKS.includes(trouble) ? "disk-full" : trouble === "approval" ? "unapproved" : trouble];
  assert.ok(expected.includes(ending), `after ${trouble}: ${lastWords}${errors}`);
}

const lines = new Set(ledgerLines());
const events = [...lines].map((line) => JSON.parse(line));
const closings = events.filter(({ type }) => type === "sprint.closed").map(({ data }) => data);
const closes = closings.map(({ sprint }) => sprint);
const left = readdirSync("/proc").filter((pid) => read(`/proc/${pid}/environ`).includes(`OUT=${out}\0`));
const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
const quarter = memory.length >> 2;
const [early, late] = [median(memory.slice(quarter, 2 * quarter)), median(memory.slice(-quarter))];
console.log(`${closes.length} sprints, ${events.length} events. Troubles: ${JSON.stringify(troubles)}`);
console.log(`Memory ${early.toFixed(0)} MB, then ${late.toFixed(0)} MB. local/ at most ${localMb} MB.`);

assert.deepEqual(
  [...everSeen].filter((line) => !lines.has(line)),
  [],
  "events were lost",
);
assert.deepEqual(
  tally("started").filter((sprint) => !closes.includes(sprint)),
  [],
  "an agent ran in a sprint that the ledger doesn't close",
);
assert.equal(new Set(closes).size, closes.length, "a sprint was closed twice");
// An abort that cost nothing is not counted against the budget.
assert.ok(closes.length >= SPRINTS, "the budget was not spent");

const [started, reported, finished] = ["started", "reported", "finished"].map(tally);
assert.equal(new Set(started).size, started.length, "a sprint's agent was started twice");
assert.ok(finished.length > 0, "no agent finished");
assert.deepEqual(
  closings.filter(({ sprint, interrupted }) => interrupted && finished.includes(sprint)),
  [],
  "finished work was left for another agent",
);
// An agent can be ended between its report and its tally.
const isRightCost = ({ sprint, usage }) =>
  usage?.usd === USD_A_SPRINT ? started.includes(sprint) : usage === undefined && !reported.includes(sprint);
assert.deepEqual(
  closings.filter((close) => !isRightCost(close)),
  [],
  "a cost is not what the agent reported",
);
const lastKept = closings.findLast(({ candidate }) => candidate)?.candidate ?? "";
const kept = [...sh(`git log --format= --name-only main ${lastKept}`).split("\n"), ...tally("discarded")];
assert.deepEqual(
  tally("made").filter((file) => !kept.includes(file)),
  [],
  "work was lost",
);
assert.equal(read(join(out, "overlaps")), "", "two agents overlapped");
assert.deepEqual(left, [], "processes were left");
assert.deepEqual([sh("cat test/check.sh"), sh("git status --porcelain")], ["false\n", ""]);
assert.ok(late <= early * MOST_GROWTH, "memory grew");
assert.ok(localMb <= MOST_LOCAL_MB, "local/ grew past its bound");
sh("mission verify && mission audit");
