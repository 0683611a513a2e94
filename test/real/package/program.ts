// A program that follows the docs of release 0.2, and uses what they name in prose and tables but show in no sample.
import { deepStrictEqual as equal, ok, rejects } from "node:assert";
import * as Now from "mission-ledger";
import * as core from "mission-ledger/core";
import * as postgres from "mission-ledger/postgres";
import * as temporal from "mission-ledger/temporal";
import * as workflow from "mission-ledger/temporal/workflow";
import * as testing from "mission-ledger/testing";
import * as ticking from "mission-ledger/tick";
import { Pool } from "pg";

const causeOf = (step: Now.Step): string => (step.action === "BLOCKED" ? step.cause : step.action);

const MARKS: Record<Now.Outcome, string> = { done: "+", failed: "-", aborted: "!", skipped: "~" };

function markOf(event: Now.AnyEvent): string {
  if (event.type === "sprint.closed") return MARKS[event.data.outcome];
  if (event.type === "hint.given") return `(${event.data.text})`;
  return event.type.startsWith("x.") ? event.type : "";
}

class ArrayStore implements Now.Store {
  readonly lines: string[] = [];
  #snapshot: string | undefined;
  snapshots: Now.SnapshotCache = {
    load: async () => this.#snapshot,
    save: async (text) => {
      this.#snapshot = text;
    },
  };

  async read(cursor: string | undefined, onLine: (line: string) => void): Promise<string | null> {
    const from = Number(cursor ?? 0);
    if (!(from <= this.lines.length)) return null;
    const unread = this.lines.slice(from);
    for (const line of unread) onLine(line);
    return String(from + unread.length);
  }

  async append({ lines, cursor }: Now.Append): Promise<string | null> {
    return cursor === String(this.lines.length) ? String(this.lines.push(...lines)) : null;
  }
}

for (const check of testing.storeSuite(() => {
  const store = new ArrayStore();
  return () => store;
}))
  await check.run();

const written: Now.AnyWrittenMission = {
  version: 2,
  mission: "Pass",
  criteria: [{ id: "errors", target: "<= 0" }, { id: "docs" }],
  agent: [{ use: "claude" }, "codex"],
  policy: { attemptsPerGap: 2 },
};

for (const store of [new ArrayStore(), Now.memoryStore(), Now.fileStore("ledger.jsonl")]) {
  const mission = await Now.openMission({ store, now: () => new Date("2027-01-04T03:00:00Z") });
  equal(causeOf(await mission.tick()), "no-mission");
  ok((await mission.execute({ type: "approve", by: "Ada", mission: written })).ok);
  let [errors, calls] = [3, 0];
  const actions: string[] = [];
  const options: Now.RunOptions = {
    measure: (criteria) =>
      criteria.map(({ id }) =>
        id === "errors" ? { criterion: id, value: errors } : { criterion: id, passed: calls > 3 },
      ),
    agent(brief, { gap, signal, agent }): Now.AgentResult {
      ok(brief.includes(gap) && !signal.aborted && agent);
      if (++calls === 1) throw new Error("The model is down");
      if (gap === "errors") errors = 0;
      else if (!brief.includes("Use MIT"))
        return { outcome: "failed", question: "Which licence?", usd: 0.5, tokens: 10 };
      return { note: "Tried", usd: 0.5, tokens: 10 };
    },
    onStep: (step) => actions.push(step.action),
  };
  equal(causeOf(await mission.run(options)), "question");
  const answer: Now.AnyCommand = { type: "hint", by: "Ada", gap: "docs", text: "Use MIT" };
  ok((await mission.execute(answer)).ok);
  equal((await mission.run(options)).action, "DONE");
  ok((await mission.execute({ type: "emit", event: "x.shipped" })).ok);
  equal([actions[0], actions.filter((action) => action === "SPRINT").length], ["ASSESS", 4]);

  const events = await mission.events();
  equal([...events.map(markOf).filter(Boolean)].sort(), ["!", "(Use MIT)", "+", "+", "-", "x.shipped"]);
  const state = core.fold(events.slice(5), core.fold(events.slice(0, 5)));
  equal(state, await mission.state());
  const { approval, baseline, report, eval: evaluation, goal, sprints, spent } = state;
  equal([approval?.mission.mission, baseline?.criteria[0]?.target, report?.results[0]?.value], ["Pass", "<= 0", 0]);
  equal([evaluation?.met, goal?.state, sprints.length, spent.usd, spent.tokens], [true, "met", 0, 1.5, 30]);
  const now = "2027-01-04T04:00:00.000Z";
  equal(ticking.tick(state, { now }).action, "DONE");
  equal(core.retireProblems(state, {}, core.pastOf(events))[0]?.code, "goal-met");
  const stopped = core.decide(state, { type: "stop", by: "Ada" }, { now, newId: () => "01K00000000000000000000000" });
  equal(stopped.ok && stopped.events.map(({ type }) => type), ["mission.stopped"]);
}

const damaged = await Now.openMission({ store: Now.memoryStore(["junk"]) });
equal(causeOf(await damaged.tick()), "ledger-damaged");
await rejects(
  damaged.state(),
  (error) => error instanceof core.RefusalError && error.problems[0]?.code === "ledger-damaged",
);

// A pool connects only when it is first asked something. The servers' own tests take it from here.
const pool = new Pool();
const activities = temporal.missionActivities({
  store: (mission) => postgres.postgresStore({ pool, mission }),
  measure: () => [],
  agent: (_brief, { mission, sprint }) => ({ note: `${mission} ${sprint}` }),
});
ok(Object.values(activities).every((activity) => typeof activity === "function"));
await rejects(async () => postgres.postgresStore({ pool, mission: "" }), Now.RefusalError);
equal([workflow.missionWorkflow.name, workflow.missionStatus.name], ["missionWorkflow", "status"]);
for (const name of [
  "approve",
  "newBaseline",
  "hint",
  "clearHints",
  "skipGap",
  "lift",
  "stop",
  "resume",
  "accept",
  "reject",
  "deriveGoal",
] as const)
  equal(workflow.missionSignals[name].name, name);
