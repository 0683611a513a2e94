import { policyOf } from "./approval.ts";
import { harmOf } from "./rollback.ts";
import type { CheckChange, CheckReview } from "./schema/check-change.ts";
import type { Reading } from "./schema/commands.ts";
import type { Finding } from "./schema/finding.ts";
import type { MissionState } from "./state.ts";

// Whether work that touches the checks may land. An edit to a test needs the judge's yes. A change that weakens a check
// needs the agent to have said so as well, and then lands as a proposal, which waits for a person. The merge queue asks
// this before it lands anything, and the gate asks it again of what the close records.

/** What a ruling is made from. */
export interface Submitted {
  /** The agent's reason, if it said that its work weakens a check. */
  proposal?: string | undefined;
  checks?: CheckReview | undefined;
}

export type Ruling =
  | { next: "ask-judge" }
  | { next: "keep-aside"; finding: Finding }
  /** With a `standing`, as a proposal. */
  | { next: "land"; standing?: CheckReview["standing"] };

export function takesProposals(state: MissionState): boolean {
  return policyOf(state).proposals !== "never";
}

export function rulingOn(
  { proposal, checks = {} }: Submitted,
  policy: ReturnType<typeof policyOf>["proposals"],
): Ruling {
  const { weakenings = [], edits = [], verdict } = checks;
  const isProposed = proposal !== undefined && policy !== "never";
  if (weakenings.length > 0 && !isProposed)
    return { next: "keep-aside", finding: findingOf("weakened", weakenings, whatWasSeen(weakenings)) };
  if (weakenings.length + edits.length === 0) return { next: "land" };
  if (!verdict) return { next: "ask-judge" };
  if (verdict.agrees === false || (verdict.agrees === null && policy === "never"))
    return { next: "keep-aside", finding: findingOf("judge-refused", [...weakenings, ...edits], verdict.reason) };
  if (verdict.agrees === null) return { next: "land", standing: "waiting" };
  return isProposed ? { next: "land", standing: policy === "judge" ? "agreed" : "waiting" } : { next: "land" };
}

export function isRuling(kind: Finding["kind"]): boolean {
  return kind === "weakened" || kind === "judge-refused";
}

/** As `harmOf`. But breaking a criterion can't be proposed, even with `rollback: false`, and a take-back needs no gain. */
export function harmWith(
  state: MissionState,
  gap: string | null,
  readings: readonly Reading[],
  checks: CheckReview | undefined,
): Finding | undefined {
  const harm = harmOf(state, checks?.takesBack ? null : gap, readings);
  const { approval } = state;
  if (harm || !approval || !checks?.weakenings?.length) return harm;
  return harmOf(
    { ...state, approval: { ...approval, mission: { ...approval.mission, rollback: true } } },
    null,
    readings,
  );
}

function findingOf(kind: Finding["kind"], changes: CheckChange[], detail: string): Finding {
  const all = (key: "files" | "criteria" | "tests"): string[] | undefined => {
    const names = new Set(changes.flatMap((change) => change[key] ?? []));
    return names.size > 0 ? [...names] : undefined;
  };
  return { kind, files: all("files"), criteria: all("criteria"), tests: all("tests"), detail: detail || undefined };
}

function whatWasSeen(changes: CheckChange[]): string {
  return [
    ...new Set(changes.map((change) => `${changeLabel(change)}${change.detail ? ` (${change.detail})` : ""}`)),
  ].join("; ");
}

const LABELS = new Map<CheckChange["kind"], string>([
  ["protected", "a change to protected files"],
  ["edit", "an edit to tests"],
  ["open-keys", "an edit to keys that the mission leaves open"],
  ["changed-test", "a failing test that passes only with the sprint's changes to tests"],
  ["lost-test", "tests that no longer run"],
  ["suppression", "a new suppression"],
  ["out-of-sight", "code taken out of a check's sight"],
  ["new-source", "a package that a lock file takes from a new place"],
]);

export function changeLabel({ kind }: CheckChange): string {
  return LABELS.get(kind) ?? kind.replaceAll("-", " ");
}
