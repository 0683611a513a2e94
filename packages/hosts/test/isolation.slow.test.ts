import { countTurn, pauseGoal } from "@mission-ledger/session/gates";
import fc from "fast-check";
import { expect, it } from "vitest";
import { clear } from "../src/goal/goal.ts";
import { record } from "../src/record.ts";
import { fileKey } from "../src/session.ts";
import { world } from "./world.ts";

const SEED = 20270104;
const ACTIONS = {
  set: (day, id) => day.set({ text: `The goal of ${id}`, maxTurns: 4 }, id),
  stop: (day, id) => day.stop({ session_id: id }),
  call: (day, id) => day.call("Edit", { session_id: id }),
  tick: (day, id) => record(day.session(id), countTurn),
  pause: (day, id) => record(day.session(id), (state, write) => pauseGoal(state, write)),
  clear: (day, id) => clear(day.session(id)),
};

/** What session `a` is told, and where its goal stands, after each of its steps. */
async function storyOfA(steps, ids) {
  const day = world();
  const story = [];
  for (const { id, action } of steps) {
    day.after(200);
    if (!ids.includes(id)) continue;
    const answer = await ACTIONS[action](day, id).catch(({ problems }) => problems[0].code);
    const told = action === "stop" || action === "call" ? answer : undefined;
    if (id === "a") story.push(JSON.stringify([told, await day.goal(id)]).replaceAll(day.root, ""));
  }
  return story;
}

it("gives a session the same answers whatever the others do", async () => {
  const ids = ["a", "A"];
  const step = fc.record({
    id: fc.constantFrom(...ids),
    action: fc.constantFrom("stop", "call", ...Object.keys(ACTIONS)),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 16, maxLength: 24 }), async (later) => {
      const steps = [...ids.map((id) => ({ id, action: "set" })), ...later];
      expect(await storyOfA(steps, ids)).toEqual(await storyOfA(steps, ["a"]));
    }),
    { seed: SEED, numRuns: 6 },
  );
});

it("gives different ids different plain file names", () => {
  const id = fc.string({ unit: fc.constantFrom(..."aA%41./\\u~\0é目"), minLength: 1, maxLength: 80, size: "max" });
  fc.assert(
    fc.property(fc.uniqueArray(id, { minLength: 20 }), (ids) => {
      const keys = ids.flatMap((one) => fileKey(one).match(/^[a-z0-9_%~-]{1,200}$/) ?? []);
      expect(new Set(keys).size).toBe(ids.length);
    }),
    { seed: SEED, numRuns: 30 },
  );
});
