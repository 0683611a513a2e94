// A whole history read with no snapshot, each time in a new process.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { memoryStore, openMission } from "../dist/lib/index.js";
import { ledgerOf, mergedLedgerOf } from "./support/ledgers.mjs";
import { bareNode, exec, interleave, mapValues, median, sample, scratch } from "./support/measure.mjs";
import { checkpoint, emmettWriter, installPeers, langGraphSaver } from "./support/peers.mjs";
import { project } from "./support/project.mjs";
import { amountRow, ratioRow } from "./support/table.mjs";

const EVENTS = 100_000;
const PROBE = fileURLToPath(new URL("support/probe.mjs", import.meta.url));
const MOST_MB = 120;
/** A SHA-256, as bytes. */
const HASH_BYTES = 32;
/** SQLite limits the values in one statement. */
const EMMETT_BATCH = 1000;

export default async function replay() {
  installPeers();
  const [chain, merged, tenfold] = [await ledgerOf(EVENTS), await mergedLedgerOf(EVENTS), await ledgerOf(10 * EVENTS)];
  const peers = await copyToPeers(chain);
  const runs = await sample(
    {
      floor: () => probe("parse", chain, EVENTS),
      chain: () => probe("ledger", chain, EVENTS),
      // Two branches' events share their numbers.
      merged: () => probe("ledger", merged, 0.9 * EVENTS),
      emmett: () => probe("emmett", peers.emmett, EVENTS),
      tenfold: () => probe("ledger", tenfold, 10 * EVENTS),
    },
    { rounds: 5, warmups: 0 },
  );
  const ms = mapValues(runs, (each) => median(each.map(({ ms }) => ms)));
  const peak = mapValues(runs, (each) => median(each.map(({ megabytes }) => megabytes)));
  return [
    {
      title: "Cold replay, 100,000 events",
      floor: "read and `JSON.parse`",
      rows: [
        ratioRow("one chain, hashes and schemas checked", ms.chain, ms.floor, 3),
        amountRow("its peak memory", peak.chain, "MB", MOST_MB),
        ratioRow("after a merge", ms.merged, ms.floor, 3),
        amountRow("its peak memory", peak.merged, "MB", MOST_MB),
        ratioRow("Emmett on SQLite, only counting the events", ms.emmett, ms.floor),
        amountRow("its peak memory", peak.emmett, "MB"),
      ],
    },
    {
      title: "Cold replay, 1,000,000 events",
      floor: "the replay of 100,000",
      rows: [
        ratioRow("one chain, hashes and schemas checked", ms.tenfold, ms.chain, 11),
        amountRow("its peak memory", peak.tenfold, "MB", MOST_MB + (10 * EVENTS * HASH_BYTES) / 1e6),
      ],
    },
    await newestState(peers),
  ];
}

async function newestState(peers) {
  const { mission } = await project(EVENTS);
  const { floor, ...times } = await interleave(
    {
      floor: bareNode,
      "`mission status --json`, from the snapshot": () => mission(["status", "--json"]),
      "LangGraph on SQLite, from its newest checkpoint": () => probe("langGraph", peers.langGraph, EVENTS),
    },
    { rounds: 9 },
  );
  const rows = Object.entries(times).map(([what, ms]) => ratioRow(what, ms, floor));
  return { title: "A new process that reads the state after 100,000 events", floor: "`node -e 0`", rows };
}

function probe(reader, path, leastEvents) {
  // Through a shell, since on Linux a process starts with the peak memory of the one that forked it.
  const result = JSON.parse(exec("sh", ["-c", '"$@"; exit', "sh", process.execPath, PROBE, reader, path]));
  if (result.events < leastEvents) throw new Error(`${reader} accounted for only ${result.events} events of ${path}.`);
  return result;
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
