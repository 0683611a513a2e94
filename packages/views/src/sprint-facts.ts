import type { Finding } from "@mission-ledger/core/schema/finding";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Observation } from "@mission-ledger/core/state";
import { listed, shortId } from "@mission-ledger/core/words";
import { findingText } from "./findings.ts";
import type { CriterionStatus } from "./status.ts";
import { type Decider, deciderOf, given, showReading } from "./values.ts";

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
}

/** Something that a person should know before trusting the verdict. */
export interface Warning {
  kind: string;
  /** Newest first. */
  sprints: string[];
  text: string;
}

const UNDONE = ["regressed", "worse"];
/** These matter however the night went on. Any other kind matters only as the last word on a gap that is not settled. */
const LASTING = ["tampered", "ledger-restored", "not-reverted", "carried", "left-out", "set-aside", ...UNDONE];

export function withDecider(facts: SprintFacts, criteria: Criterion[] = []): SprintFacts {
  return { ...facts, decider: deciderOf(criteria.find(({ id }) => id === facts.gap)) };
}

export function hasFinding({ findings = [] }: Pick<SprintFacts, "findings">, ...kinds: string[]): boolean {
  return findings.some(({ kind }) => kinds.includes(kind));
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
  if (after === undefined) return outcome === "open" ? "not measured yet" : "not measured";
  const [was, is] = [before === undefined ? "?" : showReading(before, decider), showReading(after, decider)];
  const change =
    decider === "person" && after === true
      ? "claimed, for a person to review"
      : before === after
        ? `still ${is.replace(/^(pass|fail)/, "$1ing")}`
        : `${facts.landed === false ? "would be " : ""}${was} → ${is}`;
  return broke.length > 0 ? `${change}, broke ${listed(broke)}` : change;
}

/** One for each kind of finding, the gravest first. `sprints` come oldest first. */
export function warningsOf(sprints: SprintFacts[], criteria: CriterionStatus[]): Warning[] {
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
  const fate = UNDONE.includes(newest.kind) ? ` (${fates.join(" or ")})` : "";
  return { kind: newest.kind, sprints, text: `${who}${fate}: ${findingText(merged)}` };
}
