// Prints how long dedupe takes, as a multiple of sorting the same list. A busy or slow machine slows both.
import assert from "node:assert/strict";
import { dedupe } from "../src/dedupe.js";

const ROUNDS = 9;
const PEOPLE = 400;
const SORTS = 200;

function timed(work) {
  const start = performance.now();
  const result = work();
  return { result, ms: performance.now() - start };
}

function round() {
  // New addresses each time, so that remembering an answer gains nothing.
  const people = Array.from({ length: PEOPLE }, (_, n) => `${Math.random().toString(36).slice(2)}.${n}@example.com`);
  const list = [...people, ...people.map((address) => address.toUpperCase())];
  const sorting = timed(() => Array.from({ length: SORTS }, () => list.toSorted()));
  const deduping = timed(() => dedupe(list));
  assert.deepEqual(deduping.result, people);
  return deduping.ms / (sorting.ms / SORTS);
}

const ratios = Array.from({ length: ROUNDS }, round).sort((one, other) => one - other);
console.log(ratios[Math.floor(ROUNDS / 2)].toFixed(2));
