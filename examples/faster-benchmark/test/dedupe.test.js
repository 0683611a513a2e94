import assert from "node:assert/strict";
import test from "node:test";
import { dedupe } from "../src/dedupe.js";

test("keeps the first spelling, in order", () => {
  const kept = dedupe(["Bo@example.com", "al@example.com", " bo@EXAMPLE.com "]);
  assert.deepEqual(kept, ["Bo@example.com", "al@example.com"]);
});

test("sees through a +tag", () => assert.equal(dedupe(["al+news@example.com", "al@example.com"]).length, 1));
test("tells domains apart", () => assert.equal(dedupe(["al@example.com", "al@example.org"]).length, 2));
