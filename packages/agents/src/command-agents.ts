import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { plain } from "@mission-ledger/core/plain";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { AgentRun, AgentRunner, Task } from "@mission-ledger/engine/agent";
import { OutputLog, splitLines, Tail } from "@mission-ledger/system/output";
import { type Ending, runProcess } from "@mission-ledger/system/process";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { launcherFor } from "./choose.ts";
import { outcomeOf } from "./outcome.ts";
import type { Launch } from "./preset.ts";
import { readResultFile, resultPath } from "./result-file.ts";

/** A host's line can hold a whole file that a tool read. */
const LONGEST_HOST_LINE = 16 * 1024 * 1024;
const TAIL_BYTES = 64 * 1024;
const LAST_WORDS = { lines: 5, length: 400 };
const UNFINISHED = /^[ \t>*_`#-]*UNFINISHED(?![A-Za-z0-9])/m;
const QUESTION = /^[ \t>*_`#-]*QUESTION[*_`]*:[*_`]*\s*(\S.*)/m;

/** Starts presets and shell commands. `override` is a command that works in place of the mission's agent. */
export function commandAgents(override: string[] = []): AgentRunner {
  // One word may be a whole shell command, as in `sprint exec -- "make fix"`.
  const command = override.length > 1 ? override : override[0];
  return {
    check(spec): void {
      if (command === undefined) launcherFor(spec);
    },
    async run(task): Promise<AgentRun> {
      const { role, spec, mission, place, usd } = task;
      const isOverridden = command !== undefined && (role === "work" || spec === undefined);
      const launcher = isOverridden ? (): Launch => ({ command }) : launcherFor(spec);
      const exchange = place.exchange ?? mkdtempSync(join(tmpdir(), "mission-sprint-"));
      try {
        const root = place.directory ?? process.cwd();
        return await runAgent(task, launcher({ role, root, exchange, mission, usdLeft: usd }), root, exchange);
      } finally {
        if (place.exchange === undefined) rmSync(exchange, { recursive: true, force: true });
      }
    },
  };
}

async function runAgent(task: Task, launch: Launch, root: string, exchange: string): Promise<AgentRun> {
  const { ending, printed, stdout } = await runToEnd(task, launch, root, exchange);
  const host = launch.report?.(ending) ?? {};
  const { result: written, text, complaint } = readResultFile(exchange);
  const lastWords = lastWordsOf(printed);
  const { finding, ...outcome } = outcomeOf({ ending, trouble: host.trouble, written, lastWords, now: task.now() });
  const findings: Finding[] = [];
  if (finding) findings.push(finding.kind === "agent-error" ? { ...finding, saved: logName(task) } : finding);
  if (complaint && task.role === "work") findings.push({ kind: "bad-result", detail: complaint });
  return {
    ...outcome,
    note: written.note ?? host.note,
    // A host's own count outranks what its model writes in a file.
    usd: host.usd ?? written.usd,
    tokens: host.tokens ?? written.tokens,
    ...(task.role === "work" &&
      task.mission?.version === 2 && {
        unfinished: (written.unfinished ?? UNFINISHED.test(host.note ?? "")) || undefined,
        question: written.question || QUESTION.exec(host.note ?? "")?.[1]?.trim(),
      }),
    ...(task.role === "judge" && { answer: text ?? (launch.report ? host.note : stdout.trim()) }),
    ...(findings.length > 0 && { findings }),
  };
}

/** When this resolves, the agent and everything that it started are gone. */
async function runToEnd(
  task: Task,
  launch: Launch,
  root: string,
  exchange: string,
): Promise<{ ending: Ending; printed: string; stdout: string }> {
  const { logs = exchange, env, mark } = task.place;
  const brief = task.brief(launch.report ? "last-message" : "result-file");
  for (const folder of new Set([exchange, logs])) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "brief.md"), brief);
  }
  rmSync(resultPath(exchange), { recursive: true, force: true });
  const log = new OutputLog(join(logs, "output.log"));
  const [printed, stdout] = [new Tail(TAIL_BYTES), new Tail(TAIL_BYTES)];
  const lines = launch.hear && splitLines(LONGEST_HOST_LINE, (line) => launch.hear?.(line));
  const lifeline = task.place.lifeline?.();
  const ending = await runProcess({
    command: launch.command,
    cwd: root,
    env: {
      ...env,
      ...launch.env,
      MISSION_ROLE: task.role,
      MISSION_GAP: task.gap,
      MISSION_SPRINT: task.sprint,
      MISSION_BRIEF: join(exchange, "brief.md"),
      MISSION_RESULT: resultPath(exchange),
    },
    input: brief,
    limit: { ms: Date.parse(task.ends) - Date.parse(task.now()), clock: "wall" },
    signal: task.signal,
    mark,
    endsStrays: true,
    ...(lifeline && { lifeline }),
    onOutput: (chunk, stream) => {
      log.add(chunk);
      if (stream === "stdout") (lines ?? stdout).add(chunk);
      // A host's stdout is events, not words.
      if (stream === "stderr" || !lines) printed.add(chunk);
    },
  }).finally(() => {
    lifeline?.destroy();
    log.close();
  });
  lines?.end();
  return { ending, printed: printed.bytes().toString(), stdout: stdout.bytes().toString() };
}

/** Masked before it is cut, since half a secret would no longer be found. */
function lastWordsOf(printed: string): string {
  const lines = maskSecrets(plain(printed)).split("\n");
  const said = lines.map((line) => line.trim()).filter((line) => line !== "");
  const words = [...said.slice(-LAST_WORDS.lines).join(" ")];
  return `${words.length > LAST_WORDS.length ? "…" : ""}${words.slice(-LAST_WORDS.length).join("")}`;
}

/** From the mission's folder where it can be, since the ledger is read on other machines. */
function logName({ place: { logs } }: Task): string | undefined {
  return logs && join(logs.slice(logs.lastIndexOf(`${sep}.mission${sep}`) + 1 || 0), "output.log");
}
