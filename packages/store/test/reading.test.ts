import { fold } from "@mission-ledger/core/reduce/fold";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { honestLedger } from "../../../test/simulator/honest.ts";
import { extended, lineAfter, sealed, textOf } from "../../../test/support/ledger-lines.ts";
import { LedgerFile } from "../src/file/ledger-file.ts";
import { linesOf } from "../src/file/rewrite.ts";
import { missionFormat } from "../src/mission-format.ts";
import { missionLedger } from "../src/mission-ledger.ts";
import { salvage } from "../src/salvage.ts";
import { memoryStore } from "../src/store.ts";
import { onDisk, outcome } from "./ledger-on-disk.ts";

const MERGED = await honestLedger(5, { steps: 24, branches: 2 });
const inMemory = (lines) => outcome(missionLedger(memoryStore(lines)));
const foldOf = (lines) => fold(lines.map((line) => JSON.parse(line)));

describe("a file as people save it", () => {
  const reversed = (value) => Object.fromEntries(Object.entries(value).reverse());
  it.each([
    ["CRLF and a BOM", `\ufeff${MERGED.join("\r\n")}\r\n`],
    ["blank lines and indentation", `\n  ${MERGED.join(" \n\n\t")}\n \n `],
    ["no final newline", MERGED.join("\n")],
    ["repeated and reordered lines", textOf([...MERGED.toReversed(), ...MERGED])],
    ["another key order", textOf(MERGED.map((line) => JSON.stringify(reversed(JSON.parse(line)))))],
  ])("gives the same state with %s, and takes another event", async (_, text) => {
    const file = onDisk(text);
    expect(await outcome(file.open())).toEqual(await inMemory(MERGED));
    await file.run({ type: "emit", event: "x.note" });
    expect(await outcome(missionLedger(memoryStore(linesOf(file.path))))).toMatchObject({ events: MERGED.length + 1 });
  });
});

describe("a line that can't be taken", () => {
  const [first, second] = extended([], ["one", "two"]);
  const after = (fields) => textOf([first, lineAfter(first, fields)]);
  it.each([
    ["its hash does not match", textOf([first, second.replace("two", "2")]), 2],
    ["it is not an event", textOf([first, "[]"]), 2],
    ["it is not JSON", `${first}\n${second}x`, 2],
    ["it is in UTF-16", Buffer.from(`\ufeff${textOf([first, second])}`, "utf16le"), 1],
    ["it ends in a lone carriage return", `${first}\r${second}\r`, 1],
    ["its seq is 3, and its parents make it 2", after({ seq: 3 }), 2],
    ["a parent of its event is missing", `\n${second}\n`, 2],
    ["data.goal", after({ type: "goal.met" }), 2],
  ])("is named: %s", async (cause, text, line) => {
    const message = expect.stringContaining(`line ${line}: ${cause}`);
    expect(await outcome(onDisk(text).open())).toMatchObject({ code: "ledger-damaged", line, message });
  });

  it.each([[{ type: "goal.split" }], [{ type: "constructor" }], [{ v: 2, type: "mission.stopped" }]])(
    "asks for an upgrade at %j, unless it is ignorable",
    async (fields) => {
      expect(await outcome(onDisk(after(fields)).open())).toMatchObject({ code: "upgrade", line: 2 });
      const ignorable = onDisk(after({ ...fields, ignorable: true }));
      expect(await outcome(ignorable.open())).toMatchObject({ events: 2, state: { seq: 2, stops: [] } });
    },
  );
});

describe("fuzzing", () => {
  // For a longer run, set FUZZ_SCALE and raise --testTimeout.
  const runs = (numRuns) => ({ seed: 20270104, numRuns: numRuns * Number(process.env.FUZZ_SCALE ?? 1) });
  const place = fc.noBias(fc.nat(2 ** 30));

  function expectNamed(damage, lineCount) {
    expect(["ledger-damaged", "upgrade"]).toContain(damage.code);
    expect(damage.line).toBeLessThanOrEqual(lineCount);
    expect(damage.message).toMatch(new RegExp(`[Ll]ine ${damage.line}\\b.*: \\S`));
  }

  it("reads mutated bytes as a named damage or as honest events, and salvages a ledger from them", async () => {
    const file = onDisk();
    const { readLine } = missionFormat;
    const junk = fc.oneof(
      fc.uint8Array({ maxLength: 4 }),
      fc.constantFrom("", "\n", "\r", "\0", "\ufeff", "\n=======\n", "}", '"', `\n${MERGED[3]}\n`, MERGED[4]),
    );
    const mutation = fc.record({ place, cut: fc.constantFrom(0, 0, 1, 400, 1e9), junk, atLineEnd: fc.boolean() });
    const mutate = (bytes, { place, cut, junk, atLineEnd }) => {
      const anywhere = place % (bytes.length + 1);
      const at = atLineEnd ? Math.max(0, bytes.indexOf("\n", anywhere)) : anywhere;
      return Buffer.concat([bytes.subarray(0, at), Buffer.from(junk), bytes.subarray(at + cut)]);
    };
    const seen = new Set();
    const property = fc.asyncProperty(fc.array(mutation, { minLength: 1, maxLength: 3 }), async (mutations) => {
      const bytes = mutations.reduce(mutate, Buffer.from(textOf(MERGED)));
      file.write(bytes);
      const store = new LedgerFile(file.path);
      const read = await outcome(missionLedger({ read: (...args) => store.read(...args) }));
      const kept = salvage(linesOf(file.path), readLine).kept.map(({ text }) => text);
      const mended = await inMemory(kept);
      expect(mended.events).toBe(kept.length);
      expect(MERGED).toEqual(expect.arrayContaining(kept.map((text) => JSON.stringify(JSON.parse(text)))));
      seen.add(read.code);
      if (read.code) expectNamed(read, bytes.toString().split("\n").length);
      else expect(read).toEqual(mended);
    });
    await fc.assert(property, runs(100));
    expect(seen).toEqual(new Set([undefined, "ledger-damaged"]));
  });

  it("reads mutated events with right hashes as a named damage or as the state of a fold", async () => {
    const pathsIn = (value) =>
      Object.entries(Object(value) === value ? value : {}).flatMap(([key, member]) => [
        [value, key],
        ...pathsIn(member),
      ]);
    const odd = fc.constantFrom(undefined, 0, -1, 2, 1e308, "", "__proto__", "goal.met", "x.y", [], {}, null, true);
    const property = fc.asyncProperty(place, place, fc.oneof(odd, fc.jsonValue()), async (which, where, value) => {
      const events = MERGED.map((line) => JSON.parse(line));
      const paths = pathsIn(events[which % events.length]).filter(([, key]) => key !== "hash");
      const [holder, key] = paths[where % paths.length];
      holder[key] = value;
      const newHashes = new Map();
      const lines = events.map((event) => {
        const prev = Array.isArray(event.prev) ? event.prev.map((hash) => newHashes.get(hash) ?? hash) : event.prev;
        const line = sealed({ ...event, prev });
        newHashes.set(event.hash, JSON.parse(line).hash);
        return line;
      });
      const read = await inMemory(lines);
      if (read.code) expectNamed(read, lines.length);
      else expect(read.state).toEqual(foldOf(lines));
    });
    await fc.assert(property, runs(100));
  });

  it("gives one state by the public fold, by bulk replay, and by catching up in parts", async () => {
    const property = fc.asyncProperty(fc.nat(), fc.integer({ min: 1, max: 3 }), place, async (seed, branches, cut) => {
      const lines = await honestLedger(seed, { steps: 50, branches });
      const [early, late] = [lines.slice(0, cut % lines.length), lines.slice(cut % lines.length)];
      const store = memoryStore(early);
      const ledger = missionLedger(store);
      const before = await ledger.state();
      await store.append({ lines: late, cursor: String(early.length) });
      expect(await ledger.state()).toEqual(foldOf(lines));
      expect((await inMemory(lines)).state).toEqual(foldOf(lines));
      expect(before).toEqual(foldOf(early));
    });
    await fc.assert(property, runs(8));
  });

  it("leaves each state as it was when an append makes the next", async () => {
    const property = fc.asyncProperty(fc.nat(), async (seed) => {
      const lines = await honestLedger(seed, { steps: 80, branches: 1 });
      const ledger = missionLedger(memoryStore());
      const states = [];
      for (const { hash, prev, ...event } of lines.map((line) => JSON.parse(line))) {
        await ledger.transact(() => ({ ok: true, events: [event] }));
        states.push(await ledger.state());
      }
      expect(states).toEqual(lines.map((_, last) => foldOf(lines.slice(0, last + 1))));
    });
    await fc.assert(property, runs(3));
  });
});

it("names the first damaged line, though a later one is easier to see", async () => {
  const lines = extended([], ["one", "two", "three"]);
  const store = memoryStore([lines[0], lines[1].replace("two", "owt"), lines[2], "junk"]);
  expect(await missionLedger(store).read()).toMatchObject({ code: "ledger-damaged", line: 2 });
});
