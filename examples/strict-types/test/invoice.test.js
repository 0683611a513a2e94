import assert from "node:assert/strict";
import test from "node:test";
import { priceOf, totalCents } from "../dist/invoice.js";

const lines = [
  { item: "tea", price: "3.50", quantity: 2 },
  { item: "cake", price: "4" },
];

test("adds up the lines", () => assert.equal(totalCents(lines), 1100));
test("takes off a discount", () => assert.equal(totalCents(lines, "STAFF"), 880));
test("ignores an unknown code", () => assert.equal(totalCents(lines, "GUESS"), 1100));
test("finds an item's price", () => assert.equal(priceOf(lines, "cake"), "$4.00"));
test("refuses an unknown item", () => assert.throws(() => priceOf(lines, "soup")));
test("refuses a price that is not a number", () => assert.throws(() => totalCents([{ item: "tea", price: "free" }])));
