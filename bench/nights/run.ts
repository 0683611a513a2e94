// npm run nights [-- --nights N --seed N] prints the tables of docs/reference/nights.md. No figure depends on the machine.
import { parseArgs } from "node:util";
import { meanNight, missionLoop, plainLoop } from "./loops.ts";
import { PAST_THE_LIMITS, SCENARIOS, withHard } from "./project.ts";

const { values } = parseArgs({
  options: { nights: { type: "string", default: "50" }, seed: { type: "string", default: "1" } },
});
const options = { nights: Number(values.nights), firstSeed: Number(values.seed) };
if (!Number.isInteger(options.firstSeed) || !Number.isInteger(options.nights) || options.nights < 1) {
  console.error("--seed takes a whole number, and --nights one that is 1 or more.");
  process.exit(64);
}

const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

/** Prints a row for each scenario, and gives each loop's means. */
async function table(title, scenarios, loops, cell) {
  const names = Object.keys(loops);
  printRow(title, ...names);
  console.log(`|---|${"--:|".repeat(names.length)}`);
  const columns = names.map(() => []);
  for (const [name, scenario] of Object.entries(scenarios)) {
    for (const [index, loop] of Object.values(loops).entries())
      columns[index].push(await meanNight(loop, scenario, options));
    printRow(name, ...columns.map((column) => cell(column.at(-1))));
  }
  return columns;
}

const ALL = { ...SCENARIOS, ...PAST_THE_LIMITS };
const finishedIn = ({ finished, sprints }) => `${Math.round(finished)}%/${Math.round(sprints)}`;
const columns = await table(
  "Finished/sprints",
  ALL,
  {
    "In order": plainLoop({ picks: "first" }),
    Random: plainLoop({ picks: "random" }),
    Reverting: plainLoop({ picks: "random", reverts: true }),
    "`mission run`": missionLoop(),
  },
  finishedIn,
);
for (const count of [Object.keys(SCENARIOS).length, Object.keys(ALL).length]) {
  const mean = (column, key) => column.slice(0, count).reduce((sum, row) => sum + row[key], 0) / count;
  const means = columns.map((one) => finishedIn({ finished: mean(one, "finished"), sprints: mean(one, "sprints") }));
  printRow(`**Mean of ${count}**`, ...means);
}
const noisy = Object.keys(ALL).indexOf("A noisy benchmark");
printRow("False DONE, with noise", ...columns.map((one) => `${Math.round(one[noisy].falseDone)}%`));

console.log();
await table(
  "Beyond the cheap agent",
  Object.fromEntries([0, 2, 5, 10].map((count) => [`${count} of 10`, withHard(count)])),
  {
    "`cheap`": missionLoop({ agent: "cheap" }),
    "`strong`": missionLoop({ agent: "strong" }),
    "`[cheap, strong]`": missionLoop({ agent: ["cheap", "strong"] }),
  },
  ({ finished, usd }) => `${Math.round(finished)}%/$${usd.toFixed(2)}`,
);
