import { renameSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { shortened } from "@mission-ledger/core/words";
import type { Task } from "@mission-ledger/engine/agent";
import { OutputLog, splitLines, Tail } from "@mission-ledger/system/output";
import { POLL_MS } from "@mission-ledger/system/pause";
import { type Ending, runProcess, watchTimeLimit } from "@mission-ledger/system/process";
import type { Sandbox } from "@mission-ledger/system/sandbox";
import { maskSecrets } from "@mission-ledger/system/secrets";
import type { Launch, Watcher } from "./preset.ts";
import { resultPath } from "./result-file.ts";

/** A host's line can hold a whole file that a tool read. */
const LONGEST_HOST_LINE = 16 * 1024 * 1024;
const TAIL_BYTES = 64 * 1024;
const MOST_ACTIONS = 5;
const LONGEST_ACTIVITY = 200;
/** How long a host has to exit after its final result. Its own hooks may run meanwhile. */
const LINGER_MS = 15_000;
/** How long an agent that is talked to has to answer a cancellation, or to exit once its stdin is closed. */
const PARTING_MS = 2000;
const PARTING_SHARE = 0.1;

export interface Folders {
  root: string;
  exchange: string;
  logs: string;
}

export interface Ended {
  ending: Ending;
  /** It was stopped for having spent the task's `usd`. */
  isSpent: boolean;
  /** The end of its stdout, unless that is a host's events. */
  stdout: string;
  /** The same with its stderr, masked. */
  printed: string;
  /** The addresses that the sandbox kept it from. */
  refused: string[];
}

/** The process of one run of an agent: its log, what it is doing, and each reason to end it. */
export class AgentProcess implements Watcher {
  readonly #task: Task;
  readonly #folders: Folders;
  readonly #kill = new AbortController();
  #launch: Launch | undefined;
  #isFinished = false;
  #cutOff: "timeout" | "slept" | "interrupted" | "spent" | undefined;
  /** The last few, oldest first. */
  #actions: string[] = [];
  readonly #timers: Partial<Record<"linger" | "parting" | "activity", NodeJS.Timeout | undefined>> = {};

  constructor(task: Task, folders: Folders) {
    this.#task = task;
    this.#folders = folders;
  }

  /** When this resolves, the agent and everything that it started are gone. */
  async run(launch: Launch, brief: string, sandbox: Sandbox | undefined): Promise<Ended> {
    this.#launch = launch;
    const { place, signal, ends, now } = this.#task;
    const { conversation, hear } = launch;
    const log = new OutputLog(join(this.#folders.logs, "output.log"));
    const [printed, stdout] = [new Tail(TAIL_BYTES), new Tail(TAIL_BYTES)];
    const echo = (line: string): void => this.doing(line);
    const lines = {
      stdout: hear ? splitLines(LONGEST_HOST_LINE, hear) : splitLines(TAIL_BYTES, echo),
      stderr: hear ? undefined : splitLines(TAIL_BYTES, echo),
    };
    const ms = Date.parse(ends) - Date.parse(now());
    const warning = { ms: ms - Math.min(PARTING_MS, ms * PARTING_SHARE), clock: "wall" as const };
    const cancelWarning = conversation && watchTimeLimit(warning, (why) => this.#cut(why));
    const interrupt = (): void => this.#cut("interrupted");
    signal.addEventListener("abort", interrupt);
    const refused: string[] = [];
    try {
      const ending = await runProcess({
        command: launch.command,
        cwd: this.#folders.root,
        env: { ...place.env, ...launch.env, ...this.#variables() },
        input: conversation?.begin(brief) ?? brief,
        limit: { ms, clock: "wall" },
        signal: signal.aborted ? signal : this.#kill.signal,
        mark: place.mark,
        endsStrays: true,
        sandbox,
        onRefused: (address) => refused.push(address),
        onOutput: (chunk, stream) => {
          log.add(chunk, stream);
          lines[stream]?.add(chunk);
          if (stream === "stdout" && hear) return;
          printed.add(chunk);
          if (stream === "stdout") stdout.add(chunk);
        },
      });
      lines.stdout.end();
      await conversation?.end();
      return {
        ending: this.#endingOf(ending),
        isSpent: this.#cutOff === "spent",
        stdout: stdout.bytes().toString(),
        printed: plain(printed.text()),
        refused,
      };
    } finally {
      cancelWarning?.();
      signal.removeEventListener("abort", interrupt);
      this.#writeActivity();
      for (const timer of Object.values(this.#timers)) clearTimeout(timer);
      log.close();
    }
  }

  doing(action: string): void {
    if (!/\S/.test(action)) return;
    if (action !== this.#actions.at(-1)) this.#actions = [...this.#actions, action].slice(-MOST_ACTIONS);
    this.#timers.activity ??= setTimeout(() => this.#writeActivity(), POLL_MS);
  }

  finished(isFinished: boolean): void {
    if (isFinished === this.#isFinished || this.#kill.signal.aborted) return;
    this.#isFinished = isFinished;
    clearTimeout(this.#timers.linger);
    const ms = this.#launch?.conversation ? PARTING_MS : LINGER_MS;
    if (isFinished) this.#timers.linger = setTimeout(() => this.#kill.abort(), ms);
  }

  goesOn(usd: number | undefined): void {
    const { usd: limit, place } = this.#task;
    if (usd !== undefined) place.spent?.({ usd });
    if (usd !== undefined && limit !== undefined && usd >= limit) this.#cut("spent");
  }

  #cut(why: "timeout" | "slept" | "interrupted" | "spent"): void {
    if (!this.#isFinished) this.#cutOff ??= why;
    const conversation = this.#launch?.conversation;
    if (!conversation) this.#kill.abort();
    else if (!this.#timers.parting) {
      conversation.cancel();
      this.#timers.parting = setTimeout(() => this.#kill.abort(), PARTING_MS);
    }
  }

  /** A final result counts, however long the host then takes to go. One that is talked to has no exit status to go by. */
  #endingOf(ending: Ending): Ending {
    if (this.#cutOff) return { how: this.#cutOff === "spent" ? "interrupted" : this.#cutOff };
    const isOwn = ending.how === "exited" || ending.how === "killed";
    return this.#isFinished && (!isOwn || this.#launch?.conversation) ? { how: "exited", code: 0 } : ending;
  }

  #variables(): NodeJS.ProcessEnv {
    const { role, gap, sprint } = this.#task;
    const { root, exchange } = this.#folders;
    return {
      // Only a shell corrects it, and a host that believes it would work in the person's own checkout.
      PWD: root,
      MISSION_ROLE: role,
      MISSION_GAP: gap,
      MISSION_SPRINT: sprint,
      MISSION_BRIEF: join(exchange, "brief.md"),
      MISSION_RESULT: resultPath(exchange),
    };
  }

  #writeActivity(): void {
    clearTimeout(this.#timers.activity);
    this.#timers.activity = undefined;
    if (this.#actions.length === 0) return;
    const { logs } = this.#folders;
    const root = this.#task.place.sandbox?.pathInside(this.#folders.root) ?? this.#folders.root;
    const lines = this.#actions.map((action) => oneLine(maskSecrets(action)).replaceAll(`${root}${sep}`, ""));
    try {
      writeFileSync(join(logs, "activity.tmp"), lines.map((line) => `${shortened(line, LONGEST_ACTIVITY)}\n`).join(""));
      renameSync(join(logs, "activity.tmp"), join(logs, "activity"));
    } catch {
      // An agent may remove the folder, or fill the disk. Only a view is the worse for it.
    }
  }
}
