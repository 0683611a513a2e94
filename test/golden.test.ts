import { eventData } from "@mission-ledger/core/schema/events";
import { describe, expect, it } from "vitest";
import * as library from "../dist/lib/index.js";
import { onDisk } from "../packages/store/test/ledger-on-disk.ts";
import { breaks, documentedState, goldenProjects, ledgerIn } from "./golden/folder.ts";

// What each earlier release stored, as test/golden/make.ts recorded it, put to today's library.

const PROJECTS = goldenProjects().filter(({ state }) => state);
const linesIn = (stored) =>
  ledgerIn(stored)
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

describe.each(PROJECTS)("the ledger $name of release $release", ({ stored, events, state }) => {
  const open = () => library.openMission({ store: library.fileStore(onDisk(ledgerIn(stored)).path) });

  it("gives every event, in its order, and takes another", async () => {
    const mission = await open();
    const lines = new Map(linesIn(stored).map(({ v: _format, ...line }) => [line.id, line]));
    expect(await mission.events()).toMatchObject(events.map((id) => lines.get(id)));
    expect((await mission.execute({ type: "emit", event: "x.later" })).ok).toBe(true);
    expect(await mission.events()).toHaveLength(events.length + 1);
  });

  it("gives its state, also to a program that keeps the events itself", async () => {
    const lines = new Map(linesIn(stored).map((line) => [line.id, line]));
    expect(breaks(state, documentedState(await (await open()).state()))).toEqual([]);
    expect(breaks(state, documentedState(library.fold(events.map((id) => lines.get(id)))))).toEqual([]);
  });
});

it("has a golden line of every type, and a merge", () => {
  const lines = PROJECTS.flatMap(({ stored }) => linesIn(stored));
  expect(lines.map(({ type }) => type)).toEqual(expect.arrayContaining(Object.keys(eventData)));
  expect(lines.some(({ prev }) => prev.length > 1)).toBe(true);
});

it("takes a changed or missing field for a break, and not an added field or a reworded sentence", () => {
  const then = { action: "BLOCKED", reason: "Held.", gaps: ["a"], goal: null, stop: { reason: "Lunch" } };
  const found = (change) => breaks(then, { ...then, ...change }).map((text) => text.split(":")[0]);
  expect(found({ reason: "It is held.", added: 1 })).toEqual([]);
  expect(found({ action: "WAIT", reason: undefined })).toEqual([".action", ".reason"]);
  expect(found({ gaps: ["a", "b"], goal: undefined })).toEqual([".gaps", ".goal"]);
  expect(found({ gaps: { 0: "a" }, stop: { reason: "Dinner" } })).toEqual([".gaps", ".stop.reason"]);
});
