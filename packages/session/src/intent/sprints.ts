import { wholeReport } from "@mission-ledger/core/abridged";
import { type EventOf, isKnownFormat, type MissionEvent } from "@mission-ledger/core/event";
import { isVoid } from "@mission-ledger/core/fresh";
import { resultFor } from "@mission-ledger/core/gaps";
import { apply } from "@mission-ledger/core/reduce/apply";
import type { EventData, Result } from "@mission-ledger/core/schema/events";
import { readTarget, shortfall } from "@mission-ledger/core/schema/target";
import { initialState, type MissionState, type OpenSprint } from "@mission-ledger/core/state";
import { listed } from "@mission-ledger/core/words";
import { type Contract, newIntent } from "../contracts.ts";
import type { Intent } from "../events.ts";
import type { Completion } from "./journal.ts";
import { type Commits, type Known, scoreContract, ungraded } from "./score.ts";

// A mission's ledger already holds each sprint's purpose, note, commits and measured effect. Its contracts are read
// from there, so they cost a sprint nothing and come with every clone.

export interface SprintContract extends Contract {
  /** The ledger names the commits. Only git knows their files. */
  commits?: string[] | undefined;
}

interface Unmeasured {
  contract: SprintContract;
  note: string | undefined;
  commits: Commits | undefined;
}

/** The fold of a mission's history into the contracts of its sprints. */
export interface SprintContracts {
  mission: MissionState;
  /** By the sprint's id, oldest first. */
  contracts: Map<string, SprintContract>;
  unmeasured: Unmeasured[];
}

export function noSprintContracts(): SprintContracts {
  return { mission: initialState(), contracts: new Map(), unmeasured: [] };
}

export function addToSprintContracts(fold: SprintContracts, event: MissionEvent): void {
  if (!isKnownFormat(event)) return;
  if (event.type === "sprint.closed") close(fold, event);
  if (event.type === "state.assessed" && !isVoid(event.data)) measure(fold, wholeReport(fold.mission, event).data);
  apply(fold.mission, event);
  const opened = event.type === "plan.created" ? fold.mission.sprints.at(-1) : undefined;
  if (opened) {
    const intent = newIntent(opened.id, opened.ts, purposeOf(fold.mission, opened));
    fold.contracts.set(opened.id, { intent, outcome: null });
  }
}

/** What an open sprint is for, in a contract's fields. */
export function purposeOf({ goal, approval }: MissionState, sprint: OpenSprint): Partial<Intent> {
  const stated = goal?.gaps.flatMap(({ intents }) => intents).find(({ id }) => id === sprint.intent);
  const agent = approval?.mission.agent;
  const harness = typeof agent === "object" ? agent.use : (/^\w+$/.exec(agent ?? "")?.[0] ?? null);
  return { harness, task_id: sprint.gap, target: stated?.target ?? null, reason: stated?.reason ?? null };
}

function close({ mission, contracts, unmeasured }: SprintContracts, { data }: EventOf<"sprint.closed">): void {
  const contract = contracts.get(data.sprint);
  if (!contract || !mission.sprints.some(({ id }) => id === data.sprint)) return;
  contract.commits = data.commits;
  const areCommitsExpected = mission.approval?.mission.commit && mission.report?.commit !== undefined;
  const commits = data.commits || areCommitsExpected ? { hashes: data.commits ?? [], paths: [] } : undefined;
  if (data.outcome === "skipped") contracts.delete(data.sprint);
  // An outage or a rate limit says nothing about the task.
  else if (data.outcome === "aborted") contract.outcome = ungraded("the sprint was aborted", commits);
  else unmeasured.push({ contract, note: data.note, commits });
}

function measure({ mission, unmeasured }: SprintContracts, report: EventData<"state.assessed">): void {
  for (const { contract, note, commits } of unmeasured.splice(0)) {
    const known = effectOf(mission, contract.intent.task_id, report.results, commits);
    contract.outcome = known
      ? scoreContract(contract.intent, { journal: note, commits, known })
      : ungraded("its criterion was no longer measured", commits);
  }
}

function effectOf(
  { report, baseline }: MissionState,
  gap: string | null,
  results: Result[],
  commits: Commits | undefined,
): Known | undefined {
  const [before, after] = [resultFor(report?.results, gap), resultFor(results, gap)];
  if (!after) return undefined;
  const target = readTarget(baseline?.criteria.find(({ id }) => id === gap)?.target);
  const distance = (result: Result | undefined): number =>
    target && result?.value !== undefined ? shortfall(result.value, target) : Number.NaN;
  const hasGained = after.passed || distance(after) < distance(before);
  const broke = results
    .filter(({ criterion, passed }) => !passed && resultFor(report?.results, criterion)?.passed)
    .map(({ criterion }) => criterion);
  const change = `${reading(before)} → ${reading(after)}`;
  const hasTried = broke.length > 0 || (commits?.hashes.length ?? 0) > 0;
  return {
    completion: completionOf(after.passed && broke.length === 0, hasGained, hasTried),
    evidence: `${gap} ${after.passed ? "passes" : "still fails"}${broke.length > 0 ? `, and ${listed(broke)} broke` : ""}.`,
    change,
    task: { score: Number(hasGained), evidence: `Measured: ${change}.` },
  };
}

function completionOf(isClean: boolean, hasGained: boolean, hasTried: boolean): Completion {
  if (isClean) return "completed_full";
  if (hasGained) return "completed_partial";
  return hasTried ? "blocked" : "noop";
}

function reading(result: Result | undefined): string {
  return result ? String(result.value ?? (result.passed ? "passing" : "failing")) : "unmeasured";
}
