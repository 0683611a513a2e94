import { scratch } from "../../../test/support/project.ts";
import { commandAgents } from "../src/command-agents.ts";

/** Runs an agent as the loop would, in an empty folder. */
export function runTask(spec, { ms = 60_000, place, override, ...task } = {}) {
  return commandAgents(override).run({
    role: "work",
    spec,
    mission: { version: 2, criteria: [{ id: "tests", check: "npm test" }] },
    gap: "tests",
    sprint: "S1",
    brief: (answerIn) => `Answer in ${answerIn}.`,
    place: { directory: scratch(), ...place },
    ends: new Date(Date.now() + ms).toISOString(),
    now: () => new Date().toISOString(),
    signal: new AbortController().signal,
    ...task,
  });
}
