import { spawn } from "node:child_process";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

// After a kill, what changed before a sprint's last sign of life is the sprint's. What changed later is a person's.

const AGENT_ENDED = "agent-ended";
const BEATS = { watching: "beat-watching", settling: "beat-settling" };
/** A runner goes on between beats, and a git that it started outlives it for a moment. */
const BEAT_SLACK_MS = 5000;

export type Stage = keyof typeof BEATS;

export function beat(safe: LocalFolder, stage: Stage): void {
  writeFileSync(join(safe.path, BEATS[stage]), ".");
}

/** A pipe for the agent to inherit. Once it and its children are gone, the time is noted, even if the runner is gone too. */
export function agentLifeline(safe: LocalFolder): Writable {
  const note = join(safe.path, AGENT_ENDED);
  const witness = spawn("sh", ["-c", 'cat >/dev/null; echo > "$0"', note], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  witness.on("error", () => undefined).unref();
  return witness.stdin.on("error", () => undefined);
}

export function forgetSignsOfLife(safe: LocalFolder): void {
  for (const name of [AGENT_ENDED, ...Object.values(BEATS)]) rmSync(join(safe.path, name), { force: true });
}

export function lastSignOfLife(safe: LocalFolder, startedAt: number): number {
  const at = (name: string): number | undefined => changedAt(join(safe.path, name));
  const [settling, agentEnded] = [at(BEATS.settling), at(AGENT_ENDED)];
  if (settling !== undefined) return settling + BEAT_SLACK_MS;
  return agentEnded ?? (at(BEATS.watching) ?? startedAt) + BEAT_SLACK_MS;
}

export function changedAt(path: string): number | undefined {
  return ifExists(() => lstatSync(path))?.ctimeMs;
}
