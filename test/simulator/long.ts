import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { simulate } from "./simulate.ts";
import { faultAtEachCall, tearAtEachByte } from "./sweeps.ts";

// npm run simulate [-- --runs N]    new seeds each time
// npm run simulate -- --seed N      that one again
const { values } = parseArgs({ options: { seed: { type: "string" }, runs: { type: "string" } } });
const first = Number(values.seed ?? randomInt(2 ** 31));
const runs = Number(values.runs ?? (values.seed ? 1 : 100));
if (!Number.isInteger(first) || !(runs >= 1)) {
  console.error("--seed takes a whole number, and --runs one that is 1 or more.");
  process.exit(64);
}

console.log(`Seeds ${first} to ${first + runs - 1}`);
const tally = {};
tally["swept calls"] = await faultAtEachCall(first);
tally["swept bytes"] = await tearAtEachByte(first);
for (let seed = first; seed < first + runs; seed++) await simulate(seed, { steps: 300, tally });
console.log(`No failure in: ${JSON.stringify(tally)}`);
