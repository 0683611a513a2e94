// Whole processes of the CLI, warm, against a Node that does nothing.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { bareNode, interleave, node } from "./support/measure.mjs";
import { finish, project } from "./support/project.mjs";
import { number, ratioRow } from "./support/table.mjs";

const TICK_TARGET = 1.5;
const COMMAND_TARGET = 2.5;
const GIT_CALL = "Node and one git call";
const LIST_FILES = 'child_process.execFileSync("git", ["ls-files", "-smo", "--exclude-standard"])';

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
    // An abort with a time to retry costs no try, so the next round finds the same work to do.
    "`sprint close`": run("sprint close --outcome aborted --note Throttled --retry-at 2020-01-01T00:00:00Z"),
    "`evaluate`": {
      before: () => made.mission(["assess", "--results", "-"], { input: results }),
      run: run("evaluate"),
    },
  });
  finish(made);
  const done = await rowsOf({
    [GIT_CALL]: () => node(["-e", LIST_FILES], { cwd: made.root }),
    "`tick`, at DONE": run("tick", 3),
    "`status`, at DONE": run("status"),
  });
  rmSync(made.root, { recursive: true });
  return { title: `Warm commands, ${number(events)} events`, floor: "`node -e 0`", rows: [...midGoal, ...done] };
}

async function rowsOf(cases) {
  const { floor, ...times } = await interleave({ floor: bareNode, ...cases }, { rounds: 21 });
  // A verdict is about the files as they are, so its target leaves room for one git call.
  const gitCall = (times[GIT_CALL] ?? floor) / floor - 1;
  return Object.entries(times).map(([what, ms]) =>
    ratioRow(what, ms, floor, what === GIT_CALL ? undefined : targetOf(what) + gitCall),
  );
}

function targetOf(what) {
  return what.startsWith("`tick`") ? TICK_TARGET : COMMAND_TARGET;
}
