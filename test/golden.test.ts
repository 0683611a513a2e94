import { eventData } from "@mission-ledger/core/schema/events";
import { describe, expect, it } from "vitest";
import * as library from "../dist/lib/index.js";
import { onDisk } from "../packages/store/test/ledger-on-disk.ts";
import { breaks, documentedState, goldenProjects, lastingState, ledgerIn } from "./golden/folder.ts";

// What each earlier release stored, as test/golden/make.ts recorded it, put to today's library.

const PROJECTS = goldenProjects().filter(({ state }) => state);
const linesIn = (stored) =>
  ledgerIn(stored)
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

describe.each(PROJECTS)("the ledger $name of release $release", ({ now, stored, events, state }) => {
  const inOrder = events.map((id) => linesIn(stored).find((line) => line.id === id));
  const open = () => library.openMission({ store: library.fileStore(onDisk(ledgerIn(stored)).path) });

  it("gives every event, in its order, and takes another", async () => {
    const mission = await open();
    expect(await mission.events()).toEqual(inOrder);
    expect((await mission.execute({ type: "emit", event: "x.later" })).ok).toBe(true);
    expect(await mission.events()).toHaveLength(events.length + 1);
  });

  it("goes on to DONE, once the work is done", async () => {
    const nextDay = new Date(Date.parse(now) + 86_400_000);
    const store = library.memoryStore(ledgerIn(stored).trimEnd().split("\n"));
    const mission = await library.openMission({ store, now: () => nextDay });
    const passing = ({ id, target }) => {
      const [, sign, number] = /^(<=?|>=?|==) *(.*)/.exec(target) ?? [];
      return {
        criterion: id,
        ...(sign ? { value: Number(number) + ({ "<": -1, ">": 1 }[sign] ?? 0) } : { passed: true }),
      };
    };
    const person = async (command) =>
      expect(await mission.execute({ by: "Ada", ...command })).toMatchObject({ ok: true });
    const { criteria } = state.baseline;
    const measure = () => criteria.filter(({ review }) => !review).map(passing);
    expect((await mission.execute({ type: "assess", results: measure() })).ok).toBe(true);
    let step = await mission.run({ measure, agent() {} });
    if (step.cause === "stopped") {
      await person({ type: "resume" });
      step = await mission.run({ measure, agent() {} });
    }
    if (step.cause === "needs-review") {
      for (const { id, review } of criteria) if (review) await person({ type: "accept", criterion: id });
      step = await mission.run({ measure, agent() {} });
    }
    expect(step).toMatchObject({ action: "DONE" });
  });

  it("gives its state, also to a program that keeps the events itself", async () => {
    expect(breaks(lastingState(state), documentedState(await (await open()).state()))).toEqual([]);
    expect(breaks(lastingState(state), documentedState(library.fold(inOrder)))).toEqual([]);
  });
});

it("has a golden line of every type that has been released, and a merge", () => {
  const lines = PROJECTS.flatMap(({ stored }) => linesIn(stored));
  const stored = new Set(lines.map(({ type }) => type));
  expect(Object.keys(eventData).filter((type) => !stored.has(type))).toEqual([
    ...["proposal.accepted", "proposal.rejected", "proposal.reverted"],
    ...["environment.failed", "environment.recovered"],
  ]);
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
