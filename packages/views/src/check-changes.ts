import { proposalOf, proposalsThatAre, proposedChanges } from "@mission-ledger/core/proposals";
import { changeLabel } from "@mission-ledger/core/ruling";
import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import type { MissionState, Proposal } from "@mission-ledger/core/state";
import { listed, shortened, shortId } from "@mission-ledger/core/words";
import { type SprintFacts, sprintName } from "./sprint-facts.ts";
import { rejectCommand } from "./step-text.ts";
import { given, joined } from "./values.ts";

// What sprints have done to the checks, as every view tells of it.

const LONGEST_NAME = 200;

/** A proposal that waits for a person. */
export interface ProposalStatus {
  sprint: string;
  gap: string | null;
  /** The agent's. An edit that no judge could be got to read has none. */
  reason?: string | undefined;
  changes: CheckChange[];
  /** `agrees` is null if the judge's answer couldn't be read. */
  verdict?: { agrees: boolean | null; reason: string } | undefined;
  commit?: string | undefined;
  /** Masked, and cut if it is long. Absent where git doesn't have the commit. */
  diff?: string | undefined;
  /** The commands. The second wants the person's words in place of "…". */
  accept: string;
  reject: string;
}

/** A change to the checks that has landed, and waits for nobody. */
export interface LandedChange extends CheckChange {
  sprint: string;
  gap: string | null;
  /** An `edit` was agreed to by the judge. What is only `listed` needed nobody's word. */
  landedAs: "proposal" | "edit" | "listed";
  /** For a proposal, unless it is an old one. */
  standing?: Proposal["standing"] | undefined;
  /** The agent's for a proposal, and the judge's for an edit. */
  reason?: string | undefined;
}

export function waitingProposals(state: MissionState, diffs?: Map<string, string>): ProposalStatus[] {
  return proposalsThatAre(state, "waiting").map(({ sprint, gap, reason, changes, verdict, commit }) => ({
    ...{ sprint, gap, reason, changes, verdict, commit },
    diff: diffs?.get(sprint),
    accept: `mission accept ${shortId(sprint)}`,
    reject: rejectCommand(shortId(sprint)),
  }));
}

/** Oldest first, as `sprints` come. */
export function landedChanges(state: MissionState, sprints: SprintFacts[]): LandedChange[] {
  return sprints.flatMap(({ sprint, gap, landed, checks, proposal }) => {
    if (!landed || !checks) return [];
    const { standing } = proposalOf(state, sprint) ?? {};
    const proposed = checks.standing ? proposedChanges(checks) : [];
    const each = (
      changes: CheckChange[],
      more: Omit<LandedChange, keyof CheckChange | "sprint" | "gap">,
    ): LandedChange[] => changes.map((change) => ({ ...change, sprint, gap, ...more }));
    const isProposed = (path: string): boolean => proposed.some(({ files }) => files.includes(path));
    const edits = (checks.edits ?? []).flatMap((edit) => {
      const files = edit.files.filter((path) => !isProposed(path));
      return proposed.includes(edit) || (files.length === 0 && edit.files.length > 0) ? [] : [{ ...edit, files }];
    });
    return [
      ...each(standing === "waiting" ? [] : proposed, { landedAs: "proposal", standing, reason: proposal }),
      ...each(edits, { landedAs: "edit", reason: checks.verdict?.reason }),
      ...each(checks.listed ?? [], { landedAs: "listed" }),
    ];
  });
}

/** Such as "A change to protected files: package.json". */
export function checkChangeText(change: CheckChange): string {
  const { files, tests = [], more = 0, detail } = change;
  const names = (all: string[], rest = 0): string =>
    listed(
      all.map((name) => shortened(name, LONGEST_NAME)),
      8,
      rest,
    );
  const label = changeLabel(change).replace(/^./, (letter) => letter.toUpperCase());
  const aside = joined([names(tests), detail], "; ");
  return `${joined([label, names(files, more)], ": ")}${aside && ` (${aside})`}.`;
}

const STANDINGS: Record<Proposal["standing"], string> = {
  waiting: "it waits for a person",
  agreed: "the judge agreed",
  accepted: "a person accepted it",
  rejected: "a person rejected it, and it has yet to be taken back",
  conflict: "a person rejected it, and a sprint has yet to take it back",
  "taken-back": "a person rejected it, and it was taken back",
};

/** On whose word it is there. */
export function landedText({ landedAs, standing }: LandedChange): string {
  if (landedAs === "proposal") return joined(["Proposed", standing && STANDINGS[standing]], ", and ");
  return landedAs === "edit" ? "The judge agreed" : "Only listed";
}

export function landedChangeText(change: LandedChange): string {
  const { reason } = change;
  return `Sprint ${sprintName(change)}: ${checkChangeText(change)} ${landedText(change)}${reason ? `: “${shortened(reason, 300)}”` : "."}`;
}

export function judgeText({ verdict }: Pick<ProposalStatus, "verdict">): string | undefined {
  if (!verdict) return undefined;
  const word = verdict.agrees
    ? "The judge agreed"
    : verdict.agrees === null
      ? "No judge has agreed"
      : "The judge refused";
  return verdict.reason ? `${word}: ${shortened(verdict.reason, 600)}` : `${word}.`;
}

export function isEditToTests({ landedAs, kind }: LandedChange): boolean {
  return landedAs === "edit" && kind !== "open-keys";
}

/** For a line that has room only for where tests were edited. */
export function editedFiles(changes: LandedChange[] = []): string[] {
  return [...new Set(given(changes.map((change) => isEditToTests(change) && change.files)).flat())];
}
