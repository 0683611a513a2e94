import type { Finding } from "@mission-ledger/core/schema/finding";
import type { AgentResult, AgentRun } from "@mission-ledger/engine/agent";
import { type Ending, endingText, hasSucceeded } from "@mission-ledger/system/process";
import type { Ended } from "./agent-process.ts";
import type { Trouble } from "./preset.ts";

/** sysexits.h: a temporary failure, worth trying again. */
const EX_TEMPFAIL = 75;
const LAST_WORDS = { lines: 5, length: 400 };

/** All that is known of how an agent's run ended. */
export interface EndedRun extends Ended {
  trouble: Trouble | undefined;
  /** What it wrote to `MISSION_RESULT`. */
  written: AgentResult;
  now: string;
}

export interface Outcome extends Pick<AgentRun, "outcome" | "retryAt" | "interrupted" | "crashed"> {
  finding?: Finding;
}

/** The first of these that applies decides. The guards and rollback may still overrule it. */
export function outcomeOf(run: EndedRun): Outcome {
  return cutShort(run) ?? asWritten(run) ?? asHostSays(run) ?? byExitStatus(run);
}

function cutShort(run: EndedRun): Outcome | undefined {
  const { ending, trouble, isSpent } = run;
  if (isSpent) return { outcome: "failed", finding: agentError("It was stopped at its share of the budget in usd.") };
  switch (ending.how) {
    case "timeout":
      // Codex sleeps through a Retry-After of any length, and that is no failure of the work.
      if (trouble?.kind === "throttled") return asHostSays(run);
      if (trouble?.kind === "unanswered")
        return { outcome: "aborted", finding: { kind: "timeout", detail: trouble.cause } };
      return { outcome: "failed", finding: { kind: "timeout" } };
    case "slept":
      return interrupted("The machine slept through the sprint's time.");
    case "interrupted":
      return interrupted("The run was stopped.");
    case "unstartable":
      return { outcome: "aborted", finding: agentError(`The agent ${endingText(ending)}.`) };
    default:
      return undefined;
  }
}

function asWritten({ written: { outcome, retryAt }, ending, now }: EndedRun): Outcome | undefined {
  if (outcome === "aborted") return { outcome, retryAt: retryAt ?? (asksToWait(ending) ? now : undefined) };
  if (outcome !== undefined) return { outcome };
  return retryAt !== undefined && !hasSucceeded(ending) ? { outcome: "aborted", retryAt } : undefined;
}

function asHostSays({ trouble, now }: EndedRun): Outcome | undefined {
  if (!trouble || trouble.kind === "unanswered") return undefined;
  const finding = agentError(trouble.cause);
  if (trouble.kind === "throttled") return { outcome: "aborted", retryAt: trouble.resetsAt ?? now, finding };
  return { outcome: trouble.kind === "broken" ? "aborted" : "failed", finding };
}

function byExitStatus({ ending, trouble, printed, now }: EndedRun): Outcome {
  if (hasSucceeded(ending) && !trouble) return { outcome: "done" };
  const lastWords = lastWordsOf(printed);
  const saying = (what: string): Finding => agentError(lastWords === "" ? `${what}.` : `${what}: ${lastWords}`);
  if (asksToWait(ending)) {
    return { outcome: "aborted", retryAt: now, finding: saying("The agent asked to be tried again later") };
  }
  return {
    crashed: true,
    finding: saying(`${trouble ? `${trouble.cause}, and` : "The agent"} ended (${endingText(ending)})`),
  };
}

function lastWordsOf(printed: string): string {
  const lines = printed.split("\n").flatMap((line) => line.trim() || []);
  const words = [...lines.slice(-LAST_WORDS.lines).join(" ")];
  return `${words.length > LAST_WORDS.length ? "…" : ""}${words.slice(-LAST_WORDS.length).join("")}`;
}

function asksToWait(ending: Ending): boolean {
  return ending.how === "exited" && ending.code === EX_TEMPFAIL;
}

function interrupted(detail: string): Outcome {
  return { outcome: "aborted", interrupted: true, finding: { kind: "cut-short", detail } };
}

function agentError(detail: string): Finding {
  return { kind: "agent-error", detail };
}
