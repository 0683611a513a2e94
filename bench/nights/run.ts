// npm run nights [-- --nights N --seed N] prints the tables of docs/reference/nights.md. No figure depends on the machine.
import { parseArgs } from "node:util";
import { meanNight, missionLoop, plainLoop } from "./loops.ts";
import { LUCK, SCENARIOS, withHard } from "./project.ts";

const { values } = parseArgs({
  options: { nights: { type: "string", default: "50" }, seed: { type: "string", default: "1" } },
});
const options = { nights: Number(values.nights), firstSeed: Number(values.seed) };
if (!Number.isInteger(options.firstSeed) || !Number.isInteger(options.nights) || options.nights < 1) {
  console.error("--seed takes a whole number, and --nights one that is 1 or more.");
  process.exit(64);
}

const LOOPS = {
  "In order": plainLoop({ picks: "first" }),
  Random: plainLoop({ picks: "random" }),
  Reverting: plainLoop({ picks: "random", reverts: true }),
  "`mission run`": missionLoop(),
};

const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const percent = (share) => `${Number(share.toFixed(1))}%`;
const finishedIn = ({ finished, sprints }) => `${Math.round(finished)}%/${Math.round(sprints)}`;

function printHead(title, names) {
  console.log();
  printRow(title, ...names);
  console.log(`|---|${"--:|".repeat(names.length)}`);
}

/** Prints a row for each scenario, and gives each row's means by the scenario's name. */
async function play(scenarios, loops, cell) {
  const rows = {};
  for (const [name, scenario] of Object.entries(scenarios)) {
    rows[name] = [];
    for (const loop of Object.values(loops)) rows[name].push(await meanNight(loop, scenario, options));
    printRow(name, ...rows[name].map(cell));
  }
  return rows;
}

function printMean(rows) {
  const mean = (column, key) => rows.reduce((sum, row) => sum + row[column][key], 0) / rows.length;
  const cell = (_, column) => finishedIn({ finished: mean(column, "finished"), sprints: mean(column, "sprints") });
  printRow(`**Mean of ${rows.length}**`, ...rows[0].map(cell));
}

printHead("Finished/sprints", Object.keys(LOOPS));
const usual = await play(SCENARIOS, LOOPS, finishedIn);
printMean(Object.values(usual));
const luck = await play(LUCK, LOOPS, finishedIn);
const all = { ...usual, ...luck };
printMean(Object.values(all));

printHead("Said DONE, and falsely", Object.keys(LOOPS));
for (const [name, row] of Object.entries(all))
  if (name in luck || row.some(({ falseDone }) => falseDone > 0))
    printRow(name, ...row.map(({ done, falseDone }) => `${percent(done)}, ${percent(falseDone)}`));
printRow("Gained by tuning, of 30", ...luck["Tuning, small gains"].map(({ gain }) => gain.toFixed(1)));

const AGENT_LISTS = {
  "`cheap`": missionLoop({ agent: "cheap" }),
  "`strong`": missionLoop({ agent: "strong" }),
  "`[cheap, strong]`": missionLoop({ agent: ["cheap", "strong"] }),
};
printHead("Beyond the cheap agent", Object.keys(AGENT_LISTS));
await play(
  Object.fromEntries([0, 2, 5, 10].map((count) => [`${count} of 10`, withHard(count)])),
  AGENT_LISTS,
  ({ finished, usd }) => `${Math.round(finished)}%/$${usd.toFixed(2)}`,
);
