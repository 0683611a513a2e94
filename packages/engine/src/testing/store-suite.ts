import { deepEqual, equal, ok, rejects } from "node:assert/strict";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { fold } from "@mission-ledger/core/reduce/fold";
import type { Store } from "@mission-ledger/store/store";
import { openMission } from "../open-mission.ts";
import { add, linesAfter, requestAfter } from "./writer.ts";

/** Gives a store on one and the same ledger at each call, as another process would open it. */
export type Connect = () => Store | Promise<Store>;

/** One rule that every store must keep. `run` rejects if the store breaks it. */
export interface StoreCheck {
  name: string;
  run(): Promise<void>;
}

const RIVALS = 8;
const MISSION = { mission: "Keep every line", criteria: [{ id: "kept" }] };
const numbers = (length: number): number[] => Array.from({ length }, (_, index) => index);
const rivals = (connect: Connect): Promise<Store[]> => Promise.all(numbers(RIVALS).map(() => connect()));

type Check = (connect: Connect, newLedger: () => Connect | Promise<Connect>) => Promise<void>;

const CHECKS: Record<string, Check> = {
  async "reads a new ledger as empty"(connect): Promise<void> {
    const store = await connect();
    const { lines, cursor } = await linesAfter(store);
    deepEqual(lines, []);
    deepEqual((await linesAfter(store, cursor)).lines, []);
  },

  async "gives lines back in order, across appends and connections"(connect): Promise<void> {
    const store = await connect();
    const { lines } = await add(store, numbers(2500), await add(store, ["first"]));
    deepEqual((await linesAfter(store)).lines, lines);
    deepEqual((await linesAfter(await connect())).lines, lines);
  },

  async "keeps lines byte for byte, up to the longest"(connect): Promise<void> {
    const awkward = ["é e\u0301 漢 🧭 \u2028 \ufeff", "\0 \r\n \\ ' \" $1 %s; --", "\ud800", { b: 1e21, a: 0.1 }];
    const { lines } = await add(await connect(), [...awkward, "é".repeat(MAX_LINE_BYTES / 2 - 200), "last"]);
    deepEqual((await linesAfter(await connect())).lines, lines);
  },

  async "reads only what follows a cursor, whichever connection made it"(connect): Promise<void> {
    const [one, other] = [await connect(), await connect()];
    const early = await add(one, [1, 2]);
    const read = await linesAfter(one);
    const late = await add(other, [3, 4]);
    for (const store of [one, other, await connect()]) {
      for (const { cursor } of [early, read]) deepEqual((await linesAfter(store, cursor)).lines, late.lines.slice(2));
      deepEqual((await linesAfter(store, late.cursor)).lines, []);
    }
  },

  async "refuses an append that missed a line, and adds none of it"(connect): Promise<void> {
    const [slow, quick] = [await connect(), await connect()];
    for (const round of ["on an empty ledger", "on one with lines"]) {
      const stale = requestAfter(await linesAfter(slow), ["late", "later"]);
      const { lines } = await add(quick, [round]);
      equal(await slow.append(stale), null);
      deepEqual((await linesAfter(slow)).lines, lines);
    }
    await add(slow, ["after reading again"]);
  },

  async "adds a request that is sent twice only once"(connect): Promise<void> {
    const store = await connect();
    const request = requestAfter(await linesAfter(store), [1]);
    ok(await store.append(request));
    equal(await store.append(request), null);
    deepEqual((await linesAfter(store)).lines, request.lines);
  },

  async "lets exactly one of several racing appends in"(connect): Promise<void> {
    const stores = await rivals(connect);
    const expected: string[] = [];
    for (const round of numbers(3)) {
      const racers = await Promise.all(
        stores.map(async (store, rival) => ({ store, request: requestAfter(await linesAfter(store), [round, rival]) })),
      );
      const cursors = await Promise.all(racers.map(({ store, request }) => store.append(request)));
      const winners = racers.filter((_, rival) => cursors[rival] !== null);
      equal(winners.length, 1);
      expected.push(...winners.flatMap(({ request }) => request.lines));
      deepEqual((await linesAfter(await connect())).lines, expected);
    }
  },

  async "ends a read with what onLine throws, and still works"(connect): Promise<void> {
    const store = await connect();
    const { lines } = await add(store, [1, 2, 3]);
    const enough = Symbol("enough");
    let calls = 0;
    const stop = (): never => {
      calls += 1;
      throw enough;
    };
    // More often than a pool has connections, so that one that is never given back shows.
    for (const _ of numbers(25)) await rejects(store.read(undefined, stop), (thrown) => thrown === enough);
    equal(calls, 25);
    deepEqual((await add(store, [4])).lines.slice(0, 3), lines);
  },

  async "keeps ledgers apart, and refuses a cursor from beyond its end"(connect, newLedger): Promise<void> {
    const [short, long] = [await connect(), await (await newLedger())()];
    const { lines } = await add(short, ["short"]);
    const beyond = await add(long, [1, 2, 3]);
    equal(await short.read(beyond.cursor, () => undefined), null);
    equal(await short.append(requestAfter(beyond, [4])), null);
    deepEqual((await linesAfter(short)).lines, lines);
  },

  async "gives back the snapshot last saved, if it keeps one"(connect): Promise<void> {
    const store = await connect();
    const { lines } = await add(store, [1]);
    equal(await store.snapshots?.load(), undefined);
    for (const text of ["an older and longer text", "1\n{é 🧭}"]) await store.snapshots?.save(text);
    equal(await (await connect()).snapshots?.load(), store.snapshots && "1\n{é 🧭}");
    deepEqual((await linesAfter(store)).lines, lines);
  },

  async "makes one chain of many writers' events"(connect): Promise<void> {
    const acknowledged = await Promise.all(
      (await rivals(connect)).map(async (store) => {
        const mission = await openMission({ store });
        const results = await Promise.all(
          numbers(4).map((data) => mission.execute({ type: "emit", event: "x.n", data })),
        );
        return results.flatMap((result) => (result.ok ? result.events : []));
      }),
    );
    const events = await (await openMission({ store: await connect() })).events();
    equal(events.length, RIVALS * 4);
    deepEqual(new Set(events), new Set(acknowledged.flat()));
    for (const [index, { prev }] of events.entries()) deepEqual(prev, index === 0 ? [] : [events[index - 1]?.hash]);
  },

  async "opens one sprint when several are started at once"(connect): Promise<void> {
    const mission = await openMission({ store: await connect() });
    await mission.execute({ type: "approve", by: "suite", mission: MISSION });
    await mission.execute({ type: "assess", results: [{ criterion: "kept", passed: false }] });
    await mission.execute({ type: "evaluate" });
    await mission.execute({ type: "deriveGoal" });
    const missions = await Promise.all((await rivals(connect)).map((store) => openMission({ store })));
    await Promise.all(missions.map((rival) => rival.execute({ type: "startSprint" })));
    equal((await mission.state()).sprints.length, 1);
  },

  async "carries a mission to DONE, and reopens in the state of a fresh fold"(connect): Promise<void> {
    const mission = await openMission({ store: await connect() });
    await mission.execute({ type: "approve", by: "suite", mission: MISSION });
    let passed = false;
    const last = await mission.run({
      measure: () => [{ criterion: "kept", passed }],
      agent: () => {
        passed = true;
      },
    });
    equal(last.action, "DONE");
    // Enough for a snapshot to be saved, and then to fall behind.
    await add(await connect(), numbers(300));
    await mission.execute({ type: "stop" });
    const reopened = await openMission({ store: await connect() });
    deepEqual(await reopened.state(), fold(await mission.events()));
  },
};

/**
 * The checks that every store must pass, for any test runner. `newLedger` must make a new, empty ledger at each call.
 * They can't show that an append survives a power cut.
 *
 * @example
 * const newLedger = () => {
 *   const name = randomUUID();
 *   return () => myStore(name);
 * };
 * for (const { name, run } of storeSuite(newLedger)) test(name, run);
 */
export function storeSuite(newLedger: () => Connect | Promise<Connect>): StoreCheck[] {
  return Object.entries(CHECKS).map(([name, check]) => ({
    name,
    run: async () => check(await newLedger(), newLedger),
  }));
}
