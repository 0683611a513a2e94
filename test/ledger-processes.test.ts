import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileStore, openMission } from "@mission-ledger/engine";
import { expect, it, onTestFinished } from "vitest";
import { LEDGER } from "./support/ledger-lines.ts";
import { CLI, project, until } from "./support/project.ts";

const LIBRARY = new URL("../dist/lib/index.js", import.meta.url).href;
const MISSION = { mission: "Pass", criteria: [{ id: "tests", check: "true" }] };
const several = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** Runs a script that has `store` and `say`, in a process of its own. */
function writer(repo, script) {
  const start = `
    import { writeSync } from "node:fs";
    import { fileStore, openMission } from ${JSON.stringify(LIBRARY)};
    const store = fileStore(${JSON.stringify(LEDGER)});
    const say = (text) => writeSync(1, text + "\\n");`;
  const child = spawn(process.execPath, ["--input-type=module", "--eval", start + script], { cwd: repo.root });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  const kill = () => Promise.all([once(child, "close"), child.kill("SIGKILL")]);
  return { said: () => output.split("\n").slice(0, -1), kill };
}

function expectOneChain(events) {
  expect(events.map(({ seq, prev }) => [seq, prev])).toEqual(
    events.map((_, index) => [index + 1, index === 0 ? [] : [events[index - 1].hash]]),
  );
}

it("makes one chain of twenty writers at once", async () => {
  const repo = project({ git: false, mission: MISSION, approve: false });
  const ended = await several(20, (n) => repo.start(["--json", "events", "emit", "x.n", "--data", `${n}`]).ended);
  expect(ended.map(({ status }) => status)).toEqual(Array(20).fill(0));
  expect(new Set(repo.events())).toEqual(new Set(ended.flatMap(({ stdout }) => JSON.parse(stdout).events)));
  expectOneChain(repo.events());
});

it("opens one sprint for six `sprint start` at once", async () => {
  const repo = project({ git: false, mission: MISSION, approve: false });
  const mission = await openMission({ store: fileStore(join(repo.root, LEDGER)) });
  await mission.execute({ type: "approve", by: "Ada", mission: MISSION });
  await mission.execute({ type: "assess", results: [{ criterion: "tests", passed: false }] });
  for (const type of ["evaluate", "deriveGoal"]) await mission.execute({ type });
  const ended = await several(6, () => repo.start(["--json", "sprint", "start"]).ended);
  const answers = ended.map(({ stdout }) => JSON.parse(stdout));
  expect(answers.filter(({ events }) => events?.length > 0)).toHaveLength(1);
  expect(ended.filter(({ status }) => status !== 0 && status !== 2)).toEqual([]);
  expect(repo.events("plan.created")).toHaveLength(1);
  expectOneChain(repo.events());
});

it("waits for a lock's holder, and goes on once it is killed", async () => {
  const repo = project({ git: false, mission: MISSION, approve: false });
  const hang = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)";
  const holder = writer(repo, `await store.current.whileLocked(() => { say("locked"); ${hang}; });`);
  await until(() => holder.said().length > 0, "the lock");
  const mission = await openMission({ store: fileStore(join(repo.root, LEDGER)) });
  const waiting = mission.execute({ type: "emit", event: "x.next" });
  expect(repo.json("tick").cause).toBe("unapproved");
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(repo.events()).toEqual([]);
  await holder.kill();
  expect((await waiting).ok).toBe(true);
});

it("keeps all that was acknowledged to writers killed in mid-flight", async () => {
  const repo = project({ git: false, mission: MISSION, approve: false });
  const loop = `
    const mission = await openMission({ store });
    for (;;) say((await mission.execute({ type: "emit", event: "x.n", data: "🧭".repeat(2000) })).events[0].hash);`;
  const writers = await several(2, () => writer(repo, loop));
  await until(() => writers.every(({ said }) => said().length >= 5), "five events each");
  await Promise.all(writers.map(({ kill }) => kill()));
  expect(repo.json("events", "emit", "x.after").status).toBe(0);
  const events = repo.events();
  expect(events.map(({ hash }) => hash)).toEqual(expect.arrayContaining(writers.flatMap(({ said }) => said())));
  expectOneChain(events);
});

it("leaves the ledger as it was when the kernel takes only part of a line", () => {
  const repo = project({ git: false, mission: MISSION });
  const before = repo.read(LEDGER);
  const { status, stderr } = repo.sh(`ulimit -f 8; mission events emit x.big --data '"${"a".repeat(20_000)}"'`);
  expect({ status, stderr }).toEqual({ status: 1, stderr: "EFBIG: file too large, write\n" });
  expect(repo.read(LEDGER)).toBe(before);
});

it("reads, and says plainly that it can't write, where the lock has no build", () => {
  const repo = project({
    mission: MISSION,
    approve: false,
    git: false,
    files: { "platform.cjs": 'Object.defineProperty(process, "platform", { value: "sunos" });' },
  });
  repo.mission("events", "emit", "x.before");
  const there = (...args) => repo.exec(process.execPath, ["--require", "./platform.cjs", CLI, ...args]);
  expect(there("verify")).toMatchObject({ status: 0, stdout: "The ledger is intact: 1 event.\n" });
  const { status, stderr } = there("events", "emit", "x.after");
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /^The file lock has no build .*\(sunos-\w+\), so a ledger file can be read here but not written\..*\n$/,
  );
  expect(repo.events()).toHaveLength(1);
});
