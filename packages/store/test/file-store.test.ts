import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { tryLock } from "@mission-ledger/system/lock";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { extended, lineAfter, textOf } from "../../../test/support/ledger-lines.ts";
import { LedgerFile } from "../src/file/ledger-file.ts";
import { missionFormat } from "../src/mission-format.ts";
import { missionLedger } from "../src/mission-ledger.ts";
import { onDisk, outcome } from "./ledger-on-disk.ts";

const LINES = extended([], ["one", "two"]);
const NOTE = { type: "emit", event: "x.note" };
const MIB = 1024 * 1024;

/** A `writeSync` that lets another program in just before the first write. */
function interrupted(meddle) {
  let hasMeddled = false;
  return (...args) => {
    if (!hasMeddled) meddle();
    hasMeddled = true;
    return writeSync(...args);
  };
}

describe("beside a program that takes no lock", () => {
  it("never takes its lines for a torn tail", async () => {
    const file = onDisk(textOf(LINES));
    const ledger = file.open({
      writeSync: interrupted(() => appendFileSync(file.path, textOf([lineAfter(LINES[1])]))),
    });
    await file.run(NOTE, ledger);
    await file.run(NOTE, ledger);
    expect(await outcome(file.open())).toMatchObject({ events: 5 });
    expect(existsSync(file.local("saved"))).toBe(false);
  });

  it("doesn't acknowledge a write to a file that has just been replaced", async () => {
    const file = onDisk(textOf(LINES));
    const replace = () => {
      writeFileSync(`${file.path}.new`, textOf(LINES));
      renameSync(`${file.path}.new`, file.path);
    };
    const ledger = file.open({ writeSync: interrupted(replace) });
    await expect(file.run(NOTE, ledger)).rejects.toMatchObject({ code: "ESTALE" });
    expect((await file.run(NOTE, ledger)).events).toMatchObject([{ seq: 3 }]);
  });

  it("sees an edit of the same length within one step of a coarse clock", async () => {
    const file = onDisk(textOf(LINES));
    // A kernel whose clock stands still: only a time that a program has set differs from any other.
    let setTime = 0n;
    const frozen = (stats) => Object.assign(stats, { ctimeNs: 0n, mtimeNs: setTime });
    const ledger = file.open({
      statSync: (...args) => frozen(statSync(...args)),
      fstatSync: (...args) => frozen(fstatSync(...args)),
      futimesSync: (_fd, _atime, seconds) => (setTime = BigInt(Math.round(seconds * 1e6))),
    });
    await file.run(NOTE, ledger);
    file.write(file.text().replace("one", "eno"));
    setTime = 0n;
    expect(await outcome(ledger)).toMatchObject({ code: "ledger-damaged", line: 1 });
  });

  it("doesn't mix two files when a merged one is replaced between its two passes", async () => {
    const versions = ["first", "second"].map((data) => [...LINES, LINES[0], lineAfter(LINES[1], { data })]);
    const file = onDisk(textOf(versions[0]));
    const store = new LedgerFile(file.path);
    const read = (...args) => store.read(...args).finally(() => file.write(textOf(versions[1])));
    const { cursor, tip } = await missionFormat.catchUp({ read }, undefined);
    expect(tip.last.hash).toBe(JSON.parse(versions[1].at(-1)).hash);
    expect(await store.read(cursor, () => {})).not.toBeNull();
  });

  it.each([
    ["an edit that keeps every hash", (line) => line.replace('"ts":"2', '"ts":"1')],
    ["a line that is not JSON", (line) => line.slice(1)],
  ])("names %s as damage when it arrives between a merged ledger's two passes", async (_, damage) => {
    const lines = [...LINES, LINES[0]];
    const file = onDisk(textOf(lines));
    const store = new LedgerFile(file.path);
    const read = (...args) =>
      store.read(...args).then((cursor) => {
        file.write(textOf(lines.with(1, damage(lines[1]))));
        return cursor;
      });
    const ledger = missionLedger({ read, append: (request) => store.append(request) });
    expect(await ledger.read()).toMatchObject({ code: "ledger-damaged", line: 2 });
  });
});

it("writes again the git files that a crash left empty", async () => {
  const file = onDisk();
  await file.run(NOTE);
  const paths = [file.path, file.local(".gitignore"), join(dirname(file.path), ".gitattributes")];
  for (const path of [...paths, file.local("ledger.jsonl.snapshot")]) truncateSync(path);
  await file.run(NOTE);
  const texts = paths.slice(1).map((path) => readFileSync(path, "utf8"));
  expect(texts).toEqual(["*\n", expect.stringMatching(/^ledger.jsonl .*text eol=lf merge=union\n/)]);
});

it("writes on a file system that can't sync a folder", async () => {
  const file = onDisk();
  const filesOnly = (fd) => {
    if (fstatSync(fd).isDirectory()) throw Object.assign(new Error("invalid argument"), { code: "EINVAL" });
    fsyncSync(fd);
  };
  expect((await file.run(NOTE, file.open({ fsyncSync: filesOnly }))).ok).toBe(true);
});

it("gives up on a lock that is held for a minute", async () => {
  const file = onDisk();
  const ledger = file.open();
  await file.run(NOTE, ledger);
  const held = tryLock(file.local("ledger.jsonl.lock"));
  vi.useFakeTimers();
  onTestFinished(() => {
    vi.useRealTimers();
    closeSync(held);
  });
  const refused = expect(file.run(NOTE, ledger)).rejects.toMatchObject({ code: "EBUSY" });
  await vi.advanceTimersByTimeAsync(61_000);
  await refused;
});

describe("the limits", () => {
  const ofBytes = (bytes) =>
    lineAfter(undefined, { data: "a".repeat(bytes - lineAfter(undefined, { data: "" }).length) });
  /** The event itself is the first level. */
  const nested = (levels) => JSON.parse("[".repeat(levels - 1) + "]".repeat(levels - 1));

  it.each([
    ["a line of 1 MiB, with a BOM and CRLF", `\ufeff${ofBytes(MIB)}\r\n`],
    ["a line of 1 MiB with no newline", ofBytes(MIB)],
    ["64 levels", `${lineAfter(undefined, { data: nested(64) })}\n`],
  ])("let in %s", async (_, text) => {
    const file = onDisk(text);
    expect((await file.run(NOTE)).events).toMatchObject([{ seq: 2 }]);
  });

  it.each([
    ["one byte more", `${ofBytes(MIB + 1)}\n`, /longer than the limit of 1 MiB/],
    ["an event behind a mebibyte of blanks", `${" ".repeat(2 * MIB)}${LINES[0]}\n`, /longer than the limit/],
    ["65 levels", `${lineAfter(undefined, { data: nested(65) })}\n`, /deeper than the limit of 64/],
    ["100,000 levels", `{"hash":${"[".repeat(1e5)}${"]".repeat(1e5)}}\n`, /deeper than the limit of 64/],
  ])("name %s as damage", async (_, text, cause) => {
    expect(await outcome(onDisk(text).open())).toMatchObject({ line: 1, message: expect.stringMatching(cause) });
  });

  it("refuse a line of four gigabytes after reading little more than the limit", async () => {
    const file = onDisk(textOf(LINES));
    truncateSync(file.path, 4096 * MIB);
    let bytes = 0;
    const counting = (fd, buffer, offset, length, position) => {
      bytes += length;
      return readSync(fd, buffer, offset, length, position);
    };
    expect(await outcome(file.open({ readSync: counting }))).toMatchObject({ code: "ledger-damaged", line: 3 });
    expect(bytes).toBeLessThan(2 * MIB);
  });

  it("keep out an event that no reader would accept", async () => {
    const file = onDisk(textOf(LINES));
    const cycle = {};
    cycle.self = cycle;
    for (const data of ["é".repeat(MIB / 2), nested(65), cycle, 1n]) {
      expect((await file.run({ ...NOTE, data })).problems).toMatchObject([
        { code: expect.stringMatching(/^invalid-/) },
      ]);
    }
    expect(file.text()).toBe(textOf(LINES));
  });
});

it("leaves no empty file where git has taken the ledger away", async () => {
  const ledger = onDisk(textOf(LINES));
  const writer = ledger.open();
  const assess = { type: "assess", results: [{ criterion: "it", passed: true }] };
  await ledger.run({ type: "approve", by: "Ada", mission: { mission: "Do it", criteria: [{ id: "it" }] } }, writer);
  renameSync(ledger.path, `${ledger.path}.elsewhere`);
  expect((await ledger.run(assess, writer)).problems).toMatchObject([{ code: "no-mission" }]);
  expect(existsSync(ledger.path)).toBe(false);
});
