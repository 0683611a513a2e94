import {
  appendFileSync,
  mkdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { toCheckedJson } from "@mission-ledger/system/local-folder";
import { describe, expect, it, vi } from "vitest";
import { extended, lineAfter, textOf } from "../../../test/support/ledger-lines.ts";
import { missionLedger } from "../src/mission-ledger.ts";
import { memoryStore } from "../src/store.ts";
import { onDisk, outcome } from "./ledger-on-disk.ts";

const NOTE = { type: "emit", event: "x.note" };

describe.each([
  ["a small ledger", 10],
  ["one above 1 MiB", 550_000],
])("the snapshot of %s", (_, padding) => {
  const start = extended([], ["a".repeat(padding), "b".repeat(padding)]);
  const stopped = (reason) => [...start, lineAfter(start[1], { type: "mission.stopped", data: { reason } })];
  const lines = stopped("here");

  /** A ledger whose snapshot and receipt a writer has just left. */
  async function warm() {
    const file = onDisk(textOf(lines));
    const running = file.open();
    await file.run(NOTE, running);
    const snapshot = file.local("ledger.jsonl.snapshot");
    return { ...file, running, snapshot, saved: readFileSync(snapshot, "utf8") };
  }

  const edit = (file) => file.write(file.text().replace("aaaa", "aaaz"));
  const changes = {
    async "is stale"(file) {
      await file.run({ type: "resume", by: "Ada" });
      writeFileSync(file.snapshot, file.saved);
    },
    "is cut short": (file) => writeFileSync(file.snapshot, file.saved.slice(0, -20)),
    "is empty": (file) => writeFileSync(file.snapshot, ""),
    "is edited": (file) => writeFileSync(file.snapshot, file.saved.replace('"here"', '"else"')),
    "can be neither read nor written"(file) {
      rmSync(file.snapshot);
      mkdirSync(file.snapshot);
    },
    "is from another release, which folded differently"(file) {
      const saved = JSON.parse(file.saved.split("\n")[1].replace('"here"', '"else"'));
      writeFileSync(file.snapshot, toCheckedJson(saved).replace(/^\S+/, "another"));
    },
    async "is from a branch of the same length"(file) {
      const other = onDisk(textOf(stopped("else")));
      await other.run(NOTE);
      expect(other.text()).toHaveLength(file.text().length);
      file.write(other.text());
    },
    async "is from a branch that another writer has since added to"(file) {
      await changes["is from a branch of the same length"](file);
      await file.run(NOTE);
      writeFileSync(file.snapshot, file.saved);
    },
    "is ahead of the file": (file) => file.write(textOf(start)),
    "faces a merge": (file) => appendFileSync(file.path, textOf(stopped("else").slice(2))),
    "faces an edit of the same length": edit,
    "faces such an edit with its time put back"(file) {
      const { atime, mtime } = statSync(file.path);
      edit(file);
      utimesSync(file.path, atime, mtime);
    },
    "faces such an edit and a valid line after it"(file) {
      edit(file);
      appendFileSync(file.path, textOf([lineAfter(file.text().split("\n").at(-2))]));
    },
  };

  it.each(Object.keys(changes))("changes no answer when it %s", async (name) => {
    const file = await warm();
    await changes[name](file);
    const withNone = await outcome(missionLedger(memoryStore(file.text().split("\n"))));
    expect("code" in withNone).toBe(name.includes(" an edit"));
    expect(await outcome(file.open())).toEqual(withNone);
    expect(await outcome(file.running)).toEqual(withNone);
  });

  it("spares a reader all but the new lines, and a checksum of up to 1 MiB", async () => {
    const file = await warm();
    const before = statSync(file.path).size;
    await changes["is stale"](file);
    let bytes = 0;
    const counting = (...args) => {
      const read = readSync(...args);
      bytes += read;
      return read;
    };
    expect((await file.open({ readSync: counting }).state()).stops).toEqual([]);
    expect(bytes).toBeLessThanOrEqual(
      2 * (before > 1 << 20 ? statSync(file.path).size - before : statSync(file.path).size),
    );
  });

  it("spares the checksum of a file that is just as its writer left it, and still sees an edit", async () => {
    // Half a millisecond, so that the writer's time is never a round one.
    const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
    const file = await warm().finally(() => random.mockRestore());
    const reads = vi.fn(readSync);
    expect((await file.open({ readSync: reads }).state()).stops).toHaveLength(1);
    expect(reads).not.toHaveBeenCalled();
    edit(file);
    expect(await outcome(file.open())).toMatchObject({ code: "ledger-damaged" });
  });
});
