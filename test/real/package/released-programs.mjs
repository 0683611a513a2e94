// Takes the programs in the docs and examples of release 0.2 from its commit, word for word, and compiles and runs them:
// with that release, to show that they were written for it, and with today's build. Those that need a server are only
// compiled here, and test/real/temporal runs that release's fleet. Last, it removes a name and expects the compiler to object.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { RELEASES, releaseFolder } from "../../support/releases.ts";

const released = (path) => execFileSync("git", ["show", `${RELEASES["0.2"].commit}:${path}`], { encoding: "utf8" });
const samplesOf = (page) =>
  [...released(`docs/reference/${page}.md`).matchAll(/^```[jt]s\n(.*?)^```/gms)].map(([, code]) => code);

const [folder, ownMeasure, byHand, ownStorage] = samplesOf("library");
const [workflows, worker, client] = samplesOf("temporal");
const CHECKS = 'import { strictEqual as equal } from "node:assert";\n';
const APPROVAL = '{ type: "approve", by: "Ada", mission: { version: 2, mission: "Pass", criteria: [{ id: "a" }] } }';

/** Each sample, between what it leaves to the reader and a check of its result. */
const RUN = {
  "folder.ts": `${CHECKS}import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
const directory = "project";
mkdirSync(directory);
writeFileSync("project/mission.yaml", "version: 2\\nmission: Pass\\ncriteria: [{ id: a, check: test -e a }]\\n");
execSync("git init -q; git add -A; git -c user.name=Ada -c user.email=ada@example.com commit -qm Start", { cwd: directory });
async function work(_brief: string, place: string | undefined, _signal: AbortSignal) {
  writeFileSync(place + "/a", "");
  return "Made it";
}
${folder}equal(last.action, "DONE");`,
  "own-measure.ts": `${CHECKS}let failures = 2;
const countFailures = async () => failures;
const askModel = async (_brief: string, _signal: AbortSignal) => String(--failures);
${ownMeasure}equal(last.action, "DONE");`,
  "by-hand.ts": `${CHECKS}import { memoryStore, openMission } from "mission-ledger";
const mission = await openMission({ store: memoryStore() });
await mission.execute(${APPROVAL});
let passed = false;
const measure = async () => [{ criterion: "a", passed }];
const work = async (brief: string) => (passed = brief.includes("Pass"));
${byHand}equal((await mission.tick()).action, "DONE");`,
  "own-storage.ts": `${CHECKS}import type { AnyCommand, AnyEvent } from "mission-ledger/core";
const savedEvents: AnyEvent[] = [];
const command: AnyCommand = ${APPROVAL};
let ids = 0;
const [now, newId] = ["2027-01-04T04:00:00.000Z", () => "01K" + String(++ids).padStart(23, "0")];
${ownStorage}equal(step.action + tick(state, { now }).action, "BLOCKEDASSESS");`,
  "store-suite.mjs": samplesOf("ledger")[0],
  "orchestrate.mjs": released("examples/orchestrator/orchestrate.mjs"),
  "program.ts": readFileSync(new URL("program.ts", import.meta.url), "utf8"),
};
const COMPILE = {
  "postgres.ts": samplesOf("postgres")[0],
  "workflows.ts": workflows,
  "worker.ts": worker,
  // The sample is JavaScript, and passes on a variable that may be unset.
  "client.ts": client.replace("process.env.TEMPORAL_ADDRESS", '"localhost:7233"'),
  "worker-sdk.d.ts": 'declare module "@temporalio/worker";',
};
const STRICT = ["--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess", "--skipLibCheck"];
const TSC = [
  resolve("node_modules/typescript/bin/tsc"),
  "--module",
  "nodenext",
  "--target",
  "es2022",
  "--types",
  "node",
];

/** The one upgrade step that the changelog asks of a program. */
const upgraded = (text) =>
  text.replace(/\bAny(Command|WrittenMission)\b/g, "$1").replaceAll("AnyEvent", "MissionEvent");

/** What went wrong, if anything did. */
function tryWith(release, spoil) {
  const work = mkdtempSync(join(tmpdir(), "mission-program-"));
  const env = { PATH: process.env.PATH, HOME: work, MISSION_SANDBOX: "off" };
  const failureOf = (...args) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: work, env, encoding: "utf8" });
    return status === 0 ? "" : `${stdout}${stderr}${args.at(-1)} failed.\n`;
  };
  try {
    const installed = join(work, "node_modules/mission-ledger");
    mkdirSync(installed, { recursive: true });
    for (const name of ["pg", "@types", "@temporalio"])
      symlinkSync(resolve("node_modules", name), join(work, "node_modules", name));
    for (const name of ["dist", "package.json"])
      cpSync(join(release, name), join(installed, name), { recursive: true });
    symlinkSync(resolve(release, "node_modules"), join(installed, "node_modules"));
    const types = join(installed, "dist/lib/runner.d.ts");
    if (spoil) writeFileSync(types, spoil(readFileSync(types, "utf8")));
    const files = { ...RUN, ...COMPILE, "package.json": '{ "type": "module" }' };
    for (const [name, text] of Object.entries(files))
      writeFileSync(join(work, name), release === "." ? upgraded(text) : text);
    const compiled = failureOf(...TSC, ...STRICT, ...Object.keys(files).filter((name) => name.endsWith(".ts")));
    if (compiled || spoil) return compiled;
    return Object.keys(RUN)
      .map((name) => failureOf(name.replace(/\.ts$/, ".js")))
      .join("");
  } finally {
    rmSync(work, { recursive: true });
  }
}

function report(holds, claim, output = "") {
  console.log(`${output}${holds ? "ok" : "NOT OK"}: ${claim}`);
  if (!holds) process.exitCode = 1;
}

for (const [name, release] of [
  ["today's build", "."],
  ["release 0.2", releaseFolder("0.2")],
]) {
  const failure = tryWith(release);
  report(!failure, `the programs of release 0.2 compile and run with ${name}`, failure);
}
const spoiled = tryWith(".", (types) => types.replaceAll("approveMission", "approveFolder"));
report(spoiled.includes("approveMission"), "a renamed function would be caught");
