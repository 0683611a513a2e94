import { join } from "node:path";
import { fileStore } from "@mission-ledger/store/file/live-ledger";
import { memoryStore } from "@mission-ledger/store/store";
import { describe, expect, it } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { storeSuite } from "../src/testing/index.ts";

const inMemory =
  (change = (_store) => ({})) =>
  () => {
    const store = memoryStore();
    const changed = { ...store, ...change(store) };
    return () => changed;
  };

describe("the memory store", () => {
  for (const { name, run } of storeSuite(inMemory())) it(name, run);
});

describe("the file store", () => {
  const inFile = () => {
    const path = join(scratch(), ".mission", "ledger.jsonl");
    return () => fileStore(path);
  };
  for (const { name, run } of storeSuite(inFile)) it(name, run);
});

describe("the suite", () => {
  const end = (store) => store.read(undefined, () => {});
  it.each([
    [
      "ignores the cursor when appending",
      "refuses an append",
      (store) => ({ append: async (request) => store.append({ ...request, cursor: await end(store) }) }),
    ],
    [
      "checks and appends in two steps",
      "lets exactly one",
      (store) => ({
        async append(request) {
          if (request.cursor !== (await end(store))) return null;
          while (!(await store.append({ ...request, cursor: await end(store) })));
          return end(store);
        },
      }),
    ],
    [
      "normalises text",
      "keeps lines byte for byte",
      (store) => ({ read: (cursor, onLine) => store.read(cursor, (line) => onLine(line.normalize())) }),
    ],
    ["always reads from the start", "reads only what", (store) => ({ read: (_, onLine) => store.read("0", onLine) })],
  ])("fails a store that %s", async (_, check, change) => {
    const { run } = storeSuite(inMemory(change)).find(({ name }) => name.startsWith(check));
    await expect(run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
  });
});
