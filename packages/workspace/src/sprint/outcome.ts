import type { HostReport } from "@mission-ledger/agents/preset";
import type { AgentResult } from "@mission-ledger/engine/agent-result";
import { type Ending, endingText } from "@mission-ledger/system/process";

/** sysexits.h: a temporary failure, worth trying again. */
const EX_TEMPFAIL = 75;

/** All that is known of how an agent's run ended. */
export interface Account {
  ending: Ending;
  host: HostReport;
  /** What it wrote to `MISSION_RESULT`. */
  written: AgentResult;
  hasChangedFiles: () => boolean;
  logPath: string;
  now: string;
}

export interface Verdict extends Pick<AgentResult, "outcome" | "retryAt"> {
  /** The runner's own words for the note. */
  because?: string | undefined;
}

/** The first of these that applies decides. The guards and rollback may still overrule it. */
export function verdictOf(account: Account): Verdict {
  return cutShort(account) ?? asWritten(account) ?? asHostSays(account) ?? byExitStatus(account);
}

function cutShort(account: Account): Verdict | undefined {
  const { ending, host } = account;
  switch (ending.how) {
    case "timeout":
      // Codex sleeps through a Retry-After of any length, and that is no failure of the work.
      if (host.trouble?.kind === "throttled") return asHostSays(account);
      return { outcome: "failed", because: "It ran out of time." };
    case "slept":
      return { outcome: "aborted", because: "The machine slept through the sprint's time." };
    case "interrupted":
      return { outcome: "aborted", because: "The run was interrupted." };
    case "unstartable":
      return { outcome: "aborted", because: `The agent ${endingText(ending)}.` };
    default:
      return undefined;
  }
}

function asWritten({ written: { outcome, retryAt }, ending, now }: Account): Verdict | undefined {
  if (outcome === "aborted") return { outcome, retryAt: retryAt ?? (asksToWait(ending) ? now : undefined) };
  if (outcome !== undefined) return { outcome };
  return retryAt !== undefined && !(ending.how === "exited" && ending.code === 0)
    ? { outcome: "aborted", retryAt }
    : undefined;
}

function asHostSays({ host: { trouble }, now }: Account): Verdict | undefined {
  if (!trouble) return undefined;
  if (trouble.kind === "throttled")
    return { outcome: "aborted", retryAt: trouble.resetsAt ?? now, because: trouble.cause };
  return { outcome: trouble.kind === "broken" ? "aborted" : "failed", because: trouble.cause };
}

function byExitStatus({ ending, hasChangedFiles, logPath, now }: Account): Verdict {
  if (ending.how === "exited" && ending.code === 0) return { outcome: "done" };
  if (asksToWait(ending))
    return { outcome: "aborted", retryAt: now, because: "The agent asked to be tried again later." };
  const how = `The agent ended (${endingText(ending)})`;
  // An agent that did nothing has not tried, so the gap is not charged for it.
  if (hasChangedFiles()) return { outcome: "failed", because: `${how} after changing files.` };
  return { outcome: "aborted", because: `${how} having changed nothing. Its output is in ${logPath}.` };
}

function asksToWait(ending: Ending): boolean {
  return ending.how === "exited" && ending.code === EX_TEMPFAIL;
}
