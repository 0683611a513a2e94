// A program written against the first release. It must compile and run with every later one, so it is only added to.
// `Then` is that release's own types, and `mission-ledger` the build under test.
import { deepStrictEqual as equal, ok, rejects } from "node:assert";
import type * as Then from "first-release";
import type * as ThenPostgres from "first-release/postgres";
import type * as ThenTemporal from "first-release/temporal";
import type * as ThenWorkflow from "first-release/temporal/workflow";
import type * as ThenTesting from "first-release/testing";
import * as Now from "mission-ledger";
import * as core from "mission-ledger/core";
import * as postgres from "mission-ledger/postgres";
import * as temporal from "mission-ledger/temporal";
import * as workflow from "mission-ledger/temporal/workflow";
import * as testing from "mission-ledger/testing";
import * as ticking from "mission-ledger/tick";
import { Pool } from "pg";

/** A program both reads and builds each type, so neither side may have gained a union member or a required field. */
type Same<A extends B, B extends C, C = A> = [A, B];

export type Types = [
  Same<Then.Agent, Now.Agent>,
  Same<Then.AgentResult, Now.AgentResult>,
  Same<Then.Append, Now.Append>,
  Same<Then.ApprovedMission, Now.ApprovedMission>,
  Same<Then.Circumstances, Now.Circumstances>,
  Same<Then.Command, Now.Command>,
  Same<Then.Criterion, Now.Criterion>,
  Same<Then.Decision, Now.Decision>,
  Same<Then.Executed, Now.Executed>,
  Same<Then.Gap, Now.Gap>,
  Same<Then.Grant, Now.Grant>,
  Same<Then.Handouts, Now.Handouts>,
  Same<Then.LedgerEvent, Now.LedgerEvent>,
  Same<Then.Measure, Now.Measure>,
  Same<Then.Mission, Now.Mission>,
  Same<Then.MissionEvent, Now.MissionEvent>,
  Same<Then.MissionFileFinding, Now.MissionFileFinding>,
  Same<Then.MissionOptions, Now.MissionOptions>,
  Same<Then.MissionState, Now.MissionState>,
  Same<Then.Observed, Now.Observed>,
  Same<Then.Outcome, Now.Outcome>,
  Same<Then.Past, Now.Past>,
  Same<Then.Problem, Now.Problem>,
  Same<Then.Reading, Now.Reading>,
  Same<Then.RefusalError, Now.RefusalError>,
  Same<Then.Result, Now.Result>,
  Same<Then.Role, Now.Role>,
  Same<Then.RunOptions, Now.RunOptions>,
  Same<Then.SnapshotCache, Now.SnapshotCache>,
  Same<Then.SprintContext, Now.SprintContext>,
  Same<Then.Step, Now.Step>,
  Same<Then.Store, Now.Store>,
  Same<Then.Usage, Now.Usage>,
  Same<Then.WrittenMission, Now.WrittenMission>,
  Same<Now.ApprovedMission, core.ApprovedMission>,
  Same<Now.Circumstances, core.Circumstances>,
  Same<Now.Command, core.Command>,
  Same<Now.Criterion, core.Criterion>,
  Same<Now.Decision, core.Decision>,
  Same<Now.Gap, core.Gap>,
  Same<Now.Grant, core.Grant>,
  Same<Now.LedgerEvent, core.LedgerEvent>,
  Same<Now.MissionEvent, core.MissionEvent>,
  Same<Now.MissionFileFinding, core.MissionFileFinding>,
  Same<Now.MissionState, core.MissionState>,
  Same<Now.Outcome, core.Outcome>,
  Same<Now.Past, core.Past>,
  Same<Now.Problem, core.Problem>,
  Same<Now.Reading, core.Reading>,
  Same<Now.Result, core.Result>,
  Same<Now.Role, core.Role>,
  Same<Now.Usage, core.Usage>,
  Same<Now.WrittenMission, core.WrittenMission>,
  Same<Now.Handouts, ticking.Handouts>,
  Same<Now.Observed, ticking.Observed>,
  Same<Now.Step, ticking.Step>,
  Same<ThenPostgres.PostgresStoreOptions, postgres.PostgresStoreOptions>,
  Same<ThenTemporal.MissionActivities, temporal.MissionActivities>,
  Same<ThenTemporal.MissionActivityOptions, temporal.MissionActivityOptions>,
  Same<ThenWorkflow.MissionWorkflowOptions, workflow.MissionWorkflowOptions>,
  Same<ThenWorkflow.MissionWorkflowStatus, workflow.MissionWorkflowStatus>,
  Same<ThenTesting.Connect, testing.Connect>,
  Same<ThenTesting.StoreCheck, testing.StoreCheck>,
];

// Each function still takes what it took, and gives what it gave.
export const entries: [typeof Then, typeof ThenPostgres, typeof ThenTemporal, typeof ThenWorkflow, typeof ThenTesting] =
  [Now, postgres, temporal, workflow, testing];

// A method's parameters are compared loosely, so these two are asked for by name.
export const measureOf = (options: Now.RunOptions): Then.Measure => options.measure;
export const agentOf = (options: Now.RunOptions): Then.Agent => options.agent;

function unreachable(value: never): never {
  throw new Error(`The first release had no ${JSON.stringify(value)}`);
}

function subjectOf(step: Now.Step): string {
  switch (step.action) {
    case "ASSESS":
    case "EVALUATE":
      return step.command.type;
    case "DERIVE_GOAL":
    case "CLOSE_GOAL":
    case "RETIRE_GOAL":
      return step.eval;
    case "SPRINT":
    case "SKIP":
      return step.gap;
    case "CLOSE_SPRINT":
      return step.sprint;
    case "WAIT":
      return step.until;
    case "BLOCKED":
      return step.cause;
    case "DONE":
      return step.reason;
    default:
      return unreachable(step);
  }
}

const MARKS: Record<Now.Outcome, string> = { done: "+", failed: "-", aborted: "!", skipped: "~" };

function markOf(event: Now.LedgerEvent): string {
  switch (event.type) {
    case "sprint.closed":
      return MARKS[event.data.outcome];
    case "mission.approved": {
      const { agent = "", policy } = event.data.mission;
      return `${typeof agent === "string" ? agent : agent.use}${policy.maxRetired.toFixed()}`;
    }
    case "block.lifted":
      return { GOALS: "G", SPRINTS: "S" }[event.data.grant];
    case "baseline.set":
    case "state.assessed":
    case "eval.made":
    case "goal.derived":
    case "intent.created":
    case "plan.created":
    case "goal.met":
    case "goal.retired":
    case "mission.stopped":
    case "mission.resumed":
    case "review.accepted":
    case "review.rejected":
      return "";
    default:
      return event.type satisfies `x.${string}`;
  }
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

const written: Now.WrittenMission = {
  mission: "Pass",
  criteria: [{ id: "errors", target: "<= 0" }, { id: "docs" }],
  agent: { use: "claude" },
  policy: { attemptsPerGap: 1 },
};

for (const store of [new ArrayStore(), Now.memoryStore(), Now.fileStore("ledger.jsonl")]) {
  const mission = await Now.openMission({ store, now: () => new Date("2027-01-04T03:00:00Z") });
  equal(subjectOf(await mission.tick()), "no-mission");
  ok((await mission.execute({ type: "approve", by: "Ada", mission: written })).ok);
  let [errors, calls] = [3, 0];
  const actions: string[] = [];
  const options: Now.RunOptions = {
    measure: (criteria) =>
      criteria.map(({ id }) =>
        id === "errors" ? { criterion: id, value: errors } : { criterion: id, passed: calls > 3 },
      ),
    agent(brief, { gap, signal }): Now.AgentResult {
      ok(brief.includes(gap) && !signal.aborted);
      if (++calls === 1) throw new Error("The model is down");
      if (gap === "errors") errors = 0;
      return { outcome: calls === 3 ? "failed" : "done", note: "Tried", usd: 0.5, tokens: 10 };
    },
    onStep: (step) => actions.push(step.action),
  };
  equal((await mission.run(options)).action, "BLOCKED");
  ok((await mission.execute({ type: "lift", by: "Ada" })).ok);
  equal((await mission.run(options)).action, "DONE");
  ok((await mission.execute({ type: "emit", event: "x.shipped" })).ok);
  const sprint = "SPRINT ASSESS EVALUATE";
  const held = `ASSESS EVALUATE DERIVE_GOAL ${sprint} ${sprint} ${sprint} RETIRE_GOAL EVALUATE BLOCKED`;
  equal(actions.join(" "), `${held} DERIVE_GOAL ${sprint} CLOSE_GOAL EVALUATE DONE`);

  const events = await mission.events();
  equal(events.map(markOf).join(""), "claude3!+-G+x.shipped");
  const state = core.fold(events.slice(5), core.fold(events.slice(0, 5)));
  equal(state, await mission.state());
  equal([state.spent.sprints, state.spent.usd, state.spent.tokens], [4, 1.5, 30]);
  const now = "2027-01-04T04:00:00.000Z";
  equal(ticking.tick(state, { now }).action, "DONE");
  equal(core.retireProblems(state, {}, core.pastOf(events))[0]?.code, "goal-met");
  const stopped = core.decide(state, { type: "stop", by: "Ada" }, { now, newId: () => "01K00000000000000000000000" });
  equal(stopped.ok && stopped.events.map(({ type, v }) => [type, v]), [["mission.stopped", 1]]);
}

const damaged = await Now.openMission({ store: Now.memoryStore(["junk"]) });
equal(subjectOf(await damaged.tick()), "ledger-damaged");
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
for (const name of ["advanceMission", "assessMission", "runMissionSprint", "recordMissionCommand"] as const)
  equal(typeof activities[name], "function");
await rejects(async () => postgres.postgresStore({ pool, mission: "" }), Now.RefusalError);
equal([workflow.missionWorkflow.name, workflow.missionStatus.name], ["missionWorkflow", "status"]);
for (const name of ["approve", "newBaseline", "lift", "stop", "resume", "accept", "reject", "deriveGoal"] as const)
  equal(workflow.missionSignals[name].name, name);
