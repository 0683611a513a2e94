import { nextRetry } from "@mission-ledger/core/agents";
import { totalUsage } from "@mission-ledger/core/budget";
import { lessonsIn } from "@mission-ledger/core/lessons";
import { isNone, proposalIn } from "@mission-ledger/core/question";
import type { CommandOf } from "@mission-ledger/core/schema/commands";
import type { Outcome } from "@mission-ledger/core/schema/events";
import { readInstant } from "@mission-ledger/core/schema/typed-time";
import type { MissionState } from "@mission-ledger/core/state";
import type { AgentResult, AgentRun } from "./agent.ts";
import type { Finished } from "./workspace.ts";

const OUTCOMES: Record<string, Outcome> = { done: "done", failed: "failed", skipped: "skipped", aborted: "aborted" };

/** Takes what is usable from an agent's answer, field by field, so that one bad field doesn't lose the cost or the note. */
export function readAgentResult(answer: unknown): { result: AgentResult; unusable: string[] } {
  const given: Partial<Record<keyof AgentResult, unknown>> =
    typeof answer === "object" && answer !== null ? answer : {};
  const outcome = String(given.outcome).trim().toLowerCase();
  const tokens = amount(given.tokens);
  const result: AgentResult = {
    outcome: Object.hasOwn(OUTCOMES, outcome) ? OUTCOMES[outcome] : undefined,
    note: typeof given.note === "string" ? given.note : undefined,
    usd: amount(given.usd),
    tokens: tokens && Math.round(tokens),
    retryAt: typeof given.retryAt === "string" ? readInstant(given.retryAt) : undefined,
    unfinished: typeof given.unfinished === "boolean" ? given.unfinished : undefined,
    question: typeof given.question === "string" ? given.question.trim() : undefined,
    proposal: typeof given.proposal === "string" ? given.proposal.trim() : undefined,
    learned: linesOf(given.learned),
  };
  const fields = Object.keys(result) as (keyof AgentResult)[];
  return {
    result,
    unusable: fields.filter((field) => result[field] === undefined && (given[field] ?? undefined) !== undefined),
  };
}

function linesOf(given: unknown): string[] | undefined {
  if (typeof given === "string") return given.split("\n");
  return Array.isArray(given) && given.every((one) => typeof one === "string") ? given : undefined;
}

function amount(given: unknown): number | undefined {
  const value = typeof given === "string" && given.trim() !== "" ? Number(given) : given;
  return typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

/** A shell command or a function has no last message but its note, so the line may be there. */
export function proposalOfRun({ proposal, note = "" }: AgentResult): string | undefined {
  return [proposal, proposalIn(note)].find((text) => text && !isNone(text));
}

/** Whether the agent came to an end of its own, with no crash, abort or interruption. */
export function hasFinished({ interrupted, crashed, outcome, retryAt }: AgentRun): boolean {
  return !interrupted && !crashed && outcome !== "aborted" && retryAt === undefined;
}

/** The run of an agent that a person or a crash stopped. */
export function cutShort(why: string): AgentRun {
  return { outcome: "aborted", interrupted: true, findings: [{ kind: "cut-short", detail: why }] };
}

export type Closing = CommandOf<"closeSprint">;

/** The command that closes a sprint. The gate may still make a failure of it, for what was found. */
export function closing(state: MissionState, sprint: string, run: AgentRun, finished: Finished, now: string): Closing {
  const { note, retryAt, unfinished, question } = run;
  const { results, commits, candidate, landed, usage, sandbox, proposal, checks, pins } = finished;
  const outcome = outcomeOf(run, finished);
  const { usd, tokens } = totalUsage([run, usage]);
  const findings = [...(finished.findings ?? []), ...(run.findings ?? [])];
  const learned = [run.learned ?? [], lessonsIn(note ?? "")].flat();
  return {
    type: "closeSprint",
    sprint,
    outcome,
    note,
    usage: usd === undefined && tokens === undefined ? undefined : { usd, tokens },
    retryAt: outcome === "aborted" && retryAt !== undefined ? nextRetry(state, sprint, now, retryAt) : undefined,
    findings: findings.length > 0 ? findings : undefined,
    results,
    commits,
    candidate,
    landed,
    sandbox,
    interrupted: run.interrupted || finished.interrupted || undefined,
    unfinished: unfinished || undefined,
    question: question || undefined,
    proposal,
    checks,
    pins,
    changedFiles: finished.hasChangedFiles,
    learned: learned.length > 0 ? learned : undefined,
  };
}

function outcomeOf({ outcome, retryAt, crashed }: AgentRun, finished: Finished): Closing["outcome"] {
  if (finished.interrupted) return "aborted";
  // An agent that did nothing has not tried.
  if (crashed) return finished.hasChangedFiles ? "failed" : "aborted";
  return outcome === "skipped" ? "failed" : (outcome ?? (retryAt === undefined ? "done" : "aborted"));
}
