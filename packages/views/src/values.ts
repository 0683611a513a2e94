import { kindOf } from "@mission-ledger/core/method";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Observation } from "@mission-ledger/core/state";
import { numberText } from "@mission-ledger/core/words";

export function showObservation(observation: Observation): string {
  return typeof observation === "number" ? numberText(observation) : observation ? "pass" : "fail";
}

/** Who says whether a criterion passes, where no command does. */
export type Decider = "person" | "model";

export function deciderOf(criterion: Criterion | undefined): Decider | undefined {
  const kind = kindOf(criterion);
  return kind === "review" ? "person" : kind === "judge" ? "model" : undefined;
}

export const OPINION = "a model's opinion";

/** In a report, a review passes as soon as a sprint claims it. */
export function showReading(observation: Observation, decider: Decider | undefined): string {
  if (observation !== true || decider === undefined) return showObservation(observation);
  return decider === "person" ? "claimed" : `pass (${OPINION})`;
}

export function showDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function showUsd(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

/** 950, 12.4k or 1.2M. */
export function showCount(count: number): string {
  const [size, suffix] = count >= 999_500_000 ? [1e9, "B"] : count >= 999_500 ? [1e6, "M"] : [1e3, "k"];
  return count < 1000 ? String(count) : `${Number((count / size).toPrecision(3))}${suffix}`;
}

/** Empty if the agent reported no cost. */
export function showUsage({ usd, tokens }: Usage = {}): string {
  return joined([usd !== undefined && showUsd(usd), tokens !== undefined && `${showCount(tokens)} tokens`], ", ");
}

/** In UTC and to the minute, so that a view is the same on every machine. */
export function showTime(instant: string): string {
  return new Date(instant).toISOString().slice(0, 16).replace("T", " ");
}

export type Optional<Value> = Value | false | "" | null | undefined;

/** The items that are there. */
export function given<Item>(items: Optional<Item>[]): Item[] {
  return items.filter((item): item is Item => Boolean(item));
}

/** A mission's first paragraph. The rest is for its agents. */
export function titleOf(mission: string): string {
  return mission.trim().split(/\n\s*\n/, 1)[0] ?? "";
}

export function joined(parts: Optional<string>[], separator = " · "): string {
  return given(parts).join(separator);
}

export type Tone = "good" | "bad" | "warn" | "faint" | "strong";
