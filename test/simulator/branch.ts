import { deepEqual, equal, ok } from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fold } from "@mission-ledger/core/reduce/fold";
import { LedgerFile } from "@mission-ledger/store/file/ledger-file";
import { missionLedger } from "@mission-ledger/store/mission-ledger";
import { memoryStore } from "@mission-ledger/store/store";
import { bytesOf, Crash, Machine } from "./machine.ts";

export const stateOf = (lines) => missionLedger(memoryStore(lines)).state();

/** One checkout on a machine of its own, and what has been promised about its ledger. */
export class Branch {
  /** The hashes of the events whose append returned. */
  acknowledged = new Set();

  constructor(folder, random, ignores) {
    mkdirSync(folder, { recursive: true });
    this.path = join(folder, "ledger.jsonl");
    this.local = join(folder, "local");
    this.machine = new Machine(random, ignores);
  }

  /** A new process. Its `beforeAppend`, if set, runs once between its deciding and its appending. */
  writer(snapshotEvery = 0) {
    const writer = this.machine.process();
    const file = new LedgerFile(this.path, { disk: writer.disk });
    const append = async (request) => {
      const { beforeAppend } = writer;
      writer.beforeAppend = undefined;
      await beforeAppend?.();
      return file.append(request);
    };
    const store = { read: (...args) => file.read(...args), append, snapshots: file.snapshots };
    return Object.assign(writer, { ledger: missionLedger(store, snapshotEvery) });
  }

  /** The gate's answer, or undefined if the fault ended the command. */
  async attempt(cast, writer, command, fault) {
    const { torn } = this.contents();
    Object.assign(writer, { fault, struck: false });
    try {
      const result = await cast.execute(writer.ledger, command);
      if (result.ok) for (const { hash } of result.events) this.acknowledged.add(hash);
      return result;
    } catch (error) {
      if (error instanceof Crash || error.isInjected) return undefined;
      throw error;
    } finally {
      writer.fault = undefined;
      ok(torn.length === 0 || this.#holds(torn), "a torn tail was removed without being saved");
    }
  }

  #holds(torn) {
    const saved = join(this.local, "saved");
    const copies = existsSync(saved) ? readdirSync(saved).map((name) => bytesOf(join(saved, name))) : [];
    return [this.contents().torn, ...copies].some((bytes) => bytes.equals(torn));
  }

  /** The whole lines and the torn tail, read without the store's help. */
  contents() {
    const bytes = bytesOf(this.path);
    const lines = bytes.toString().split("\n");
    const isWhole = /"v":\d\}$/.test(lines.at(-1));
    const torn = bytes.subarray(isWhole ? bytes.length : bytes.lastIndexOf("\n") + 1);
    return { lines: isWhole ? lines : lines.slice(0, -1), torn };
  }

  put(lines, end = "\n") {
    this.machine.put(this.path, lines.length > 0 ? lines.join("\n") + end : "");
  }

  /** Every acknowledged event is there once, and each reader's state is that of a fresh fold. Returns that state. */
  async check(readers) {
    const events = this.contents().lines.map((line) => JSON.parse(line));
    const hashes = new Set(events.map(({ hash }) => hash));
    equal(hashes.size, events.length, "an event is there twice");
    for (const hash of this.acknowledged) ok(hashes.has(hash), `an acknowledged event is lost: ${hash}`);
    const state = fold(events);
    for (const { ledger } of readers) deepEqual(await ledger.state(), state);
    return state;
  }
}
