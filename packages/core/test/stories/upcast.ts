import { editProblem, policyOf } from "@mission-ledger/core/approval";
import { pastOf } from "@mission-ledger/core/past";
import { readMission } from "@mission-ledger/core/read-mission";
import { earlierRelease, upcast } from "@mission-ledger/core/upcast";
import { describe, expect, it } from "vitest";
import { fold } from "../../src/reduce/fold.ts";
import { draft } from "../story.ts";

const STORED_POLICY = {
  gapsPerGoal: 3,
  attemptsPerGap: 3,
  maxRetired: 3,
  maxAborted: 3,
  maxHandouts: 3,
  sprintTimeout: "30m",
};

/** Sets a baseline and approves it as an earlier release did. */
function approveAsOld(night, { version, policy } = {}) {
  const { mission, digest } = readMission(night.mission);
  const old = { v: version ?? 1 };
  night.forge("baseline.set", { version: 1, criteria: mission.criteria, protect: [], pins: {} }, old);
  const stored = { ...mission, version, rollback: false, policy: { ...STORED_POLICY, ...policy } };
  return night.forge(
    "mission.approved",
    { mission: stored, digest, baseline: night.state.baseline.id, frees: [] },
    old,
  );
}

const firstRules = (setting) => approveAsOld(draft(setting)).look();
const version2 = (policy) => approveAsOld(draft(), { version: 2, policy }).look();
const closeAsOld = (night, data) =>
  night.do("startSprint").forge("sprint.closed", { sprint: night.state.sprints[0].id, ...data }, { v: 1 });

describe("an old approval", () => {
  it("with no version has one round and its stored policy, and resets the budget", () => {
    const night = firstRules().run();
    expect(night.state.approval.mission.policy).toEqual({ ...STORED_POLICY, rounds: 1 });
    expect([night.worked.length, night.next().cause]).toEqual([3, "gaps-held"]);
    expect(approveAsOld(night).state.spent.sprints).toBe(0);
  });

  it("with `version: 2` has a breaker only if its mission asked for one, and counts spending on", () => {
    expect([false, true].map((breaker) => version2({ breaker }).run().next().cause)).toEqual([
      "stalled",
      "goals-failed",
    ]);
    expect(approveAsOld(version2().turn(), { version: 2 }).state.spent.sprints).toBe(1);
  });

  it("still holds for its unchanged file, and a key that it lacks has today's default", () => {
    const { state, mission } = firstRules();
    expect(editProblem(state, readMission(mission))).toBeUndefined();
    expect(policyOf(state)).toMatchObject({ attemptsPerGap: 3, parallel: 1 });
  });

  it("with `version: 2` keeps the passes of a criterion that it left unchanged", () => {
    const night = approveAsOld(draft({ passing: ["tests"] }), { version: 2 }).look();
    night.mission.criteria[0].title = "Edited";
    expect(approveAsOld(night, { version: 2 }).having("hasPassed")).toEqual(["tests"]);
  });
});

describe("under the first rules", () => {
  it("a new baseline forgot every pass, and kept the notes", () => {
    const night = firstRules({ passing: ["tests"] }).turn();
    night.mission.criteria[0].title = "Edited";
    expect([approveAsOld(night).having("hasPassed"), night.state.attempts.length]).toEqual([[], 1]);
  });

  it("an abort used the budget and no try, where a new one uses neither", () => {
    const night = closeAsOld(firstRules().derive(), { outcome: "aborted" }).attempt({ outcome: "aborted" });
    expect([night.state.spent.sprints, night.state.goal.gaps[0].tries]).toEqual([1, 0]);
    expect(closeAsOld(version2().derive(), { outcome: "aborted" }).state.spent.sprints).toBe(0);
  });

  it("findings were sentences in the note, which a new note is never searched for", () => {
    const closing = { outcome: "failed", note: "Rolled back: it caused a regression in tests, build. I tried." };
    const findings = (night) => night.state.attempts[0].findings;
    expect(findings(closeAsOld(firstRules().derive(), closing))).toEqual([
      { kind: "regressed", criteria: ["tests", "build"] },
    ]);
    expect(findings(firstRules().derive().attempt(closing))).toBeUndefined();
  });

  it("those sentences began a line of a failed sprint's note, and findings of its own outrank them", () => {
    const found = (note, more) =>
      closeAsOld(firstRules().derive(), { outcome: "failed", note, ...more }).state.attempts[0].findings;
    const sentences = [
      "It changed protected files, which were put back: a.js, b.js. Its versions are kept.",
      "Rolled back: it made speed worse.",
      "Rolled back: it caused a regression in tests.",
    ];
    expect(found(sentences.join("\n"))).toEqual([
      { kind: "tampered", files: ["a.js", "b.js"] },
      { kind: "regressed", criteria: ["tests"] },
      { kind: "worse", criteria: ["speed"] },
    ]);
    expect(found(`I read: ${sentences.join(" ")}`)).toBeUndefined();
    expect(found(sentences[0], { outcome: "done" })).toBeUndefined();
    expect(found(sentences[0], { findings: [{ kind: "denied" }] })).toEqual([{ kind: "denied" }]);
  });
});

it("reads the events that a program stored itself, leaves them unchanged, and reads its own result as the same", () => {
  const night = closeAsOld(firstRules().derive(), { outcome: "aborted" }).run();
  const stored = JSON.parse(JSON.stringify(night.events));
  expect([fold(stored), pastOf(stored)]).toEqual([night.state, night.past]);
  expect(stored).toEqual(JSON.parse(JSON.stringify(night.events)));
  expect(fold(stored.map((event) => upcast(night.state, event)))).toEqual(night.state);
});

it("reads other old lines as they are, even before any approval, and knows which release can judge them", () => {
  const night = draft().forge("sprint.closed", { sprint: "lost", outcome: "done" }, { v: 1 });
  expect(night.forge("mission.stopped", { reason: "Lunch" }, { v: 1 }).state.stops).toMatchObject([
    { reason: "Lunch" },
  ]);
  expect([1, 2, 3].map((v) => earlierRelease({ v }))).toEqual(["0.2.0", "0.2.0", undefined]);
});
