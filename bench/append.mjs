// A night's steps through the library, each durable before the next.
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { fileStore, fold, memoryStore } from "../dist/lib/index.js";
import { mapValues, median, sample, scratch, timed } from "./support/measure.mjs";
import { nights } from "./support/nights.mjs";
import { checkpoint, emmettWriter, installPeers, langGraphSaver } from "./support/peers.mjs";
import { ratioRow } from "./support/table.mjs";

const STEPS_PER_ROUND = 200;
const ROUNDS = { rounds: 11, warmups: 5 };

export default async function append() {
  installPeers();
  const folder = scratch();
  const steps = await rehearse((ROUNDS.rounds + ROUNDS.warmups) * STEPS_PER_ROUND);
  const bare = openSync(join(folder, "bare.jsonl"), "a");
  const emmett = await emmettWriter(join(folder, "events.db"));
  const saver = await langGraphSaver(join(folder, "checkpoints.db"));
  const writers = {
    floor({ lines }) {
      for (const line of lines) {
        writeSync(bare, line);
        fsyncSync(bare);
      }
    },
    ledger: await nights(fileStore(join(folder, "ledger.jsonl"))),
    memory: await nights(memoryStore()),
    langGraph: ({ state }) => checkpoint(saver, state),
    emmett: ({ events }) => emmett.append(events),
  };
  const rounds = mapValues(writers, (write) => roundsOf(write, steps));
  const ms = mapValues(await sample(rounds, ROUNDS), median);
  closeSync(bare);
  saver.db.close();
  emmett.close();
  const rows = [
    ratioRow("a bare write and fsync", ms.floor, ms.floor),
    ratioRow("`tick` and `execute`, to a file", ms.ledger, ms.floor, 2),
    ratioRow("the same in memory: deciding, hashing and checking alone", ms.memory, ms.floor),
    ratioRow("LangGraph on SQLite, only saving each step's state", ms.langGraph, ms.floor),
    ratioRow("Emmett on SQLite, only appending each step's events", ms.emmett, ms.floor),
  ];
  return [{ title: "Durable appends through the library, for each event", floor: "write and fsync", rows }];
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
