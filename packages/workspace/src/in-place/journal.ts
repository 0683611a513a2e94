import { spawn } from "node:child_process";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { KeptFiles } from "./file-guard.ts";
import type { IgnoredFile } from "./ignored-files.ts";
import type { GitPosition } from "./working-tree.ts";

const FILE = "sprint.json";
const AGENT_ENDED = "agent-ended";
const HEARTBEATS = { watching: "beat-watching", settling: "beat-settling" };
/** A runner goes on between heartbeats, and a git that it started outlives it for a moment. */
const HEARTBEAT_SLACK_MS = 5000;

export type Stage = keyof typeof HEARTBEATS;

/** What it takes to finish a sprint, saved before its agent starts so that another process can if this one dies. */
export interface Journal {
  sprint: string;
  gap: string;
  startedAt: number;
  kept: KeptFiles;
  /** A temporary folder for `MISSION_BRIEF` and `MISSION_RESULT`, out of reach of `git clean`. */
  exchange: string;
  git?: GitPosition & { commits: boolean; ignored: IgnoredFile[]; wasMidOperation: boolean };
}

export function saveJournal(safe: LocalFolder, journal: Journal): void {
  for (const name of [AGENT_ENDED, ...Object.values(HEARTBEATS)]) rmSync(join(safe.path, name), { force: true });
  safe.replace(FILE, JSON.stringify(journal));
}

export function readJournal(safe: LocalFolder): Journal | undefined {
  try {
    // The first release has another name for `ignored`.
    return JSON.parse(safe.read(FILE)?.replace('"spared":', '"ignored":') ?? "");
  } catch {
    // There is none, or a power cut emptied it. The pins still catch a changed file.
    return undefined;
  }
}

export function dropJournal(safe: LocalFolder, { exchange }: Journal): void {
  rmSync(exchange, { recursive: true, force: true });
  rmSync(join(safe.path, FILE), { force: true });
}

export function heartbeat(safe: LocalFolder, stage: Stage): void {
  writeFileSync(join(safe.path, HEARTBEATS[stage]), ".");
}

/** A pipe for the agent to inherit. Once it and its children are gone, the time is noted, even if the runner is gone too. */
export function agentLifeline(safe: LocalFolder): Writable {
  const witness = spawn("sh", ["-c", 'cat >/dev/null; echo > "$0"', join(safe.path, AGENT_ENDED)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  witness.on("error", () => undefined).unref();
  return witness.stdin.on("error", () => undefined);
}

/** After a kill, what changed before this is the sprint's. What changed later is a person's. */
export function lastHeartbeat(safe: LocalFolder, { startedAt }: Journal): number {
  const at = (name: string): number | undefined => changedAt(join(safe.path, name));
  const settling = at(HEARTBEATS.settling);
  if (settling !== undefined) return settling + HEARTBEAT_SLACK_MS;
  return at(AGENT_ENDED) ?? (at(HEARTBEATS.watching) ?? startedAt) + HEARTBEAT_SLACK_MS;
}

export function changedAt(path: string): number | undefined {
  return ifExists(() => lstatSync(path))?.ctimeMs;
}
