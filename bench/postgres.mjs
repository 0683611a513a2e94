// Each writer is a connection with a mission of its own, as in a fleet. All of them share this process.
import { randomUUID } from "node:crypto";
import pg from "pg";
import { memoryStore, openMission } from "../dist/lib/index.js";
import { postgresStore } from "../dist/lib/postgres.js";
import { query, startPostgres } from "../test/real/postgres/server.mjs";
import { median, sample, timed } from "./support/measure.mjs";
import { accepted, madeUpAgent } from "./support/nights.mjs";
import { amountRow, number } from "./support/table.mjs";

const WRITERS = [1, 4, 16];
const APPENDS_PER_ROUND = 1600;
const TARGET = 0.5;
const INSERT = "INSERT INTO bare (mission, position, append, heads, line) VALUES ";

export default async function postgres() {
  const server = await startPostgres();
  try {
    const url = await server.database();
    const night = await recordNight(APPENDS_PER_ROUND);
    const rows = [];
    for (const writers of WRITERS) rows.push(...(await compare(url, writers, night)));
    const [{ bytes, version }] = await query(
      url,
      `SELECT pg_total_relation_size('mission_ledger_lines') / count(*) AS bytes,
       current_setting('server_version') AS version FROM mission_ledger_lines`,
    );
    rows.push(amountRow("disk for an event, with its index", Number(bytes), "bytes"));
    return [{ title: `Events a second in PostgreSQL ${Number.parseFloat(version)}`, floor: "bare inserts", rows }];
  } finally {
    await server.stop();
  }
}

/** The commands of a made-up night, and the append that each made. Without their ids they fit any mission. */
async function recordNight(length) {
  const [store, agent, steps] = [memoryStore(), madeUpAgent(1), []];
  let request;
  const append = (made) => {
    request = made;
    return store.append(made);
  };
  const mission = await openMission({ store: { ...store, append } });
  while (steps.length < length) {
    const { goal, eval: _, state, baseline, sprint, intent, ...command } = agent(await mission.tick());
    accepted(await mission.execute(command));
    steps.push({ command, request });
  }
  return steps;
}

async function compare(url, writers, night) {
  const steps = night.slice(0, APPENDS_PER_ROUND / writers);
  const events = writers * steps.flatMap(({ request }) => request.lines).length;
  const pool = new pg.Pool({ connectionString: url, max: writers });
  const rate = (write) => async () => {
    const ms = await timed(() => Promise.all(Array.from({ length: writers }, () => write(pool, randomUUID(), steps))));
    return (events / ms) * 1000;
  };
  try {
    await appendLines(pool, randomUUID(), steps.slice(0, 1));
    await pool.query("CREATE TABLE IF NOT EXISTS bare (LIKE mission_ledger_lines INCLUDING ALL)");
    const cases = { bare: rate(insertRows), append: rate(appendLines), execute: rate(executeCommands) };
    const rates = await sample(cases, { rounds: 5 });
    const who = writers === 1 ? "1 writer" : `${writers} writers`;
    const row = (what, name) => {
      const ratio = median(rates[name].map((value, round) => value / rates.bare[round]));
      const verdict = name === "bare" ? "" : `≥${TARGET}${ratio >= TARGET ? "" : " **missed**"}`;
      return [`${who}: ${what}`, `${number(median(rates[name]))} /s`, `${ratio.toFixed(2)}×`, verdict];
    };
    return [row("bare inserts", "bare"), row("`store.append`", "append"), row("`mission.execute`", "execute")];
  } finally {
    await pool.end();
  }
}

/** The same rows in the same transactions, as prepared statements, with nothing read or checked. */
async function insertRows(pool, mission, steps) {
  let position = 0;
  for (const { request } of steps) {
    const { lines, heads } = request;
    const id = randomUUID();
    const last = position + lines.length;
    const values = lines.flatMap((line) => [mission, ++position, id, position === last ? heads[0] : null, line]);
    const rows = lines.map((_, row) => `(${[1, 2, 3, 4, 5].map((column) => `$${row * 5 + column}`)})`);
    await pool.query({ name: `bare_${lines.length}`, text: INSERT + rows, values });
  }
}

async function appendLines(pool, mission, steps) {
  const store = postgresStore({ pool, mission });
  let cursor = await store.read(undefined, () => undefined);
  for (const { request } of steps) cursor = await store.append({ ...request, cursor });
  if (cursor === null) throw new Error("An append was refused.");
}

/** All that a worker does for an event: read what is new, decide, hash, check, append and fold. */
async function executeCommands(pool, name, steps) {
  const mission = await openMission({ store: postgresStore({ pool, mission: name }) });
  for (const { command, request } of steps) {
    if (accepted(await mission.execute(command)).length !== request.lines.length) throw new Error("The nights differ.");
  }
}
