import { isRuling } from "@mission-ledger/core/ruling";
import type { CheckReview } from "@mission-ledger/core/schema/check-change";
import type { EventData } from "@mission-ledger/core/schema/events";
import type { Finding, FindingKind } from "@mission-ledger/core/schema/finding";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Observation } from "@mission-ledger/core/state";
import { listed, shortId } from "@mission-ledger/core/words";
import { findingText } from "./findings.ts";
import { type Decider, deciderOf, given, joined, showObservation, showReading } from "./values.ts";

/** A sprint as every view tells of it, whether it is read from the state's recent few or from the whole history. */
export interface SprintFacts {
  sprint: string;
  gap: string | null;
  outcome: string;
  decider?: Decider | undefined;
  before?: Observation | undefined;
  after?: Observation | undefined;
  broke?: string[] | undefined;
  findings?: Finding[] | undefined;
  landed?: boolean | undefined;
  interrupted?: boolean | undefined;
  unfinished?: boolean | undefined;
  question?: string | undefined;
  checks?: CheckReview | undefined;
  proposal?: string | undefined;
}

/** Something that a person should know before trusting the verdict. */
export interface Warning {
  kind: FindingKind;
  /** Newest first. */
  sprints: string[];
  text: string;
  /** The harm was caught before it reached the branch, as is meant to happen. */
  prevented?: boolean;
  /** A line in the mission file would allow what was denied. */
  allowable?: boolean;
}

const MOST_READINGS = 3;
const UNDONE: FindingKind[] = ["regressed", "worse"];
/** These matter however the night went on. Any other kind matters only as the last word on a gap that is not settled. */
const LASTING: FindingKind[] = [
  "tampered",
  "weakened",
  "judge-refused",
  "ledger-restored",
  "not-reverted",
  "carried",
  "left-out",
  "set-aside",
  ...UNDONE,
];

export function withDecider(facts: SprintFacts, criteria: Criterion[] = []): SprintFacts {
  return { ...facts, decider: deciderOf(criteria.find(({ id }) => id === facts.gap)) };
}

/** Its findings, with how each criterion that it broke then read. Only its own results hold that. */
export function findingsOf({ findings, results = [] }: EventData<"sprint.closed">): Finding[] | undefined {
  return findings?.map((finding) => {
    if (finding.kind !== "regressed" || finding.detail !== undefined) return finding;
    const broken = results.filter(({ criterion }) => finding.criteria?.includes(criterion)).slice(0, MOST_READINGS);
    const readings = broken.map(({ criterion, value, cause }) => {
      const reading = joined([value !== undefined && showObservation(value), cause], ", ");
      return reading && `${criterion} gave ${reading}`;
    });
    return { ...finding, detail: joined(readings, "; ") && `With it, ${joined(readings, "; ")}` };
  });
}

export function hasFinding({ findings = [] }: Pick<SprintFacts, "findings">, ...kinds: FindingKind[]): boolean {
  return findings.some(({ kind }) => kinds.includes(kind));
}

/** A denial names its remedy, unless it came from a rule in the agent's own settings. */
export function isAllowable({ kind, detail }: Finding): boolean {
  return kind === "denied" && Boolean(detail);
}

/** What became of a sprint, in a word or two. */
export function fateOf(facts: SprintFacts): string {
  const { outcome, landed, interrupted, question } = facts;
  if (landed) return "landed";
  if (interrupted || hasFinding(facts, "cut-short")) return "interrupted";
  if (question !== undefined) return "asked";
  if (outcome === "aborted") return outcome;
  if (hasFinding(facts, "no-change")) return "no change";
  if (landed === false) return "not landed";
  return hasFinding(facts, ...UNDONE) && !hasFinding(facts, "not-reverted") ? "rolled back" : outcome;
}

export function sprintName({ sprint, gap }: Pick<SprintFacts, "sprint" | "gap">): string {
  return `${shortId(sprint)} on ${gap ?? "an unknown gap"}`;
}

/** The effect on its own gap. Work that was not kept is never told as a gain. */
export function effectText(facts: SprintFacts): string {
  const { outcome, decider, before, after, broke = [] } = facts;
  if (outcome === "skipped") return "it passed already";
  if (after === undefined) return outcome === "open" ? "" : "not measured";
  const was = before === undefined ? "?" : showReading(before, decider);
  const is = typeof before === "number" && after === false ? "no number" : showReading(after, decider);
  const change =
    decider === "person" && after === true
      ? "claimed, for a person to review"
      : before === after
        ? `still ${is.replace(/^(pass|fail)/, "$1ing")}`
        : `${facts.landed === false ? "would be " : ""}${was} → ${is}`;
  return broke.length > 0 ? `${change}, broke ${listed(broke)}` : change;
}

/** One for each kind of finding, the gravest first. `sprints` come oldest first. */
export function warningsOf(
  sprints: SprintFacts[],
  criteria: { id: string; passed: boolean | null; awaitingReview: boolean }[],
): Warning[] {
  const lastTries = new Map(sprints.map((one) => [one.gap, one]));
  const failing = new Set(criteria.flatMap(({ id, passed }) => (passed ? [] : [id])));
  const owed = new Set(criteria.flatMap(({ id, awaitingReview }) => (awaitingReview ? [id] : [])));
  const byKind = new Map<string, [SprintFacts, Finding][]>(LASTING.map((kind) => [kind, []]));
  for (const facts of sprints.toReversed()) {
    for (const finding of facts.findings ?? []) {
      const unsettled = finding.kind === "no-change" ? owed : failing;
      const isLastWord = lastTries.get(facts.gap) === facts && unsettled.has(facts.gap ?? "");
      if (finding.kind === "cut-short" || !(isLastWord || LASTING.includes(finding.kind))) continue;
      if (!byKind.has(finding.kind)) byKind.set(finding.kind, []);
      byKind.get(finding.kind)?.push([facts, finding]);
    }
  }
  return given([...byKind.values()].map(warningOf));
}

function warningOf(found: [SprintFacts, Finding][]): Warning | undefined {
  if (!found[0]) return undefined;
  const [facts, newest] = found[0];
  const all = (key: "files" | "criteria" | "commands"): string[] => [
    ...new Set(found.flatMap(([, finding]) => finding[key] ?? [])),
  ];
  // Where its files were saved is told with the sprint.
  const merged = { ...newest, files: all("files"), criteria: all("criteria"), commands: all("commands"), saved: "" };
  const sprints = [...new Set(found.map(([{ sprint }]) => sprint))];
  const who = sprints.length === 1 ? `Sprint ${sprintName(facts)}` : `Sprints ${listed(sprints.map(shortId), 3)}`;
  const fates = [...new Set(found.map(([one]) => fateOf(one)))];
  const isHarm = UNDONE.includes(newest.kind);
  const text = isHarm
    ? `${who} (${fates.join(" or ")}): ${findingText({ ...merged, detail: "" })}`
    : `${who}: ${findingText(merged)}`;
  const prevented = (isHarm || isRuling(newest.kind)) && found.every(([{ landed }]) => landed === false);
  return {
    kind: newest.kind,
    sprints,
    text,
    ...(prevented && { prevented }),
    ...(isAllowable(newest) && { allowable: true }),
  };
}
