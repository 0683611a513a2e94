import { whatFails } from "@mission-ledger/core/environment";
import { type EventOf, isKnownFormat, type MissionEvent } from "@mission-ledger/core/event";
import { isVoid } from "@mission-ledger/core/fresh";
import { oneLine } from "@mission-ledger/core/plain";
import { observationOf } from "@mission-ledger/core/reduce/recent";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { counted, listed, shortened, shortId } from "@mission-ledger/core/words";
import { findingText } from "./findings.ts";
import { deciderOf, given, joined, showReading, showTime, showUsage } from "./values.ts";

/**
 * One event, in one line for people. With the `criteria` and the reviews that were `owed`, a claim or a model's opinion
 * is told apart from a pass.
 */
export function eventText(event: MissionEvent, criteria: Criterion[] = [], owed: string[] = []): string {
  if (!isKnownFormat(event)) return oneLine(`${shortened(event.type, 80)}, of a newer format`);
  return oneLine(sentence(event, criteria, owed));
}

function sentence(event: MissionEvent, known: Criterion[], owed: string[]): string {
  const done = owed.length > 0 ? `waiting only for a review of ${listed(owed)}` : "met";
  const id = shortId(event.id);
  const { name, role, via } = event.actor;
  const through = via ? ` (through ${shortened(via.host, 20)} session ${shortened(via.session, 40)})` : "";
  const by = shortened(name ?? `the ${role}`, 80) + through;
  const because = (reason: string | undefined): string => (reason ? `: ${shortened(reason, 200)}` : ".");
  switch (event.type) {
    case "baseline.set": {
      const { criteria, pins } = event.data;
      return `Baseline ${id} set: ${listed(criteria.map((one) => one.id))}; ${counted(Object.keys(pins).length, "file")} pinned.`;
    }
    case "mission.approved":
      return `Mission approved by ${by}${event.data.resetBudget ? ", with the budget reset" : ""}${because(event.data.reason)}`;
    case "state.assessed":
      return reportSentence(event, known);
    case "eval.made": {
      const { goal, met, gaps, more = 0 } = event.data;
      const failing = listed(
        gaps.map((gap) => (gap.kind === "regression" ? `${gap.id} (regression)` : gap.id)),
        8,
        more,
      );
      return `Eval ${id} finds ${goal ? `goal ${shortId(goal)}` : "the mission"} ${met ? done : `unmet: ${failing}`}.`;
    }
    case "goal.derived":
      return `Goal ${id} ${event.actor.name ? `picked by ${by}` : "derived"}${event.data.frees?.length ? ", in a new round" : ""}: ${listed(event.data.gaps)}.`;
    case "intent.created":
      return `Intent ${id} for ${event.data.gap}${because(event.data.target)}`;
    case "plan.created":
      return `Sprint ${id} opened, until ${showTime(event.data.expires)} UTC${because(event.data.plan)}`;
    case "sprint.closed": {
      const { sprint, outcome, usage, note, landed, interrupted, unfinished, question, findings = [] } = event.data;
      const how = joined(
        [
          landed !== undefined && (landed ? "landed" : "not landed"),
          event.data.checks?.standing && "as a proposal",
          interrupted && "interrupted",
          unfinished && "unfinished",
          showUsage(usage),
        ],
        ", ",
      );
      const closed = `Sprint ${shortId(sprint)} closed as ${outcome}${how && ` (${how})`}`;
      const found = [...findings.slice(0, 5).map(findingText), ...given([question && `It asks${because(question)}`])];
      if (found.length === 0) return closed + because(note);
      return joined([`${closed}.`, ...found, note && `The agent's note${because(note)}`], " ");
    }
    case "goal.met":
      return `Goal ${shortId(event.data.goal)} ${done}.`;
    case "goal.retired":
      return `Goal ${shortId(event.data.goal)} retired${event.data.open.length > 0 ? `, still failing: ${listed(event.data.open)}` : ""}.`;
    case "block.lifted": {
      const { grant, frees, gaps = [] } = event.data;
      const freed = joined([frees.length > 0 && `goal ${listed(frees.map(shortId))}`, listed(gaps)], ", ");
      return `${by} lifted a block, granting ${grant}${freed && ` and freeing ${freed}`}.`;
    }
    case "mission.stopped":
      return `Stopped by ${by}${because(event.data.reason)}`;
    case "mission.resumed":
      return `Resumed by ${by}${because(event.data.reason)}`;
    case "review.accepted":
      return `${by} accepted ${event.data.criterion}${because(event.data.reason)}`;
    case "review.rejected":
      return `${by} rejected ${event.data.criterion}${because(event.data.reason)}`;
    case "proposal.accepted":
      return `${by} accepted the proposal of sprint ${shortId(event.data.sprint)}${because(event.data.reason)}`;
    case "proposal.rejected":
      return `${by} rejected the proposal of sprint ${shortId(event.data.sprint)}${because(event.data.reason)}`;
    case "proposal.reverted": {
      const { sprint, commit, conflicts } = event.data;
      const proposal = `The proposal of sprint ${shortId(sprint)}`;
      if (conflicts)
        return `${proposal} conflicts with later work, so a sprint will take it back: ${listed(conflicts)}.`;
      return commit
        ? `${proposal} was taken back, in commit ${commit.slice(0, 7)}.`
        : `${proposal} is no longer on the branch.`;
    }
    case "hint.given":
      return `${by} gave a hint${event.data.gap ? ` on ${event.data.gap}` : ""}${because(event.data.text)}`;
    case "hints.cleared":
      return `${by} took back ${counted(event.data.hints.length, "hint")}${event.data.learned ? ", and what agents had learned" : ""}.`;
    case "environment.failed":
      return `${whatFails(event.data)}${event.data.blocks ? "" : " The run waits for it."}`;
    case "environment.recovered":
      return "The environment works again.";
    case "gap.skipped":
      return `${by} skipped ${event.data.gap}.`;
    case "sprint.waiting":
      return `Sprint ${shortId(event.data.sprint)} waits to land${because(event.data.reason)}`;
    default:
      return `${shortened(event.type, 80)} ${shortened(JSON.stringify(event.data ?? {}), 200)}`;
  }
}

function reportSentence({ id, data }: EventOf<"state.assessed">, criteria: Criterion[]): string {
  const { results, changedPins, supplied } = data;
  if (isVoid(data)) return `Report ${shortId(id)} is void, since protected files changed: ${listed(changedPins)}.`;
  const deciders = new Map(criteria.map((one) => [one.id, deciderOf(one)]));
  const readings = results.map(
    (one) => `${one.criterion} ${showReading(observationOf(one), deciders.get(one.criterion))}`,
  );
  return `${supplied ? "Supplied" : data.confirm ? "Measured again, to confirm" : "Measured"}: ${listed(readings) || "no judge was asked, and each verdict stands"}.`;
}
