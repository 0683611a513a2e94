import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { fileStore, fold, memoryStore } from "../../dist/lib/index.js";
import { mapValues, median, sample, scratch, timed } from "./measure.mjs";
import { nights } from "./nights.mjs";

const STEPS_PER_ROUND = 200;
const ROUNDS = { rounds: 11, warmups: 5 };

/** The milliseconds for one event: of the `floor`, of the `ledger`, and of each other writer, which is handed a step. */
export async function timeAppends(others) {
  const folder = scratch();
  const steps = await rehearse((ROUNDS.rounds + ROUNDS.warmups) * STEPS_PER_ROUND);
  const bare = openSync(join(folder, "bare.jsonl"), "a");
  const writers = {
    floor({ lines }) {
      for (const line of lines) {
        writeSync(bare, line);
        fsyncSync(bare);
      }
    },
    ledger: await nights(fileStore(join(folder, "ledger.jsonl"))),
    ...others,
  };
  const rounds = mapValues(writers, (write) => roundsOf(write, steps));
  const ms = mapValues(await sample(rounds, ROUNDS), median);
  closeSync(bare);
  return ms;
}

/** The steps that the library will take, so that the others can be handed the same events ready-made. */
async function rehearse(count) {
  const take = await nights(memoryStore());
  const steps = [];
  while (steps.length < count) {
    const events = await take();
    const lines = events.map((event) => `${JSON.stringify(event)}\n`);
    steps.push({ events, lines, state: fold(events, steps.at(-1)?.state) });
  }
  return steps;
}

/** Each call of the result writes the next round of steps, and gives the milliseconds for one event. */
function roundsOf(write, steps) {
  const left = [...steps];
  return async () => {
    const round = left.splice(0, STEPS_PER_ROUND);
    const ms = await timed(async () => {
      for (const step of round) await write(step);
    });
    return ms / round.flatMap(({ events }) => events).length;
  };
}
