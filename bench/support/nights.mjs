// A made-up project and the nights of a made-up agent. Every event goes through the library's own gates.
import { hash } from "node:crypto";
import { openMission } from "../../dist/lib/index.js";

const CHECKS = ["unit", "integration", "lint", "docs"];
const MEASURES = { types: { start: 400, target: 0 }, latency: { start: 180, target: 70 } };
const NOTES = [
  "Narrowed the types in the request parser and removed two casts. The cache module is next.",
  "The retry test fails because the clock is read twice. Passed it in; the fixture still needs the same change.",
  "Moved the lookup out of the loop and added an index on the order's date.",
  "Tried batching the writes, which broke the ordering test, so I put it back. Look at the queue instead.",
];

export const MISSION = {
  mission: "Make the order service strict, tested and fast",
  criteria: [
    ...CHECKS.map((id) => ({ id, check: `test -f results/${id}` })),
    ...Object.entries(MEASURES).map(([id, { target }]) => ({
      id,
      measure: `cat results/${id}`,
      target: `<= ${target}`,
    })),
  ],
  protect: ["test/**"],
  budget: { sprints: 200 },
};

export const PROTECTED_FILES = Object.fromEntries(
  Array.from({ length: 10 }, (_, index) => [`test/case-${index}.test.js`, `// Case ${index}\n`]),
);

/** With these in the project, every criterion passes. */
export const PASSING_FILES = Object.fromEntries(MISSION.criteria.map(({ id }) => [`results/${id}`, "0\n"]));

const pins = Object.fromEntries(Object.entries(PROTECTED_FILES).map(([path, text]) => [path, hash("sha256", text)]));

/**
 * Gives a function that takes one step of the mission in `store`, with `tick` and `execute`, and resolves to the events.
 */
export async function nights(store) {
  const mission = await openMission({ store });
  const agent = madeUpAgent(1);
  return async () => accepted(await mission.execute(agent(await mission.tick())));
}

export function accepted(decision) {
  if (!decision.ok) throw new Error(`A step was refused: ${decision.problems[0].message}`);
  return decision.events;
}

/** Gives a function from a step to the command that takes it. When a night ends, a person sets a new baseline. */
export function madeUpAgent(seed) {
  let draws = seed;
  const random = () => {
    draws = (draws * 48_271) % 2_147_483_647;
    return draws / 2_147_483_647;
  };
  const untouched = () => ({
    ...Object.fromEntries(CHECKS.map((id) => [id, false])),
    ...Object.fromEntries(Object.entries(MEASURES).map(([id, { start }]) => [id, start])),
  });
  let world = untouched();
  let gap = CHECKS[0];
  let commit = hash("sha1", String(seed));

  const work = () => {
    if (random() < 0.02) return { outcome: "aborted", note: "The agent exited before it answered." };
    if (gap in MEASURES) world[gap] = Math.max(0, Math.floor(world[gap] - random() ** 2 * MEASURES[gap].start * 0.2));
    else world[gap] = random() < 0.45;
    if (random() < 0.04) world[CHECKS[Math.floor(random() * CHECKS.length)]] = false;
    commit = hash("sha1", commit);
    const tokens = Math.floor(20_000 + random() * 200_000);
    const note = NOTES[Math.floor(random() * NOTES.length)];
    return { outcome: "done", note, usage: { tokens, usd: Math.round(tokens / 2000) / 100 }, commits: [commit] };
  };

  return (step) => {
    if (step.action === "WAIT" && step.sprint) return { type: "closeSprint", sprint: step.sprint, ...work() };
    if (step.action === "SPRINT") gap = step.gap;
    if (step.action === "ASSESS") {
      const results = Object.entries(world).map(([criterion, reading]) =>
        criterion in MEASURES ? { criterion, value: reading } : { criterion, passed: reading },
      );
      return { ...step.command, results, commit, tree: hash("sha256", commit) };
    }
    if (step.command) return step.command;
    if (step.cause === "ledger-damaged") throw new Error(step.reason);
    world = untouched();
    return { type: "newBaseline", by: "Ada", mission: MISSION, file: "mission.yaml", pins, resetBudget: true };
  };
}
