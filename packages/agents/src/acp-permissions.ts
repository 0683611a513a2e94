// Which of an ACP agent's tool calls are allowed where there is no sandbox.

import type * as acp from "@agentclientprotocol/sdk/unstable";
import { shellWord } from "@mission-ledger/core/plain";
import * as z from "zod/mini";
import { maybe, text } from "./host-output.ts";
import { isWithin, type Limits, mayChange, refusedIn } from "./permissions.ts";

/** A request that was refused, and the entries of `allow` that would permit it. */
export interface Denial {
  action: string;
  commands: string[];
}

const rawCommand = maybe(
  z.object({ command: maybe(z.union([z.string(), z.array(z.string())])), cwd: text, workdir: text }),
);

/** The protocol leaves a tool's arguments to the agent. */
const PATH_KEY = /path$|^(?:file|source|destination|from|to)$/i;

export function denialOf(call: acp.ToolCallUpdate, limits: Limits): Denial | undefined {
  const denial: Denial = { action: actionOf(call), commands: [] };
  const paths = pathsOf(call);
  const all = (isAllowed: typeof isWithin): Denial | undefined =>
    paths.length > 0 && paths.every((path) => isAllowed(path, limits)) ? undefined : denial;
  switch (call.kind) {
    case "edit":
    case "delete":
    case "move":
      return all(mayChange);
    case "read":
    case "search":
      return all(isWithin);
    case "execute": {
      const { cwd, workdir } = rawCommand.parse(call.rawInput) ?? {};
      if (![cwd, workdir].every((folder) => !folder || isWithin(folder, limits))) return denial;
      const commands = refusedIn(commandOf(call), limits);
      return commands.length > 0 ? { ...denial, commands: commands.filter(Boolean) } : undefined;
    }
    default:
      return denial;
  }
}

/** Gemini CLI has it only in the title. */
function commandOf({ rawInput, title }: acp.ToolCallUpdate): string {
  const command = rawCommand.parse(rawInput)?.command ?? title ?? "";
  if (typeof command === "string") return command;
  if (command.length === 3 && /^(?:\/usr)?(?:\/bin\/)?(?:ba|z)?sh -l?c$/.test(command.slice(0, 2).join(" ")))
    return command[2] ?? "";
  return command.map(shellWord).join(" ");
}

function pathsOf({ locations, content, rawInput }: acp.ToolCallUpdate): string[] {
  return [...new Set(pathsIn([locations, content, rawInput]))];
}

function pathsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, one]) =>
    typeof one === "string" && one !== "" && PATH_KEY.test(key) ? [one] : pathsIn(one),
  );
}

export function actionOf(call: acp.ToolCallUpdate): string {
  if (call.kind === "execute") return commandOf(call);
  const paths = pathsOf(call);
  return paths.length > 0 && call.kind && call.kind !== "other"
    ? `${call.kind} ${paths.join(", ")}`
    : (call.title ?? call.kind ?? "a tool");
}
