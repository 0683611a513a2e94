import { readFileSync } from "node:fs";
import { eventData } from "@mission-ledger/core/schema/events";
import { fileStore, fold, openMission } from "@mission-ledger/engine";
import { expect, it } from "vitest";
import { onDisk } from "../packages/store/test/ledger-on-disk.ts";
import { sealed } from "./support/ledger-lines.ts";

// These files are for good. Every release must open them, to these states. A state may gain a field, and no more.
const GOLDEN = {
  "every-type": "one chain with every type of event, from the simulator",
  merged: "three branches that merged several times, from the simulator",
  night: "a `mission run` in a git repository, with a shell script for its agent",
  extended: "unknown fields and ignorable events, made up to stand for a later release's",
};

const read = (file) => readFileSync(new URL(`golden/${file}`, import.meta.url), "utf8");
const linesOf = (name) => read(`${name}.jsonl`).trimEnd().split("\n");

it.each(Object.entries(GOLDEN))("opens %s: %s", async (name) => {
  const expected = JSON.parse(read(`${name}.state.json`));
  const mission = await openMission({ store: fileStore(onDisk(read(`${name}.jsonl`)).path) });
  const events = await mission.events();
  expect(await mission.state()).toMatchObject(expected);
  expect(fold(events)).toMatchObject(expected);
  expect(events.map(sealed).sort()).toEqual(linesOf(name).sort());
  expect((await mission.execute({ type: "emit", event: "x.later" })).ok).toBe(true);
});

it("has a golden line of every type, and a merge", () => {
  const types = Object.keys(GOLDEN).flatMap((name) => linesOf(name).map((line) => JSON.parse(line).type));
  expect(types).toEqual(expect.arrayContaining(Object.keys(eventData)));
  expect(linesOf("merged").some((line) => JSON.parse(line).prev.length > 1)).toBe(true);
});
