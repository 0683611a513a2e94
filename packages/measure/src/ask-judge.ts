import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pauseEnds } from "@mission-ledger/core/agents";
import { type ApprovedState, agentsOf, policyOf, stoppedProblem } from "@mission-ledger/core/approval";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Usage } from "@mission-ledger/core/schema/fields";
import { after, durationMs, later } from "@mission-ledger/core/time";
import { cut } from "@mission-ledger/core/words";
import type { AgentRun, AgentRunner, Task } from "@mission-ledger/engine/agent";
import type { Change } from "@mission-ledger/git/patches";
import { pauseToward } from "@mission-ledger/system/pause";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { LOCK_FILE } from "@mission-ledger/system/tool-files";
import { remove } from "@mission-ledger/system/untrusted";
import { type CopyKind, checkOutForJudge, copyForJudge, type Snapshot } from "./judge-copy.ts";
import { Memory } from "./memory.ts";
import type { MeasureContext, Site } from "./site.ts";

const LONGEST_REASON = 4000;
const LONGEST_QUOTE = 300;
const SHOWN = { files: 6000, oneFile: 12_000, generated: 1500, patch: 48_000 };

export interface Verdict {
  /** Null if the judge can't tell. */
  passed: boolean | null;
  reason: string;
}

/** One thing that a judge is asked. */
export interface Question extends Pick<Task, "gap"> {
  brief(answerIn: keyof typeof ANSWER_GOES, copy: CopyKind): string;
  snapshot: Snapshot;
  /** A host's file that this names is in the judge's copy. */
  statement: string;
  timeout?: string | undefined;
  /** A folder for the judge's own output. */
  logs: string;
  /** Whether a run says nothing of the code, so that the judge is asked again later. */
  isOutage(run: AgentRun): boolean;
  spent(usage: Usage): void;
}

/** Who is asked, and who watches. */
export interface Asking
  extends Pick<Site, "signal" | "tell" | "mark">,
    Pick<MeasureContext, "ledger" | "now" | "memory" | "state" | "source"> {
  agents: AgentRunner;
}

export function judgeOf({ approval: { mission } }: ApprovedState): Task["spec"] {
  return mission.judge ?? agentsOf(mission).at(-1);
}

/** Undefined if it was interrupted. An outage that outlasts the policy ends the run, with the work kept for the next. */
export async function askJudge(question: Question, asking: Asking): Promise<AgentRun | undefined> {
  const { signal, tell, ledger, now, memory, state } = asking;
  const { budget } = state.approval.mission;
  const policy = policyOf(state);
  const hasWorked = new Memory<true>(memory, ["judge"]);
  const spec = JSON.stringify(judgeOf(state) ?? null);
  const givesUp = Date.parse(after(now(), durationMs(policy.outage)));
  for (let failures = 1; !signal.aborted; failures++) {
    const run = await askOnce(question, asking);
    if (signal.aborted) break;
    if (!question.isOutage(run)) {
      if (!isOutage(run)) hasWorked.set(spec, true);
      return run;
    }
    const told = run.retryAt;
    const until = later(pauseEnds(now(), failures) ?? now(), told ?? null);
    const read = isOutage(run) ? undefined : readVerdict(run);
    const unread = read && "unread" in read ? cut(read.unread, LONGEST_QUOTE) : undefined;
    const why = oneLine(
      unread ?? run.findings?.find(({ detail }) => detail)?.detail ?? run.note ?? "it gave no answer",
    );
    const isHopeless = told === undefined && failures >= policy.maxAborted && !hasWorked.get(spec);
    const isTooLate = budget.deadline !== undefined && Date.parse(until) > Date.parse(budget.deadline);
    if (isHopeless || isTooLate || Date.parse(now()) >= givesUp)
      throw new RefusalError(problem("agent-failing", `The judge of ${question.gap} keeps failing: ${why}`));
    if (until > now())
      tell({ type: "warning", text: `The judge of ${question.gap} failed, and is asked again at ${until}: ${why}` });
    while (!signal.aborted && Date.parse(now()) < Date.parse(until)) {
      const stopped = stoppedProblem(await ledger.state());
      if (stopped) throw new RefusalError(stopped);
      await pauseToward(until, now(), signal);
    }
  }
  return undefined;
}

async function askOnce(question: Question, asking: Asking): Promise<AgentRun> {
  const { snapshot, statement, gap, brief, logs, timeout } = question;
  const { signal, mark, now, state, agents, source } = asking;
  const { mission } = state.approval;
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "mission-judge-")));
  try {
    const { kind, ...copy } =
      (source && (await checkOutForJudge(source, snapshot, { mission, statement, logs }))) ??
      (await copyForJudge(snapshot, statement, scratch));
    const run = await agents.run({
      role: "judge",
      spec: judgeOf(state),
      mission,
      gap,
      sprint: "",
      brief: (answerIn) => brief(answerIn, kind),
      place: {
        ...copy,
        logs,
        exchange: join(scratch, "exchange"),
        // An agent's leftovers are ended by its mark, and the run's own is the start of every other agent's.
        mark: mark && `${mark}/judge`,
      },
      ends: after(now(), durationMs(timeout ?? mission.policy.sprintTimeout)),
      now,
      // The work is paid for, and counts for nothing without its verdict.
      usd: undefined,
      signal,
    });
    if ((run.usd ?? run.tokens) !== undefined) question.spent(run);
    return run;
  } finally {
    remove(scratch);
  }
}

export function isOutage({ outcome, retryAt, crashed, answer }: AgentRun): boolean {
  return outcome === "aborted" || retryAt !== undefined || (crashed === true && !answer?.trim());
}

/** The answer must end in the verdict, on lines of its own, and hold no other. Any other could be quoted from the files. */
export function readVerdict({ answer = "", crashed, findings }: AgentRun): Verdict | { unread: string } {
  const text = maskSecrets(plain(answer)).trim();
  const bare = answer.trim().replace(/\s*```$/, "");
  const start = Math.max(0, bare.search(/^\{/m));
  const { passed, reason } = bare.slice(0, start).includes('"passed"') ? {} : objectIn(bare.slice(start));
  const isVerdict = (typeof passed === "boolean" || passed === null) && typeof reason === "string";
  if (isVerdict && !crashed) return { passed, reason: cut(maskSecrets(plain(reason)).trim(), LONGEST_REASON) };
  if (findings?.some(({ kind }) => kind === "timeout")) return { unread: "the judge ran out of time" };
  const what = crashed ? "the judge exited with an error" : "the judge gave no verdict";
  return { unread: text === "" ? what : `${what}, and said: ${cut(text, LONGEST_REASON)}` };
}

function objectIn(text: string): { passed?: unknown; reason?: unknown } {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

export const ANSWER_GOES = {
  "last-message": "Make it your whole last message, with no words around it.",
  "result-file": "Write it, and nothing else, to the file at $MISSION_RESULT.",
  "return-value": "Return it.",
};

/** A change's list of files and its patch, quoted for a judge's brief. */
export function quotedChange({ files, patch }: Change): string[] {
  // One lock file must not crowd out the code.
  const patches = patch
    .split(/^(?=diff --git )/m)
    .map((one) => upTo(one.trimEnd(), isGenerated(one) ? SHOWN.generated : SHOWN.oneFile));
  const smallFirst = patch.length > SHOWN.patch ? patches.sort((one, other) => one.length - other.length) : patches;
  return [upTo(files, SHOWN.files), upTo(smallFirst.join("\n"), SHOWN.patch)].map(quoted);
}

function isGenerated(patch: string): boolean {
  const [heading = ""] = patch.split("\n", 1);
  return LOCK_FILE.test(heading) || /\.min\.(?:js|css)$/.test(heading);
}

export function quoted(text: string): string {
  return maskSecrets(plain(text)).replace(/^/gm, "> ");
}

function upTo(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, Math.max(0, text.lastIndexOf("\n", length)))}\n[The rest is left out. Read the files.]`;
}
