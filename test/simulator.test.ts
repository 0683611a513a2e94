import { expect, it } from "vitest";
import { honestLedger } from "./simulator/honest.ts";
import { FAULTS, simulate } from "./simulator/simulate.ts";
import { faultAtEachCall, tearAtEachByte } from "./simulator/sweeps.ts";

it("loses nothing through faults, races, merges and power cuts at random", async () => {
  const tally = {};
  for (const seed of [1, 2, 3]) await simulate(seed, { steps: 70, tally });
  const tried = [...FAULTS, "acknowledged", "merge", "power-cut", "race", "switch", "torn-tail"];
  expect(Object.keys(tally).sort()).toEqual(tried.sort());
});

it("loses nothing to any fault at any call", async () => {
  expect(await faultAtEachCall(1)).toBeGreaterThan(100);
});

it("reads on from a line torn at any byte, inside a character too", async () => {
  expect(await tearAtEachByte(1, { type: "emit", event: "x.é", data: "漢🧭" })).toBeGreaterThan(250);
});

it.each(["file", "folder"])("notices when a %s is never synced, and names the seed", async (ignores) => {
  await expect(faultAtEachCall(7, { ignores })).rejects.toThrow(/^Seed 7 fails.*acknowledged event is lost/);
});

it("repeats a run exactly from its seed", async () => {
  expect(await simulate(4, { steps: 20 })).toEqual(await simulate(4, { steps: 20 }));
  expect(await honestLedger(4, { steps: 20, branches: 2 })).toEqual(await honestLedger(4, { steps: 20, branches: 2 }));
});
