import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import {
  actionText,
  amount,
  type ModelError,
  maybe,
  readEvent,
  spoken,
  text,
  toolInput,
  total,
  troubleOf,
} from "./host-output.ts";
import type { Limits } from "./permissions.ts";
import { DENIAL_ENTRY, LIMITS_VARIABLE, REFUSAL_ENTRY } from "./pi-guard.ts";
import { agentEntry, type HostReport, hasFlag, type LaunchRequest, type Listener, type Preset } from "./preset.ts";
import { personsInstructions, piTrust } from "./settings/pi.ts";

/** The preset's own argument: pi has no permission modes to choose from. */
const UNRESTRICTED = "--unrestricted";
/** pi reads `AGENTS.md` even in a project that it doesn't trust. */
const NOTHING_OF_THE_PROJECTS = ["--no-approve", "--no-context-files"];

const TRUST_FLAGS = ["--approve", "-a", "--no-approve", "-na"];

export const pi: Preset = {
  install: "npm install --global @earendil-works/pi-coding-agent",
  reportsCost: true,
  launch(request): ReturnType<Preset["launch"]> {
    const { role, root, top, exchange, commands, allow } = request;
    const { project, isSandboxed, args } = request.prepared.start;
    const limits: Limits = { role, root, top, commands, allow, fileCommands: true };
    const limitsPath = join(exchange, "pi-limits.json");
    writeFileSync(limitsPath, JSON.stringify(isSandboxed || args.includes(UNRESTRICTED) ? null : limits));
    const trust = hasFlag(args, ...TRUST_FLAGS) ? undefined : project && piTrust(project);
    // The same from the built CLI and the built library.
    const built = new URL("../lib/pi-guard.js", import.meta.url);
    // A sandbox may not show where we are installed.
    const guard = isSandboxed ? join(exchange, "pi-guard.mjs") : fileURLToPath(built);
    if (isSandboxed) copyFileSync(built, guard);
    return {
      args: [
        ...["--mode", "json", "--extension", guard],
        ...(trust === undefined ? [] : [trust ? "--approve" : "--no-approve"]),
        ...args.filter((arg) => arg !== UNRESTRICTED),
        ...(role === "judge" ? [...NOTHING_OF_THE_PROJECTS, ...personsInstructions()] : []),
      ],
      env: { [LIMITS_VARIABLE]: limitsPath },
      ...listenToPi(request),
    };
  },
};

const MINUTE_MS = 60_000;
/** How pi words a subscription's reset, to the nearest minute. */
const RESET = /try again in ~(\d+) min/i;

const usage = maybe(z.object({ totalTokens: amount, cost: maybe(z.object({ total: amount })) }));
const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message_end"),
    message: z.object({ role: text, content: spoken, stopReason: text, errorMessage: text, usage }),
  }),
  z.object({ type: z.literal("tool_execution_start"), toolName: text, args: toolInput }),
  z.object({ type: z.literal(["agent_start", "auto_retry_start", "compaction_start"]) }),
  z.object({ type: z.literal(["agent_end", "agent_settled"]), willRetry: maybe(z.boolean()) }),
  z.object({ type: z.literal("compaction_end"), result: z.object({ usage }) }),
  z.object({
    type: z.literal("entry_appended"),
    entry: z.discriminatedUnion("customType", [
      z.object({ customType: z.literal(REFUSAL_ENTRY), data: z.object({ status: amount, retryAfter: text }) }),
      z.object({ customType: z.literal(DENIAL_ENTRY), data: z.object({ tool: text, input: toolInput }) }),
    ]),
  }),
]);

/** Reads `pi --mode json`. It exits 0 after an error from the model, so only its last message tells. */
function listenToPi({ watcher, allow, prepared }: LaunchRequest): Listener {
  const heardOf: HostReport = {};
  const commands: string[] = [];
  let wasDeniedAFile = false;
  let refusal: Omit<ModelError, "message"> = {};
  const spend = (used: z.infer<typeof usage>): void => {
    heardOf.tokens = total([heardOf.tokens, used?.totalTokens]);
    heardOf.usd = total([heardOf.usd, used?.cost?.total]);
  };

  return {
    hear(line: string): void {
      const heard = readEvent(event, line);
      switch (heard?.type) {
        case "agent_start":
        case "auto_retry_start":
        case "compaction_start":
          watcher.finished(false);
          return;
        case "agent_end":
        case "agent_settled":
          watcher.finished(!heard.willRetry);
          return;
        case "compaction_end":
          spend(heard.result.usage);
          return;
        case "tool_execution_start":
          watcher.doing(actionText(heard.toolName, heard.args));
          watcher.goesOn(heardOf.usd);
          return;
        case "entry_appended": {
          const { customType, data } = heard.entry;
          if (customType === DENIAL_ENTRY) {
            commands.push(actionText(data.tool, data.input));
            wasDeniedAFile ||= data.input?.command === undefined;
          } else refusal = { status: data.status, resetsAt: retryAfter(data.retryAfter) };
          return;
        }
        case "message_end": {
          const { role, content, stopReason, errorMessage: message = "an error" } = heard.message;
          spend(heard.message.usage);
          if (role !== "assistant") return;
          if (content) watcher.doing(content);
          heardOf.note = content || heardOf.note;
          const error = { ...refusal, message, resetsAt: refusal.resetsAt ?? resetIn(message) };
          heardOf.trouble = stopReason === "error" ? troubleOf("pi", error) : undefined;
          refusal = {};
        }
      }
    },
    report(): HostReport {
      const { args } = prepared.start;
      const lists = wasDeniedAFile
        ? { args: [...args, UNRESTRICTED] }
        : { args, allow: [...new Set([...allow, ...commands])] };
      return {
        ...heardOf,
        denied: commands.length > 0 ? { commands, remedy: agentEntry("use", "pi", lists) } : undefined,
      };
    },
  };
}

/** The header holds seconds or a date. */
function retryAfter(header: string | undefined): number | undefined {
  if (!header) return undefined;
  return /^[\d.]+$/.test(header) ? Date.now() + Number(header) * 1000 : Date.parse(header);
}

function resetIn(message: string): number | undefined {
  const minutes = RESET.exec(message)?.[1];
  return minutes ? Date.now() + (Number(minutes) + 0.5) * MINUTE_MS : undefined;
}
