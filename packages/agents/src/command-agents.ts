import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { questionIn } from "@mission-ledger/core/question";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { shortened } from "@mission-ledger/core/words";
import type { AgentRun, AgentRunner, Task } from "@mission-ledger/engine/agent";
import { folderWith } from "@mission-ledger/system/files";
import { hasSucceeded } from "@mission-ledger/system/process";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { AgentProcess, type Ended, type Folders } from "./agent-process.ts";
import { type Launcher, launcherFor } from "./choose.ts";
import { outcomeOf } from "./outcome.ts";
import { commandsOf } from "./permissions.ts";
import type { HostReport } from "./preset.ts";
import { readResultFile, resultPath } from "./result-file.ts";

const MOST_DENIALS = 20;
const LONGEST_COMMAND = 300;
const LONGEST_DETAIL = 2000;
/** Models dress a line in Markdown. One that starts with `>` quotes an earlier note. */
const UNFINISHED = /^[ \t*_`#-]*UNFINISHED(?![A-Za-z0-9])/m;

/** Starts presets, ACP agents and shell commands. `override` is a command that works in place of the mission's agent. */
export function commandAgents(override: string[] = []): AgentRunner {
  // One word may be a whole shell command, as in `sprint exec -- "make fix"`.
  const command = override.length > 1 ? override : override[0];
  return {
    check(spec): void {
      if (command === undefined) launcherFor(spec);
    },
    async run(task): Promise<AgentRun> {
      const { role, spec, place } = task;
      const isOverridden = command !== undefined && (role === "work" || spec === undefined);
      const launcher: Launcher = isOverridden ? async () => ({ command }) : launcherFor(spec);
      const exchange = place.exchange ?? mkdtempSync(join(tmpdir(), "mission-sprint-"));
      const folders = { root: place.directory ?? process.cwd(), exchange, logs: place.logs ?? exchange };
      try {
        return await runAgent(task, launcher, folders);
      } finally {
        if (place.exchange === undefined) rmSync(exchange, { recursive: true, force: true });
      }
    },
  };
}

async function runAgent(task: Task, launcher: Launcher, folders: Folders): Promise<AgentRun> {
  const { role, mission, usd } = task;
  const { root, exchange, logs } = folders;
  for (const folder of [exchange, logs]) mkdirSync(folder, { recursive: true });
  rmSync(resultPath(exchange), { recursive: true, force: true });
  const hasWholeCheckout = role !== "judge";
  const top = (hasWholeCheckout && folderWith(root, ".git")) || root;
  const commands = commandsOf(mission ?? task.checks ?? { criteria: [] });
  const watcher = new AgentProcess(task, folders);
  const launch = await launcher({ role, root, top, exchange, commands, usd, watcher });
  const brief = task.brief(launch.report ? "last-message" : "result-file");
  for (const folder of [exchange, logs]) writeFileSync(join(folder, "brief.md"), brief);
  const ended = await watcher.run(launch, brief);
  return runOf(task, ended, launch.report?.(ended.ending), exchange);
}

function runOf(task: Task, ended: Ended, host: HostReport | undefined, exchange: string): AgentRun {
  const { role, place } = task;
  const { result: written, text, complaint } = readResultFile(exchange);
  const { finding, ...outcome } = outcomeOf({ ...ended, trouble: host?.trouble, written, now: task.now() });
  const findings = [
    finding?.kind === "agent-error" ? { ...finding, saved: place.logs && logName(place.logs) } : finding,
    host?.denied && { kind: "denied" as const, commands: host.denied.commands, detail: host.denied.remedy },
    complaint && role === "work" ? { kind: "bad-result" as const, detail: complaint } : undefined,
  ].flatMap((one) => (one ? [storable(one)] : []));
  // What a host said on its way is no last message.
  const lastMessage = hasSucceeded(ended.ending) && !host?.trouble ? (host?.note ?? "") : "";
  const asked = written.question || questionIn(lastMessage) || "";
  const note = written.note ?? host?.note;
  return {
    ...outcome,
    note,
    // A host's own count outranks what its model writes in a file.
    usd: host?.usd ?? written.usd,
    tokens: host?.tokens ?? written.tokens,
    ...(role === "work" && {
      unfinished: (written.unfinished ?? UNFINISHED.test(lastMessage)) || undefined,
      question: asked === "" || /^(?:none|n\/a)\.?$/i.test(asked) ? undefined : maskSecrets(asked),
    }),
    ...(role === "judge" && { answer: text ?? (host ? lastMessage : ended.stdout.trim()) }),
    ...(findings.length > 0 && { findings }),
  };
}

/** Masked before it is cut, since half a secret would no longer be found. */
function storable({ commands, detail, ...finding }: Finding): Finding {
  const shown = (command: string): string => shortened(oneLine(maskSecrets(command)), LONGEST_COMMAND);
  return {
    ...finding,
    ...(commands && { commands: [...new Set(commands)].slice(0, MOST_DENIALS).map(shown) }),
    ...(detail && { detail: shortened(plain(maskSecrets(detail)), LONGEST_DETAIL) }),
  };
}

/** From the mission's folder where it can be, since the ledger is read on other machines. */
function logName(logs: string): string {
  const at = logs.lastIndexOf(`${sep}.mission${sep}`);
  return join(logs.slice(at + 1), "output.log");
}
