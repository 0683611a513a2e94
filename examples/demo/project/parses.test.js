const assert = require("node:assert/strict");
const { test } = require("node:test");
const parse = require("./index.js");

test("reads flags, values and the rest", () => {
  const parsed = parse(["-xz", "--name=Ada", "--no-colour", "--size", "3", "file", "--", "--raw"]);
  assert.deepEqual(parsed, { _: ["file", "--raw"], x: true, z: true, name: "Ada", colour: false, size: 3 });
});

test("applies aliases, defaults and dotted keys", () => {
  const parsed = parse(["-v", "--db.port=5432"], { boolean: ["v"], alias: { v: "verbose" }, default: { level: 1 } });
  assert.deepEqual(parsed, { _: [], v: true, verbose: true, db: { port: 5432 }, level: 1 });
});
