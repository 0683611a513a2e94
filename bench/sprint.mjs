// `mission run` with an agent and a check that take no time, so that what is left is the runner's own cost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { median } from "./support/measure.mjs";
import { repository } from "./support/project.mjs";
import { amountRow, ratioRow } from "./support/table.mjs";

const FILES = 20_000;
const SPRINTS = 12;
const TARGET_MS = 500;
const SANDBOX_TARGET = 2.5;
/** Until then git and the runner trust no timestamp of a new file, and read its content every time. */
const SETTLE_MS = 2500;

const GUARDED = { protect: ["src/module-1??/**"] };

export default async function sprint() {
  const made = repository({}, { sources: FILES });
  await sleep(SETTLE_MS);
  const [plain, guarded] = [{}, GUARDED].map((one) => perSprint(made, one, "off"));
  const rows = [
    amountRow("the sandbox off", plain, "ms", TARGET_MS),
    ratioRow("the sandbox on", perSprint(made, {}, "on"), plain, SANDBOX_TARGET),
    amountRow("off, with 2,000 of the files protected", guarded, "ms", TARGET_MS),
    ratioRow("on, with the same", perSprint(made, GUARDED, "on"), guarded, SANDBOX_TARGET),
  ];
  return [
    { title: "The runner's own cost for each sprint, in a repository of 20,000 files", floor: "sandbox off", rows },
  ];
}

/** From the start of one sprint to the start of the next: guards, commits, measuring, evaluating and the brief. */
function perSprint({ root, write, commit, mission }, settings, sandbox) {
  const criteria = [{ id: "left", measure: "cat left", target: "<= 0" }];
  const agent = "read left < left; echo $((left - 1)) > left; echo // $left >> src/module-0/file-0.js";
  write("left", `${SPRINTS}\n`);
  write("mission.yaml", stringify({ mission: "Count down", criteria, agent, ...settings }));
  mission(["baseline", "new"]);
  commit();
  mission(["run"], { env: { MISSION_SANDBOX: sandbox } });
  const starts = readFileSync(join(root, ".mission/ledger.jsonl"), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "plan.created")
    .slice(-SPRINTS)
    .map(({ ts }) => Date.parse(ts));
  return median(starts.slice(1).map((start, index) => start - starts[index]));
}
