import { hash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { memoryStore } from "../../dist/lib/index.js";
import { nights } from "./nights.mjs";
import { number } from "./table.mjs";

const LINES_PER_WRITE = 5000;

const recipe = ["ledgers.mjs", "nights.mjs"].map((file) => readFileSync(new URL(file, import.meta.url))).join();
const folder = join(tmpdir(), `mission-bench-ledgers-${hash("sha256", recipe).slice(0, 12)}`);

/**
 * The path of a ledger of at least this many events, and at most a few more. Its next step is SPRINT. It is kept for
 * later runs, so copy it before you change it.
 */
export function ledgerOf(events) {
  return kept(`${events}.jsonl`, async (path) => {
    let unwritten = [];
    const flush = () => {
      appendFileSync(path, textOf(unwritten));
      unwritten = [];
    };
    const store = {
      read: async (cursor = "0") => cursor,
      async append({ lines, cursor }) {
        if (unwritten.length >= LINES_PER_WRITE) flush();
        unwritten.push(...lines);
        return String(Number(cursor) + lines.length);
      },
    };
    await live(await nights(store), events);
    flush();
  });
}

/** The same, but two branches each wrote a tenth of it, and git's union merge put one's lines after the other's. */
export function mergedLedgerOf(events) {
  return kept(`${events}-merged.jsonl`, async (path) => {
    const carryOn = async (lines, more, seed) => {
      const store = memoryStore(lines);
      const from = lines.length > 0 ? Date.parse(JSON.parse(lines.at(-1)).ts) : undefined;
      await live(await nights(store, { seed, from }), more);
      const added = [];
      await store.read(String(lines.length), (line) => added.push(line));
      return added;
    };
    const base = await carryOn([], events * 0.7, 1);
    const merged = base.concat(await carryOn(base, events * 0.1, 2), await carryOn(base, events * 0.1, 3));
    writeFileSync(path, textOf(merged.concat(await carryOn(merged, events * 0.1, 4))));
  });
}

async function live(step, events) {
  for (let written = 0; ; ) {
    const isEnough = written >= events;
    const { length } = await step(isEnough ? "SPRINT" : undefined);
    if (isEnough && length === 0) return;
    written += length;
  }
}

function textOf(lines) {
  return `${lines.join("\n")}\n`;
}

async function kept(name, write) {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  mkdirSync(folder, { recursive: true });
  const [draft, start] = [`${path}.${process.pid}`, performance.now()];
  console.error(`Writing ${path}, once…`);
  await write(draft);
  renameSync(draft, path);
  console.error(`That took ${number((performance.now() - start) / 1000)} s.`);
  return path;
}
