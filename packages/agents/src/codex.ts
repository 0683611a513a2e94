import { dirname } from "node:path";
import { ifExists, readAll, realDisk, withFile } from "@mission-ledger/system/files";
import * as z from "zod/mini";
import { codexPermissions } from "./codex-permissions.ts";
import { amount, lastRecord, maybe, readEvent, sessionFiles, text, total, troubleOf } from "./host-output.ts";
import { agentEntry, type HostReport, hasFlag, type LaunchRequest, type Listener, type Preset } from "./preset.ts";
import { codexFolder } from "./settings/codex.ts";

/** Its `AGENTS.md` and its skills. Its settings and hooks are read only in a folder that the person has trusted. */
const NOTHING_OF_THE_PROJECTS = ["-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"];
/** These would trust the copy that is being judged. */
const TRUST_FLAGS = ["--trust", "--dangerously-bypass-hook-trust"];

export const codex: Preset = {
  install: "npm install --global @openai/codex",
  reportsCost: false,
  launch(request): ReturnType<Preset["launch"]> {
    const { role, root, top } = request;
    const { args, env } = codexPermissions(request);
    return {
      args: [
        "exec",
        ...["--json", "--skip-git-repo-check"].filter((flag) => !hasFlag(args, flag)),
        ...(top === root ? [] : ["--add-dir", top]),
        ...(role === "judge"
          ? [...args.filter((arg) => !TRUST_FLAGS.includes(arg)), ...NOTHING_OF_THE_PROJECTS]
          : args),
      ],
      env,
      ...listenToCodex(request),
    };
  },
};

const MINUTE_MS = 60_000;
/** In local time, with a date unless it is today: `10:36 PM`, or `Dec 28th, 2026 9:38 PM`. */
const RESET = /try again at (?:(\w{3} \d\d?)(?:st|nd|rd|th)?, (\d{4}) )?(\d\d?:\d\d [AP]M)/i;
/** The shell that Codex wraps a command in, and the quotes that it adds. */
const SHELL = /^\S*sh -l?c (?:'([^']*)'|"([^"\\]*)"|(.*))$/s;

/** Cached input is part of the input, and reasoning is part of the output. */
const usage = z.object({ input_tokens: amount, output_tokens: amount });
const item = z.object({
  type: text,
  text,
  status: text,
  command: text,
  aggregated_output: text,
  exit_code: maybe(z.number()),
  changes: maybe(z.array(z.object({ path: text }))),
  tool: text,
});
const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: text }),
  z.object({ type: z.literal("turn.started") }),
  z.object({ type: z.literal(["item.started", "item.completed"]), item }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({ type: z.literal("turn.failed"), error: maybe(z.object({ message: text })) }),
  z.object({ type: z.literal("turn.completed"), usage: maybe(usage) }),
]);

/** Reads `codex exec --json`. */
function listenToCodex(request: LaunchRequest): Listener {
  const { watcher } = request;
  let thread: string | undefined;
  let note: string | undefined;
  /** The error that nothing has followed. Codex also reports those that it goes on to get over. */
  let message: string | undefined;
  let used: z.infer<typeof usage> | undefined;
  const commands: string[] = [];

  return {
    hear(line: string): void {
      const heard = readEvent(event, line);
      if (heard?.type.startsWith("turn.")) watcher.finished(heard.type !== "turn.started");
      if (heard?.type === "thread.started") thread ??= heard.thread_id;
      if (heard?.type === "error") message = heard.message;
      if (heard?.type === "error" && message) watcher.doing(message);
      if (heard?.type === "turn.failed") message = heard.error?.message ?? message ?? "the turn failed";
      if (heard?.type === "turn.completed") [used, message] = [heard.usage, undefined];
      if (heard && "item" in heard && heard.item.type !== "error") {
        message = undefined;
        watcher.doing(actionIn(heard.item));
        if (heard.item.type === "agent_message") note = heard.item.text || note;
        if (wasRefused(heard.item)) commands.push(actionIn(heard.item));
      }
    },
    report(): HostReport {
      const [own, ...spawned] = rolloutsOf(request, thread);
      const usages = [used ?? savedUsage(own), ...spawned.map(savedUsage)];
      return {
        note,
        tokens: total(usages.flatMap((one) => Object.values(one ?? {}))),
        trouble: message === undefined ? undefined : troubleOf("codex", { message, resetsAt: resetIn(message) }),
        denied: commands.length > 0 ? denialOf(commands, request) : undefined,
      };
    },
  };
}

function actionIn({ type, text: words, command, changes, tool }: z.infer<typeof item>): string {
  if (changes) return `edit ${changes.map(({ path }) => path).join(", ")}`;
  return command?.replace(SHELL, "$1$2$3") ?? words ?? tool ?? type ?? "";
}

/** It asked to leave the sandbox, and never ran. A command that the sandbox makes fail looks like any other failure. */
function wasRefused({ type, status, exit_code: code, aggregated_output: output }: z.infer<typeof item>): boolean {
  return (
    status === "declined" || (type === "command_execution" && status === "failed" && code === undefined && !output)
  );
}

function denialOf(commands: string[], { allow, prepared: { start } }: LaunchRequest): HostReport["denied"] {
  const entry = agentEntry("use", "codex", { args: start.args, allow: [...new Set([...allow, ...commands])] });
  return { commands, remedy: start.isSandboxed ? undefined : entry };
}

function resetIn(message: string): number | undefined {
  const [, day, year, time] = RESET.exec(message) ?? [];
  // Codex drops the seconds, so the reset may be as late as the end of that minute.
  return time ? Date.parse(`${day ? `${day} ${year}` : new Date().toDateString()} ${time}`) + MINUTE_MS : undefined;
}

/** A rollout's first line holds the whole system prompt. */
const FIRST_LINE_BYTES = 256 * 1024;
const sessionMeta = z.object({ payload: z.object({ id: z.string(), session_id: text, parent_thread_id: text }) });
const tokenCount = z.object({
  payload: z.object({ type: z.literal("token_count"), info: z.object({ total_token_usage: usage }) }),
});

/** The files of a thread, and then of those that it spawned at any depth. Each counts only its own tokens. */
function rolloutsOf({ prepared }: LaunchRequest, thread: string | undefined): string[] {
  if (!thread) return [];
  const all = sessionFiles(prepared.home, ".codex", codexFolder(), "sessions/*/*/*/rollout-*.jsonl");
  const own = all.find((path) => path.endsWith(`-${thread}.jsonl`));
  if (!own) return [];
  const family = new Map([[thread, own]]);
  for (const path of all.filter((one) => one !== own && dirname(one) >= dirname(own))) {
    const meta = readEvent(sessionMeta, firstLineOf(path))?.payload;
    if (meta && (meta.session_id === thread || family.has(meta.parent_thread_id ?? ""))) family.set(meta.id, path);
  }
  return [...family.values()];
}

function firstLineOf(path: string): string {
  const readStart = (fd: number): Buffer => readAll(realDisk, fd, Buffer.alloc(FIRST_LINE_BYTES), 0);
  const start = ifExists(() => withFile(realDisk, path, "r", readStart));
  return start?.toString().split("\n", 1)[0] ?? "";
}

function savedUsage(rollout: string | undefined): z.infer<typeof usage> | undefined {
  return lastRecord(rollout, tokenCount)?.payload.info.total_token_usage;
}
