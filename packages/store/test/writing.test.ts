import {
  appendFileSync,
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { tryLock } from "@mission-ledger/system/lock";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { honestLedger } from "../../../test/simulator/honest.ts";
import { extended, lineAfter, sealed, textOf } from "../../../test/support/ledger-lines.ts";
import { LedgerFile } from "../src/file/ledger-file.ts";
import { Format } from "../src/format.ts";
import { Ledger } from "../src/ledger.ts";
import { lineOf } from "../src/line.ts";
import { missionLedger } from "../src/mission-ledger.ts";
import { memoryStore } from "../src/store.ts";
import { onDisk, outcome } from "./ledger-on-disk.ts";

const NOTE = { type: "emit", event: "x.note" };

describe("a line", () => {
  const { hash: _, prev, ...event } = JSON.parse(lineAfter(undefined));
  const expectCanonical = (data) => {
    const line = lineOf({ ...event, data }, prev);
    expect(line.text).toBe(sealed({ ...event, data, prev }));
    expect(line.event).toStrictEqual(JSON.parse(line.text));
    expect(JSON.stringify(line.event)).toBe(JSON.stringify(JSON.parse(line.text)));
  };

  it("is the canonical text of any data, and comes with the event that a reader will find", () => {
    const key = fc.oneof(fc.string({ unit: "binary", maxLength: 3 }), fc.nat(120).map(String));
    const values = fc.anything({ key, maxKeys: 25, maxDepth: 2, withDate: true, withSparseArray: true });
    fc.assert(
      fc.property(values, (value) => expectCanonical({ value })),
      { seed: 1, numRuns: 300 },
    );
  });

  it.each([
    ["numbers as keys", { 10: 0, 9: 0, "!": 0, a: { 2: 0, 11: 0 } }],
    ["a key named __proto__", JSON.parse('{"z":1,"__proto__":{"b":1,"a":2},"A":1}')],
    ["what JSON leaves out", { a: undefined, b: () => 1, c: Symbol("c"), d: [undefined, () => 1], e: [-0, 0 / 0] }],
    ["values that write themselves", { at: new Date(0), own: { toJSON: () => ({ b: 1, a: -0 }) } }],
  ])("is so with %s", (_, data) => expectCanonical(data));

  it("is refused if a value writes itself as one that nests too deep for a reader", () => {
    const data = { toJSON: () => JSON.parse("[".repeat(64) + "]".repeat(64)) };
    expect(() => lineOf({ ...event, data }, prev)).toThrow("deeper than the limit of 64");
  });
});

it("never changes a state that it has given out, between appends that change the state in place", async () => {
  const lines = await honestLedger(7, { steps: 50, branches: 1 });
  const ledger = missionLedger(memoryStore());
  const given = [];
  for (const [index, { hash, prev, ...event }] of lines.map((line) => JSON.parse(line)).entries()) {
    const decide = (state) => {
      if (index % 7 === 0) given.push([index - 1, state]);
      return { ok: true, events: [event] };
    };
    await ledger.transact(decide, () => index % 7 !== 0);
    if (index % 3 === 0) given.push([index, index % 2 ? await ledger.state() : (await ledger.read()).value]);
  }
  given.push([lines.length - 1, await ledger.state()]);
  for (const [index, state] of given)
    expect(state).toStrictEqual(await missionLedger(memoryStore(lines.slice(0, index + 1))).state());
});

it("folds no event twice after a fault in the middle of a change in place", async () => {
  let faults = 0;
  const initial = () => ({ count: 0 });
  const apply = (state) => {
    state.count += 1;
    if (state.count === 3 && faults++ === 0) throw new Error("a bug");
  };
  const format = new Format({ schemas: {}, initial, apply });
  const ledger = new Ledger(memoryStore(), { name: "count", initial, format: async () => format }, 0);
  const lines = extended([], [1, 2, 3]).map((line) => JSON.parse(line));
  const append = (event) =>
    ledger.transact(
      () => ({ ok: true, events: [event] }),
      () => true,
    );
  await append(lines[0]);
  await append(lines[1]);
  await expect(append(lines[2])).rejects.toThrow("a bug");
  expect(await ledger.state()).toEqual({ count: 3 });
});

it("doesn't cut off a line that a writer without the lock finishes while its start is being saved", async () => {
  const [first, second] = extended([], [1, 2]);
  const file = onDisk(`${first}\n${second.slice(0, 40)}`);
  const ledger = file.open({
    openSync(path, flags) {
      if (path.endsWith("torn-line")) appendFileSync(file.path, `${second.slice(40)}\n`);
      return openSync(path, flags);
    },
  });
  expect((await file.run(NOTE, ledger)).events).toMatchObject([{ seq: 3 }]);
  expect(file.text().split("\n").slice(0, 2)).toEqual([first, second]);
});

describe.skipIf(process.platform === "win32")("a burst of appends", () => {
  async function burst(open = new Set()) {
    const file = onDisk();
    const opened = [];
    const ledger = file.open({
      openSync(path, flags) {
        const fd = openSync(path, flags);
        if (path === file.path) opened.push(open.add(fd));
        return fd;
      },
      closeSync(fd) {
        open.delete(fd);
        closeSync(fd);
      },
    });
    for (let count = 0; count < 5; count++) await file.run(NOTE, ledger);
    return { file, ledger, open, opened };
  }

  it("opens the ledger once, and leaves nothing open or locked", async () => {
    const { file, open, opened } = await burst();
    expect(opened).toHaveLength(1);
    closeSync(tryLock(file.local("ledger.jsonl.lock")));
    await nextTurn();
    expect(open.size).toBe(0);
  });

  it("keeps only a few files open, however many ledgers it goes through", async () => {
    const open = new Set();
    for (let count = 0; count < 30; count++) await burst(open);
    expect(open.size).toBeLessThanOrEqual(8);
  });

  it("never closes a lock that it holds, to make room for others", async () => {
    const file = onDisk();
    const others = Array.from({ length: 10 }, () => new LedgerFile(onDisk().path));
    await new LedgerFile(file.path).whileLocked(() => {
      for (const other of others) other.whileLocked(() => undefined);
      expect(tryLock(file.local("ledger.jsonl.lock"))).toBeUndefined();
    });
  });

  it("goes on in the file that git has put in its place", async () => {
    const { file, ledger } = await burst();
    writeFileSync(`${file.path}.new`, file.text());
    renameSync(`${file.path}.new`, file.path);
    expect((await file.run(NOTE, ledger)).events).toMatchObject([{ seq: 6 }]);
    expect(await outcome(file.open())).toMatchObject({ events: 6 });
  });

  it("goes on after another program's line", async () => {
    const { file, ledger } = await burst();
    const lines = file.text().trimEnd().split("\n");
    file.write(textOf([...lines, lineAfter(lines.at(-1))]));
    expect((await file.run(NOTE, ledger)).events).toMatchObject([{ seq: 7 }]);
  });

  it("writes to no file that has been deleted", async () => {
    const { file, ledger } = await burst();
    rmSync(file.path);
    const { events } = await file.run(NOTE, ledger);
    expect([JSON.parse(readFileSync(file.path, "utf8"))]).toEqual(events);
  });

  it("takes a new lock file once its own has been deleted", async () => {
    const { file, ledger } = await burst();
    rmSync(file.local(""), { recursive: true });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    await file.run(NOTE, ledger);
    expect(existsSync(file.local("ledger.jsonl.lock"))).toBe(true);
  });
});
