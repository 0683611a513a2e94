import type { Observation } from "@mission-ledger/core/state";
import { cut } from "@mission-ledger/core/words";

export function showObservation(observation: Observation): string {
  if (typeof observation === "boolean") return observation ? "pass" : "fail";
  return String(Number.isInteger(observation) ? observation : Number(observation.toPrecision(6)));
}

export function showDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Cuts text to a length, and shows that it did. */
export function shortened(text: string, length: number): string {
  return text.length <= length ? text : `${cut(text, length - 1)}…`;
}
