import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { lessonsIn } from "@mission-ledger/core/lessons";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { RefusalError } from "@mission-ledger/core/problem";
import { isNone, proposalIn, questionIn } from "@mission-ledger/core/question";
import type { Finding } from "@mission-ledger/core/schema/finding";
import { shortened } from "@mission-ledger/core/words";
import type { AgentRun, AgentRunner, Task } from "@mission-ledger/engine/agent";
import { folderWith } from "@mission-ledger/system/files";
import { hasSucceeded } from "@mission-ledger/system/process";
import { networkAdvice } from "@mission-ledger/system/sandbox";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { remove } from "@mission-ledger/system/untrusted";
import { AgentProcess, type Ended, type Folders } from "./agent-process.ts";
import { commandLauncher, type Launcher, launcherFor } from "./choose.ts";
import { outcomeOf } from "./outcome.ts";
import { commandsOf } from "./permissions.ts";
import type { HostReport } from "./preset.ts";
import { readResultFile, resultPath } from "./result-file.ts";
import { type Prepared, prepare } from "./settings/prepare.ts";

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
      const launcher = isOverridden ? commandLauncher(command) : launcherFor(spec);
      const exchange = place.exchange ?? mkdtempSync(join(tmpdir(), "mission-sprint-"));
      const folders = { root: place.directory ?? process.cwd(), exchange, logs: place.logs ?? exchange };
      try {
        return await runAgent(task, launcher, folders);
      } catch (error) {
        if (!(error instanceof RefusalError)) throw error;
        return { outcome: "aborted", findings: [{ kind: "agent-error", detail: error.message }] };
      } finally {
        if (place.exchange === undefined) remove(exchange);
      }
    },
  };
}

async function runAgent(task: Task, launcher: Launcher, folders: Folders): Promise<AgentRun> {
  const { role, mission, usd, place } = task;
  const { exchange, logs } = folders;
  // An earlier start may have left links in it.
  if (place.sandbox) remove(exchange);
  for (const folder of [exchange, logs]) mkdirSync(folder, { recursive: true });
  remove(resultPath(exchange));
  const inside = (path: string): string => place.sandbox?.pathInside(path) ?? path;
  const root = inside(folders.root);
  const top = inside((role !== "judge" && folderWith(folders.root, ".git")) || folders.root);
  const commands = commandsOf(mission ?? task.checks ?? { criteria: [] });
  const prepared = await prepare({ ...launcher, place, exchange });
  try {
    const watcher = new AgentProcess(task, folders);
    const { allow } = launcher;
    const launch = await launcher.launch({ role, root, top, exchange, commands, allow, prepared, usd, watcher });
    const brief = task.brief(launch.report ? "last-message" : "result-file");
    for (const folder of [exchange, logs]) writeFileSync(join(folder, "brief.md"), brief);
    const env = { ...prepared.env, ...launch.env };
    const ended = await watcher.run({ ...launch, env }, brief, prepared.sandbox);
    const refused = ended.refused.filter((address) => !prepared.isCallHome(address));
    const report = launch.report?.(ended.ending);
    return runOf(task, { ...ended, refused }, report && (await afterRenewal(report, prepared)), exchange);
  } finally {
    await prepared.end();
  }
}

/** An agent that missed the renewal of its login was refused through no fault of the person's. */
async function afterRenewal(report: HostReport, prepared: Prepared): Promise<HostReport> {
  if (report.trouble?.kind !== "broken" || !(await prepared.wasLoginOutdated())) return report;
  const cause = `Its login was renewed while it worked. ${report.trouble.cause}`;
  return { ...report, trouble: { kind: "throttled", cause } };
}

function runOf(task: Task, ended: Ended, host: HostReport | undefined, exchange: string): AgentRun {
  const { role, place } = task;
  const { result: written, text, complaint } = readResultFile(exchange);
  const { finding, ...outcome } = outcomeOf({ ...ended, trouble: host?.trouble, written, now: task.now() });
  const findings = [
    finding?.kind === "agent-error" ? { ...finding, saved: place.logs && logName(place.logs) } : finding,
    denialOf(host, ended.refused),
    complaint && role === "work" ? { kind: "bad-result" as const, detail: complaint } : undefined,
  ].flatMap((one) => (one ? [storable(one)] : []));
  // What a host said on its way is no last message.
  const lastMessage = hasSucceeded(ended.ending) && !host?.trouble ? (host?.note ?? "") : "";
  const asked = written.question || questionIn(lastMessage) || "";
  const proposed = written.proposal || proposalIn(host ? lastMessage : ended.stdout);
  const note = written.note ?? host?.note;
  const learned = [written.learned ?? [], lessonsIn(host ? lastMessage : ended.stdout)].flat();
  return {
    ...outcome,
    note,
    // A host's own count outranks what its model writes in a file.
    usd: host?.usd ?? written.usd,
    tokens: host?.tokens ?? written.tokens,
    ...(role === "work" && {
      learned: learned.length > 0 ? learned.map(maskSecrets) : undefined,
      unfinished: (written.unfinished ?? UNFINISHED.test(lastMessage)) || undefined,
      question: asked === "" || isNone(asked) ? undefined : maskSecrets(asked),
      proposal: proposed && maskSecrets(proposed),
    }),
    ...(role === "judge" && { answer: text ?? (host ? lastMessage : ended.stdout.trim()) }),
    ...(findings.length > 0 && { findings }),
  };
}

function denialOf(host: HostReport | undefined, addresses: string[]): Finding | undefined {
  const commands = [...addresses, ...(host?.denied?.commands ?? [])];
  const remedies = [host?.denied?.remedy, addresses.length > 0 && networkAdvice(addresses)].filter(Boolean);
  return commands.length > 0 ? { kind: "denied", commands, detail: remedies.join(", and ") || undefined } : undefined;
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
