import { eventData } from "@mission-ledger/core/schema/events";
import { describe, expect, it } from "vitest";
import * as library from "../dist/lib/index.js";
import { onDisk } from "../packages/store/test/ledger-on-disk.ts";
import { breaks, golden, goldenText, LEDGERS, stepsOf } from "./golden/folder.ts";
import { sealed } from "./support/ledger-lines.ts";

// These files are for good. Every release must open them, to these states and steps. A field may be added, and no more.
// every-type: one chain with every type of event, from the simulator
// merged: three branches that merged several times, from the simulator
// night: a `mission run` in a git repository, with a shell script for its agent
// extended: unknown fields and ignorable events, made up to stand for a later release's
// version-2: one chain of a version 2 mission, from the simulator
const ALL = [...LEDGERS, "version-2"];

const linesOf = (name) => goldenText(`${name}.jsonl`).trimEnd().split("\n");
const open = (name) => library.openMission({ store: library.fileStore(onDisk(goldenText(`${name}.jsonl`)).path) });

describe.each(ALL)("the golden ledger %s", (name) => {
  it("opens to its state", async () => {
    const expected = golden(`${name}.state.json`);
    const mission = await open(name);
    const events = await mission.events();
    expect(await mission.state()).toMatchObject(expected);
    expect(library.fold(events)).toMatchObject(expected);
    expect(events.map(sealed).sort()).toEqual(linesOf(name).sort());
    expect((await mission.execute({ type: "emit", event: "x.later" })).ok).toBe(true);
  });

  it("takes the recorded step after each event", async () => {
    const events = await (await open(name)).events();
    expect(breaks(golden(`${name}.steps.json`), stepsOf(library, events))).toEqual([]);
  });
});

it("has a golden line of every type, and a merge", () => {
  const types = ALL.flatMap((name) => linesOf(name).map((line) => JSON.parse(line).type));
  expect(types).toEqual(expect.arrayContaining(Object.keys(eventData)));
  expect(linesOf("merged").some((line) => JSON.parse(line).prev.length > 1)).toBe(true);
});

it("takes a changed or missing field for a break, and not an added field or a reworded sentence", () => {
  const then = { action: "BLOCKED", reason: "Held.", gaps: ["a"], goal: null, stop: { reason: "Lunch" } };
  const found = (change) => breaks(then, { ...then, ...change }).map((text) => text.split(":")[0]);
  expect(found({ reason: "It is held.", added: 1 })).toEqual([]);
  expect(found({ action: "WAIT", reason: undefined })).toEqual([".action", ".reason"]);
  expect(found({ gaps: ["a", "b"], goal: undefined })).toEqual([".gaps", ".goal"]);
  expect(found({ gaps: { 0: "a" }, stop: { reason: "Dinner" } })).toEqual([".gaps", ".stop.reason"]);
});
