// node probe.mjs READER PATH: reads a history in a process of its own, and prints what that took.
import { readFileSync } from "node:fs";

/** Each loads its code, and gives the work to time. That resolves to the number of events which it accounts for. */
const READERS = {
  async parse(path) {
    return () => {
      let events = 0;
      for (const line of readFileSync(path, "utf8").split("\n")) if (line && JSON.parse(line).seq) events++;
      return events;
    };
  },
  async ledger(path) {
    const { fileStore, openMission } = await import("../../dist/lib/index.js");
    const file = fileStore(path);
    const withoutSnapshots = { read: (cursor, onLine) => file.read(cursor, onLine) };
    return async () => (await (await openMission({ store: withoutSnapshots })).state()).seq;
  },
  async emmett(path) {
    const { emmettStore, STREAM } = await import("./peers.mjs");
    const store = await emmettStore(path);
    const counting = { initialState: () => 0, evolve: (events) => events + 1 };
    return async () => (await store.aggregateStream(STREAM, counting)).state;
  },
  async langGraph(path) {
    const { langGraphSaver, THREAD } = await import("./peers.mjs");
    const saver = await langGraphSaver(path);
    return async () => (await saver.getTuple(THREAD)).checkpoint.channel_values.mission.seq;
  },
};

const [reader, path] = process.argv.slice(2);
const read = await READERS[reader](path);
const start = performance.now();
const events = await read();
const ms = performance.now() - start;
console.log(JSON.stringify({ events, ms, megabytes: (process.resourceUsage().maxRSS * 1024) / 1e6 }));
