import { resultFor } from "@mission-ledger/core/gaps";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { MissionState } from "@mission-ledger/core/state";
import { isTuned } from "@mission-ledger/core/tuning";
import { numberText, shortened } from "@mission-ledger/core/words";

const KEY = "Mission-Measured";
/** Commit linters refuse a line of over 100 characters. */
const LONGEST_ID = 36;

/** A commit's message is the agent's word, so it ends with what was measured. Any line that only claims to be that goes. */
export function withMeasuredEffect(message: string, state: MissionState, gap: string, readings: Reading[]): string {
  const [subject, ...body] = message.trimEnd().split("\n");
  const text = [subject, ...body.filter((line) => !line.toLowerCase().startsWith(`${KEY.toLowerCase()}:`))]
    .join("\n")
    .trimEnd();
  const endsInTrailers = /\n(\n[\w-]+: .*)+$/.test(text);
  return `${text}${endsInTrailers ? "\n" : "\n\n"}${KEY}: ${shortened(gap, LONGEST_ID)} ${effectOf(state, gap, readings)}\n`;
}

function effectOf(state: MissionState, gap: string, readings: Reading[]): string {
  const [was, is] = [resultFor(state.report?.results, gap), readings.find(({ criterion }) => criterion === gap)];
  if (!is) return "is for a person to review";
  const show = (one: Reading | undefined): string =>
    one?.value !== undefined ? numberText(one.value) : one?.passed ? "pass" : "fail";
  const isShort = is.value !== undefined && !is.passed && !isTuned(state, gap);
  return `${show(was)} → ${show(is)}${isShort ? ", not met" : ""}`;
}
