import { hash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";
import { encodeTime } from "ulid";
import { decide, fold, tick } from "../../dist/lib/index.js";
import { accepted, madeUpAgent } from "./nights.mjs";
import { number } from "./table.mjs";

const LINES_PER_WRITE = 5000;
const STEP_MS = 20_000;
const FIRST_NIGHT = Date.UTC(2025, 0, 1);

const { apply } = await tsImport("@mission-ledger/core/reduce/apply", import.meta.url);
const { foldOrder } = await tsImport("@mission-ledger/core/event", import.meta.url);
const { lineOf } = await tsImport("@mission-ledger/store/line", import.meta.url);

const recipe = ["ledgers.mjs", "nights.mjs"].map((file) => readFileSync(new URL(file, import.meta.url))).join();
const folder = join(tmpdir(), `mission-bench-ledgers-${hash("sha256", recipe).slice(0, 12)}`);

/**
 * The path of a ledger of at least this many events, and at most a few more. Its next step is SPRINT. It is kept for
 * later runs, so copy it before you change it.
 */
export function ledgerOf(events) {
  return kept(`${events}.jsonl`, (path) => live(path, { state: fold([]), heads: [], events, seed: 1 }));
}

/** The same, but two branches each wrote a tenth of it, and git's union merge put one's lines after the other's. */
export function mergedLedgerOf(events) {
  return kept(`${events}-merged.jsonl`, async (path) => {
    const base = await live(path, { state: fold([]), heads: [], events: events * 0.7, seed: 1 });
    const ours = await live(path, { ...base, events: events * 0.1, seed: 2 });
    const theirs = await live(path, { ...base, events: events * 0.1, seed: 3 });
    const lines = readFileSync(path, "utf8").trimEnd().split("\n");
    const state = fold(lines.slice(base.state.seq).map(JSON.parse), base.state);
    await live(path, { state, heads: [...ours.heads, ...theirs.heads].sort(), events: events * 0.1, seed: 4 });
  });
}

/**
 * One branch has a night, and another merges it again and again, and is never merged back. Between two merges each writes
 * `events` or a few more, the second branch in a night of its own. With `lead`, the second writes that many times more.
 */
export function oneWayLedgerOf(merges, { events = 4, lead = 1 } = {}) {
  return kept(`${merges}-merges-${events}-${lead}.jsonl`, async (path) => {
    const all = [];
    let theirs = await live(path, { state: fold([]), heads: [], events, seed: 1, all });
    let ours = theirs;
    for (let merge = 1; merge <= merges; merge++) {
      theirs = await live(path, { ...theirs, events, seed: 2 * merge, all });
      const heads = merge === 1 ? theirs.heads : [...ours.heads, ...theirs.heads].sort();
      const state = fold([]);
      for (const event of all.sort(foldOrder)) apply(state, event);
      ours = await live(path, { state, heads, events: events * lead, seed: 2 * merge + 1, all });
    }
  });
}

/** Appends nights to a file. It asks `tick` and the gates as `execute` does, and leaves out the store for speed. */
async function live(path, { state: start, heads: startHeads, events, seed, all }) {
  const [state, agent, lines] = [structuredClone(start), madeUpAgent(seed), []];
  const flush = () => appendFileSync(path, lines.splice(0).join(""));
  let [heads, ids] = [startHeads, 0];
  for (;;) {
    const time = FIRST_NIGHT + state.seq * STEP_MS;
    const now = new Date(time).toISOString();
    const step = tick(state, { now });
    // An outage that was left open would have lasted until today.
    if (state.seq >= start.seq + events && step.action === "SPRINT" && !state.outage) break;
    const newId = () => encodeTime(time) + hash("sha1", `${seed} ${ids++}`).slice(0, 16).toUpperCase();
    for (const event of accepted(decide(state, agent(step), { now, newId }))) {
      const line = lineOf(event, heads);
      heads = [line.event.hash];
      apply(state, event);
      all?.push(event);
      if (lines.push(`${line.text}\n`) === LINES_PER_WRITE) flush();
    }
  }
  flush();
  return { state, heads };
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
