import { fileStore, memoryStore, openMission, type Reading, type Step } from "mission-ledger";
import { decide, fold, type MissionState, type Problem, retireProblems } from "mission-ledger/core";
import { tick } from "mission-ledger/tick";

let isFixed = false;
const measure = async (): Promise<Reading[]> => [{ criterion: "tests", passed: isFixed }];
const work = async (brief: string): Promise<void> => {
  isFixed = brief.includes("tests");
};

const mission = await openMission({ store: fileStore("library/ledger.jsonl") });
await mission.execute({
  type: "approve",
  by: "release-bot",
  mission: { mission: "Pass", criteria: [{ id: "tests" }] },
});

for (let step = await mission.tick(); "command" in step; step = await mission.tick()) {
  const extra = step.action === "ASSESS" ? { results: await measure() } : {};
  const result = await mission.execute({ ...step.command, ...extra });
  if (!result.ok) break;
  if (step.action === "SPRINT") {
    await work(await mission.brief());
    await mission.execute({ type: "closeSprint", outcome: "done" });
  }
}

const now = new Date().toISOString();
const state: MissionState = fold(await mission.events());
const last: Step = tick(state, { now });
const problems: Problem[] = retireProblems(state);
const refused = decide(state, { type: "deriveGoal" }, { now, newId: () => "" });
const empty = await (await openMission({ store: memoryStore() })).run({ measure, agent: work });

// @ts-expect-error The types are real: only a BLOCKED step has a cause.
last.cause;
// @ts-expect-error Only the rules skip a sprint.
await mission.execute({ type: "closeSprint", outcome: "skipped" });

const seen = [last.action, problems[0]?.code, refused.ok, empty.action].join(" ");
if (seen !== "DONE goal-met false BLOCKED") throw new Error(seen);
