// The ledger beside two SQLite stores. Compiling SQLite for them takes some minutes, once.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { memoryStore, openMission } from "../dist/lib/index.js";
import { timeAppends } from "./support/appends.mjs";
import { ledgerOf } from "./support/ledgers.mjs";
import { interleave, scratch } from "./support/measure.mjs";
import { checkpoint, emmettWriter, installPeers, langGraphSaver } from "./support/peers.mjs";
import { project } from "./support/project.mjs";
import { EVENTS, probe, timeReplays } from "./support/replays.mjs";
import { ratioRow } from "./support/table.mjs";

/** SQLite limits the values in one statement. */
const EMMETT_BATCH = 1000;

export default async function peers() {
  installPeers();
  return [{ title: "Peers on SQLite", floor: "the ledger", rows: [...(await appends()), ...(await reads())] }];
}

async function appends() {
  const emmett = await emmettWriter(join(scratch(), "events.db"));
  const saver = await langGraphSaver(join(scratch(), "checkpoints.db"));
  const ms = await timeAppends({
    langGraph: ({ state }) => checkpoint(saver, state),
    emmett: ({ events }) => emmett.append(events),
  });
  saver.db.close();
  emmett.close();
  return [
    ratioRow("LangGraph, only saving a step's state", ms.langGraph, ms.ledger),
    ratioRow("Emmett, only appending an event", ms.emmett, ms.ledger),
  ];
}

async function reads() {
  const path = await ledgerOf(EVENTS);
  const copies = await copyToPeers(path);
  const { ledger, emmett } = await timeReplays({ ledger: ["ledger", path], emmett: ["emmett", copies.emmett] });
  const { mission } = await project(EVENTS);
  const { status, langGraph } = await interleave(
    { status: () => mission(["status", "--json"]), langGraph: () => probe("langGraph", copies.langGraph) },
    { rounds: 9 },
  );
  return [
    ratioRow("Emmett, only counting 100,000 events", emmett.ms, ledger.ms),
    ratioRow("LangGraph, a new process that reads the state", langGraph, status),
  ];
}

async function copyToPeers(ledger) {
  const lines = readFileSync(ledger, "utf8").trimEnd().split("\n");
  const paths = { emmett: join(scratch(), "events.db"), langGraph: join(scratch(), "checkpoints.db") };
  const emmett = await emmettWriter(paths.emmett);
  for (let from = 0; from < lines.length; from += EMMETT_BATCH) {
    await emmett.append(lines.slice(from, from + EMMETT_BATCH).map((line) => JSON.parse(line)));
  }
  emmett.close();
  const saver = await langGraphSaver(paths.langGraph);
  await checkpoint(saver, await (await openMission({ store: memoryStore(lines) })).state());
  saver.db.close();
  return paths;
}
