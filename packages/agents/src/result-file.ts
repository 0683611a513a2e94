import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { AgentResult, AgentRun } from "@mission-ledger/engine/agent";
import { cutShort, readAgentResult } from "@mission-ledger/engine/agent-result";
import { ifExists, readText } from "@mission-ledger/system/files";
import { remove } from "@mission-ledger/system/untrusted";
import { homesBeside } from "./settings/prepare.ts";

const MAX_RESULT_BYTES = 1024 * 1024;

/** What an agent left in `MISSION_RESULT`. */
export interface ResultFile {
  result: AgentResult;
  text?: string;
  complaint?: string;
}

export function resultPath(exchange: string): string {
  return join(exchange, "result.json");
}

export function readResultFile(exchange: string): ResultFile {
  // A link could lead to any of the person's files.
  if (ifExists(() => lstatSync(resultPath(exchange)))?.isSymbolicLink())
    return { result: {}, complaint: "MISSION_RESULT is a link." };
  const read = readText(resultPath(exchange), MAX_RESULT_BYTES);
  if (!read || ("text" in read && read.text.trim() === "")) return { result: {} };
  if ("error" in read) return { result: {}, complaint: `MISSION_RESULT ${read.error}.` };
  const { text } = read;
  try {
    const { result, unusable } = readAgentResult(JSON.parse(text));
    if (unusable.length === 0) return { result, text };
    return { result, text, complaint: `MISSION_RESULT had no usable ${unusable.join(" or ")}.` };
  } catch {
    return { result: {}, text, complaint: "MISSION_RESULT is not JSON." };
  }
}

/** The run of an agent whose runner died, with the note and the spending that it left in its exchange folder. */
export function leftRun(exchange: string): AgentRun {
  const { note, proposal, usd, tokens, learned } = readResultFile(exchange).result;
  remove(homesBeside(exchange));
  return { ...cutShort("Its runner died, and the next one closed it."), note, proposal, usd, tokens, learned };
}
