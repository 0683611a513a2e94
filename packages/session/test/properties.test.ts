import { eventWriter } from "@mission-ledger/core/event";
import fc from "fast-check";
import { expect, it } from "vitest";
import { applySessionEvent } from "../src/apply.ts";
import { segmentEnd, segmentStart } from "../src/clock.ts";
import { deadlineOf } from "../src/constraint.ts";
import { countTurn, event, judgeGoal, pauseGoal, resumeGoal } from "../src/gates.ts";
import { dueRetro } from "../src/schedule.ts";
import { initialSession } from "../src/state.ts";
import { endTurn } from "../src/stop.ts";

const SEEDED = { seed: 20270104, numRuns: 200 };
const MINUTE = 60_000;
const FAILING = { command: "false", ending: "exit 1", lastLines: "" };

/** From the platform's own time zone data, for the days around one instant. */
function zoneNear(timeZone, instant) {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  const known = new Map();
  return (at) => {
    const quarter = Math.floor((at - instant) / (15 * MINUTE));
    if (!known.has(quarter)) {
      const [, sign = "+", hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)$/.exec(format.format(at)) ?? [];
      known.set(quarter, Number(`${sign}1`) * (hours * 60 + Number(minutes)) * MINUTE);
    }
    return known.get(quarter);
  };
}

/** Each is the instant of a change of the clocks, if the zone has one. */
const NIGHTS = Object.fromEntries(
  [
    ["spring", "America/New_York", "2027-03-14T07:00Z"],
    ["autumn", "America/New_York", "2027-11-07T06:00Z"],
    ["halfBack", "Australia/Lord_Howe", "2027-04-03T15:00Z"],
    ["halfOn", "Australia/Lord_Howe", "2027-10-02T15:30Z"],
    ["atMidnight", "America/Havana", "2027-03-14T05:00Z"],
    ["chatham", "Pacific/Chatham", "2027-04-03T14:00Z"],
    ["kathmandu", "Asia/Kathmandu", "2027-01-04T18:15Z"],
  ].map(([name, zone, at]) => [name, { at: Date.parse(at), zone: zoneNear(zone, Date.parse(at)) }]),
);
const night = fc.constantFrom(...Object.keys(NIGHTS)).map((name) => NIGHTS[name]);
const interval = fc.constantFrom(7, 10, 45, 60, 90, 120, 1440).map((minutes) => minutes * MINUTE);

function writerFor(state, now = "2027-01-04T09:00:00.000Z") {
  return eventWriter(state.seq, { now, newId: () => "id" });
}

function applyAll(state, events = []) {
  for (const decided of events) applySessionEvent(state, decided);
}

it("never continues more often than the budget allows, nor achieves a goal whose check fails", () => {
  const step = fc.record({
    kind: fc.constantFrom("stop", "stop", "stop", "stop", "tick", "prompt", "claim", "doubt", "pause", "resume"),
    worked: fc.boolean(),
    willWake: fc.boolean(),
  });
  let mostSeen = 0;
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 6 }), fc.array(step, { maxLength: 60, size: "max" }), (maxTurns, steps) => {
      const state = initialSession();
      applyAll(state, [event(writerFor(state), "goal.set", { text: "g", maxTurns, checks: ["false"], scope: [] })]);
      let [continued, callsOffset] = [0, 0];
      for (const { kind, worked, willWake } of steps) {
        const write = writerFor(state);
        callsOffset += Number(worked);
        const facts = {
          evidence: { from: "checks", failing: FAILING },
          callsOffset,
          changedFiles: worked,
          willWake: willWake && !worked,
        };
        const decision = {
          stop: () => endTurn(state, write, facts, "2027-01-04T09:00:00.000Z"),
          prompt: () => endTurn(state, write, undefined, "2027-01-04T09:00:00.000Z"),
          tick: () => countTurn(state, write),
          claim: () => judgeGoal(state, write, { verdict: "done", reason: "r" }, FAILING),
          doubt: () => judgeGoal(state, write, { verdict: "not-done", reason: "r" }, undefined),
          pause: () => pauseGoal(state, write),
          resume: () => resumeGoal(state, write),
        }[kind]();
        if (decision.continues) expect(state.goal.state).toBe("active");
        continued = kind === "resume" ? 0 : continued + Number(decision.continues ?? false);
        mostSeen = Math.max(mostSeen, continued);
        applyAll(state, decision.events);
        expect(continued < maxTurns && state.goal.turnsUsed <= maxTurns && state.goal.state !== "achieved").toBe(true);
      }
    }),
    SEEDED,
  );
  expect(mostSeen).toBeGreaterThanOrEqual(4);
});

it("cuts time into segments with no gap or overlap, on the local clock, in any zone", () => {
  fc.assert(
    fc.property(night, interval, fc.integer({ min: -300 * MINUTE, max: 300 * MINUTE }), ({ at, zone }, ms, shift) => {
      const [start, end] = [segmentStart(at + shift, ms, zone), segmentEnd(at + shift, ms, zone)];
      expect(start <= at + shift && at + shift < end).toBe(true);
      expect([segmentStart(end - 1, ms, zone), segmentEnd(start, ms, zone), segmentStart(end, ms, zone)]).toEqual([
        start,
        end,
        end,
      ]);
      expect(start === at || ((start + zone(start)) % (1440 * MINUTE)) % ms === 0).toBe(true);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

it("fires a boundary at most once, and reports each call exactly once, in any zone", () => {
  const step = fc.record({ wait: fc.integer({ min: 0, max: 25 * MINUTE }), calls: fc.boolean(), asks: fc.boolean() });
  fc.assert(
    fc.property(night, interval, fc.array(step, { maxLength: 40, size: "max" }), ({ at, zone }, intervalMs, steps) => {
      const state = initialSession();
      const [calls, reported] = [[], []];
      let [now, lastTo] = [at - 120 * MINUTE, 0];
      const due = () => dueRetro(state, [{ name: "r", intervalMs }], (offset) => calls.slice(offset), now, zone);
      for (const { wait, calls: isCall, asks } of [...steps, { wait: 3000 * MINUTE, asks: true }]) {
        now += wait;
        if (isCall) calls.push({ at: now, tool: "t", end: calls.length + 1 });
        const retro = asks && due();
        if (!retro) continue;
        expect(lastTo <= retro.from && retro.from < retro.to && retro.to <= now).toBe(true);
        expect(retro.calls.every((call) => call.at >= retro.from && call.at < retro.to)).toBe(true);
        lastTo = retro.to;
        reported.push(...retro.calls);
        applyAll(state, [event(writerFor(state), "retro.fired", { name: "r", covered: retro.covered })]);
        expect(due()).toBeUndefined();
      }
      expect(reported).toEqual(calls);
    }),
    SEEDED,
  );
});

it.each([
  ["spring", 60, [0, 60, 120]],
  ["spring", 120, [0, 60, 180]],
  ["autumn", 60, [0, 60, 120]],
  ["halfBack", 60, [30, 90, 150]],
])("on the %s night, a %i-minute retro falls %j minutes after the change", (name, minutes, expected) => {
  const { at, zone } = NIGHTS[name];
  let boundary = at - 1;
  const next = () => {
    boundary = segmentEnd(boundary, minutes * MINUTE, zone);
    return (boundary - at) / MINUTE;
  };
  expect([next(), next(), next()]).toEqual(expected);
});

it.each([
  ["hard deadline 18:00", "2027-01-04T12:15:00.000Z"],
  ["Hard Deadline: 6:00 p.m.", "2027-01-04T12:15:00.000Z"],
  ["hard deadline at 08:00", "2027-01-05T02:15:00.000Z"],
  ["hard deadline 2027/01/06 18:00", "2027-01-06T12:15:00.000Z"],
  ["hard deadline 2027-01-06T18:00Z", "2027-01-06T18:00:00.000Z"],
  ["hard deadline in 2h", "2027-01-04T11:00:00.000Z"],
  ["2 hours, hard deadline 18:00", "2027-01-04T12:15:00.000Z"],
  ["2 hours (hard deadline 6pm)", "2027-01-04T12:15:00.000Z"],
  ["hard deadline 18:00; 2 hours", "2027-01-04T12:15:00.000Z"],
  ["hard deadline 18:00, tomorrow", null],
  ["2 hours, no hard deadline", undefined],
  ["hard deadline 6", null],
  ["hard deadline 25:00", null],
  ["2 hours", undefined],
])("reads the constraint %s", (constraint, deadline) => {
  expect(deadlineOf(constraint, "2027-01-04T09:00:00.000Z", NIGHTS.kathmandu.zone)).toBe(deadline);
});
