import { tick } from "@mission-ledger/tick/tick";
import fc from "fast-check";
import { draft, START } from "../../../core/test/story.ts";

const CHECKS = ["lint", "docs", "types"];
const small = fc.integer({ min: 1, max: 3 });
export const often = (weight, arbitrary) => ({ weight, arbitrary });
const gap = fc.constantFrom(...CHECKS, "errors", "readme");

/** One round and a breaker, so that holds last. The patience is out of their way. */
export const setting = fc.record({
  rounds: fc.constant(1),
  patience: fc.constant(999),
  passing: fc.subarray(["build"]),
  failing: fc.subarray(CHECKS, { minLength: 1 }),
  values: fc.constantFrom({}, { errors: 9 }),
  reviews: fc.constantFrom([], [], ["readme"]),
  gapsPerGoal: small,
  attemptsPerGap: fc.constantFrom(1, 1, 2),
  maxRetired: small,
  maxAborted: small,
  mission: fc.record({
    mode: fc.constantFrom("autonomous", "autonomous", "autonomous", "spoon-fed"),
    budget: fc.record({ sprints: fc.constantFrom(4, 100, 100) }),
  }),
});

/** What a sprint does: it flips some criteria, sets the number of errors, and says how it went. */
export const deed = fc.record({
  flips: fc.oneof(fc.constant([]), fc.subarray([...CHECKS, "build"])),
  errors: fc.nat(9),
  closing: fc.oneof(
    often(5, fc.record({ outcome: fc.constantFrom("done", "failed") })),
    often(1, fc.constantFrom({ outcome: "aborted" }, { outcome: "aborted", retryAt: START.replace("T00", "T01") })),
  ),
});

/** A command that somebody gives out of turn. Many are refused. */
export const meddling = fc.oneof(
  fc.record({ type: fc.constantFrom("evaluate", "deriveGoal", "createIntents", "startSprint", "skipSprint") }),
  fc.record({ type: fc.constantFrom("closeSprint", "closeGoal", "retireGoal", "assess") }),
  fc.record({ type: fc.constantFrom("approve", "newBaseline", "stop", "resume", "resume"), by: fc.constant("Ada") }),
  fc.record({
    type: fc.constant("lift"),
    by: fc.constant("Ada"),
    goal: fc.constantFrom(undefined, "#G1", "#G2", "#G3"),
  }),
  fc.record({ type: fc.constant("deriveGoal"), by: fc.constant("Ada"), pick: fc.tuple(gap) }),
  fc.record({ type: fc.constant("newIntent"), gap }),
  fc.record({ type: fc.constantFrom("accept", "reject"), by: fc.constant("Ada"), criterion: fc.constant("readme") }),
  fc.record({ type: fc.constant("assess"), changedPins: fc.constantFrom([], [], ["a.test.js"]) }),
);

/** Each move takes tick's step, unless somebody meddles. */
export const moves = (most, deeds = deed, meddlings = meddling) =>
  fc.array(fc.record({ deed: deeds, meddling: fc.oneof(often(5, fc.constant(null)), often(1, meddlings)) }), {
    maxLength: most,
    size: "max",
  });

export const begin = (chosen) => draft(chosen).approve();
export const stepOf = (night) => tick(night.state, { now: night.now });

/** Adds what only the outside knows. */
export function complete(night, command) {
  if (command.type === "assess") return { ...command, results: night.results };
  if (!["approve", "newBaseline"].includes(command.type)) return command;
  const { edits, ...rest } = command;
  const criteria = night.mission.criteria.map((one) => (one.id === edits ? { ...one, title: "Edited" } : one));
  return { ...rest, mission: { ...night.mission, criteria } };
}

export function act(night, { flips, errors }) {
  for (const id of flips) if (id in night.world) night.world[id] = !night.world[id];
  if ("errors" in night.world) night.world.errors = errors;
}

/** Plays the moves, and calls `watch` after each with the events that it appended. */
export function play(night, list, watch = () => {}) {
  for (const move of list) {
    if (move.meddling?.type === "assess") act(night, move.deed);
    const decision = night.ask(complete(night, move.meddling ?? inTurn(night, move.deed)));
    night.append(decision.events ?? []);
    watch(night.latest);
  }
  return night;
}

/** Tick's command; at a halt, what the agent or a person would do to move on. */
function inTurn(night, what) {
  const step = stepOf(night);
  if (step.command) return step.command;
  if (step.action === "WAIT" && (!step.sprint || what.errors === 0)) {
    night.at(step.until);
    return { type: "emit", event: "x.waited" };
  }
  act(night, what);
  if (step.action === "WAIT") return closeOne(night, what);
  if (step.grant) return { type: "lift", by: "Ada", goal: night.state.retirements.at(what.errors % 2 ? 0 : -1)?.goal };
  if (step.cause === "pick-goal") return { type: "deriveGoal", by: "Ada", pick: step.gaps.slice(-1) };
  const type = { stopped: "resume", budget: "approve", unapproved: "approve" }[step.cause];
  return type ? { type, by: "Ada", resetBudget: true } : { type: "assess" };
}

export function closeOne({ state: { sprints } }, { errors, closing }) {
  return { type: "closeSprint", sprint: sprints[errors % sprints.length].id, ...closing };
}

/** Checks a property from a fixed seed. It fails too if a case in `mustMeet` never arose, since it would be idle. */
export function prove(arbitraries, mustMeet, body, numRuns = 50) {
  const unmet = new Set(mustMeet);
  const property = fc.property(
    fc.tuple(...arbitraries),
    (values) => void body(...values, (name) => unmet.delete(name)),
  );
  fc.assert(property, { seed: 20270104, numRuns });
  if (unmet.size > 0) throw new Error(`No run met: ${[...unmet].join(", ")}.`);
}
