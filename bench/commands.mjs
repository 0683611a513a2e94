// Whole processes of the CLI, warm, against a Node that does nothing.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { bareNode, interleave } from "./support/measure.mjs";
import { finish, project } from "./support/project.mjs";
import { number, ratioRow } from "./support/table.mjs";

const TICK_TARGET = 1.5;
const COMMAND_TARGET = 2.5;

export default async function commands() {
  return [await commandsAt(100)];
}

export async function commandsAt(events) {
  const made = await project(events);
  const run = (words, exit) => () => made.mission(words.split(" "), { exit });
  const newest = JSON.parse(made.mission(["status", "--json"])).criteria;
  const results = JSON.stringify(
    newest.map(({ id, passed, value }) =>
      typeof value === "number" ? { criterion: id, value } : { criterion: id, passed },
    ),
  );
  const midGoal = await rowsOf({
    // Each hand-out is counted, and the fourth in a row would be BLOCKED.
    "`tick`, mid-goal": {
      before: () => rmSync(join(made.root, ".mission/local/handouts"), { force: true }),
      run: run("tick"),
    },
    "`status`, mid-goal": run("status"),
    "`goal next`": run("goal next"),
    "`sprint brief`": run("sprint brief"),
    "`events emit`": run("events emit x.deployed --data {}"),
    "`sprint start`": run("sprint start"),
    "`tick`, with a sprint open": run("tick", 4),
    // An abort with a time to retry costs no try, so the next round finds the same work to do. A time that had already
    // passed would start a pause.
    "`sprint close`": () => {
      const [now, retryAt] = [Date.now(), Date.now() + 1].map((ms) => new Date(ms).toISOString());
      run(`sprint close --outcome aborted --note Throttled --now ${now} --retry-at ${retryAt}`)();
    },
    "`evaluate`": {
      before: () => made.mission(["assess", "--results", "-"], { input: results }),
      run: run("evaluate"),
    },
  });
  finish(made);
  const done = await rowsOf({
    "`tick`, at DONE": run("tick", 3),
    "`status`, at DONE": run("status"),
  });
  rmSync(made.root, { recursive: true });
  return { title: `Warm commands, ${number(events)} events`, floor: "`node -e 0`", rows: [...midGoal, ...done] };
}

async function rowsOf(cases) {
  const { floor, ...times } = await interleave({ floor: bareNode, ...cases }, { rounds: 21 });
  return Object.entries(times).map(([what, ms]) => ratioRow(what, ms, floor, targetOf(what)));
}

function targetOf(what) {
  // A verdict is about the branch's files, so it asks git, and nobody waits on it in a loop.
  if (what.endsWith("at DONE")) return undefined;
  return what.startsWith("`tick`") ? TICK_TARGET : COMMAND_TARGET;
}
