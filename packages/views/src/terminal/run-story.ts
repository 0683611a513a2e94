import { wholeReport } from "@mission-ledger/core/abridged";
import { type EventOf, isOfType, type LedgerEvent } from "@mission-ledger/core/event";
import { isVoid } from "@mission-ledger/core/fresh";
import { brokenBetween, resultFor } from "@mission-ledger/core/gaps";
import { oneLine } from "@mission-ledger/core/plain";
import { fold } from "@mission-ledger/core/reduce/fold";
import { observationOf } from "@mission-ledger/core/reduce/recent";
import type { Result } from "@mission-ledger/core/schema/events";
import type { MissionState, Observation, OpenSprint, Report } from "@mission-ledger/core/state";
import { shortened } from "@mission-ledger/core/words";
import { agentNames } from "../agent-name.ts";
import { eventText } from "../event-text.ts";
import { findingText } from "../findings.ts";
import { effectText, fateOf, findingsOf, type SprintFacts, sprintName, withDecider } from "../sprint-facts.ts";
import { given, joined, showDuration, showTime, showUsage } from "../values.ts";
import { changesText } from "./story.ts";

interface Closed {
  facts: SprintFacts;
  event: EventOf<"sprint.closed">;
  cost: string;
}

/** A run, told in a line a sprint. It needs no history, so it starts at once on a ledger of any length. */
export class RunStory {
  #state: MissionState | undefined;
  // Kept apart from the state, which may already be past an event by the time that it is told.
  readonly #open = new Map<string, OpenSprint>();
  #report: Pick<Report, "baseline" | "results"> | null = null;
  /** Closed, and waiting for the report that shows their effect. */
  readonly #untold: Closed[] = [];

  get state(): MissionState | undefined {
    return this.#state;
  }

  /** For the first state, and for one that holds what others have appended meanwhile. */
  catchUp(state: MissionState): void {
    if (!this.#state) this.#report = state.report;
    this.#state = state;
    for (const sprint of state.sprints) this.#open.set(sprint.id, sprint);
  }

  tell(events: LedgerEvent[]): string[] {
    return events.flatMap((event) => {
      if (this.#state && event.seq > this.#state.seq) this.catchUp(fold([event], this.#state));
      if (isOfType(event, "sprint.closed")) return this.#closed(event);
      if (isOfType(event, "state.assessed"))
        return this.#measured(this.#state ? wholeReport(this.#state, event) : event);
      const isNews =
        event.actor.role === "human" ||
        isOfType(event, "sprint.waiting", "proposal.reverted", "environment.failed", "environment.recovered");
      return isNews ? [timed(event.ts, eventText(event))] : [];
    });
  }

  /** Tells of the sprints that no report has followed, or of those that `report` measured. */
  flush(report?: { before: Result[]; results: Result[] }): string[] {
    return this.#untold.splice(0).map((closed) => {
      const { facts } = closed;
      const effect = report && {
        after: readingOf(report.results, facts.gap),
        broke: brokenBetween(report.before, report.results),
      };
      return lineOf({ ...closed, facts: { ...facts, ...effect } });
    });
  }

  #closed(event: EventOf<"sprint.closed">): string[] {
    const { data } = event;
    const open = this.#open.get(data.sprint);
    this.#open.delete(data.sprint);
    if (data.outcome === "skipped") return [];
    if (!open) return [timed(event.ts, eventText(event))];
    const { gap } = open;
    const readings = { before: readingOf(this.#report?.results, gap), after: readingOf(data.results, gap) };
    const facts = withDecider({ ...data, gap, ...readings }, this.#state?.baseline?.criteria);
    const agents = this.#state ? agentNames(this.#state) : [];
    const cost = joined([
      showDuration(Date.parse(event.ts) - Date.parse(open.ts)),
      showUsage(data.usage),
      agents.length > 1 && agents[open.agent ?? 0],
    ]);
    const isSettled = data.landed === false || data.outcome === "aborted";
    if (isSettled) return [lineOf({ facts, event, cost })];
    this.#untold.push({ facts, event, cost });
    return [];
  }

  #measured(event: EventOf<"state.assessed">): string[] {
    const { results, confirm } = event.data;
    const criteria = this.#state?.baseline?.criteria ?? [];
    const before = this.#report?.baseline === event.data.baseline ? this.#report.results : [];
    if (!isVoid(event.data)) this.#report = event.data;
    if (this.#untold.length > 0 && !isVoid(event.data)) return this.flush({ before, results });
    const changes = changesText(before, results, criteria);
    const text =
      before.length === 0 || isVoid(event.data)
        ? eventText(event, criteria)
        : confirm
          ? `Measured again, to confirm: ${changes || "no change"}.`
          : changes && `Measured: ${changes}.`;
    return [...this.flush(), ...given([text && timed(event.ts, text)])];
  }
}

function readingOf(results: Result[] | undefined, gap: string | null): Observation | undefined {
  const result = resultFor(results, gap);
  return result && observationOf(result);
}

function lineOf({ facts, event, cost }: Closed): string {
  const { note, question, unfinished, retryAt, checks, proposal } = event.data;
  const fate = fateOf(facts);
  const effect = facts.after !== undefined && fate !== "rolled back" && effectText(facts);
  const what = joined([effect, checks?.standing ? "landed as a proposal" : fate, unfinished && "unfinished"], ", ");
  const seen = (findingsOf(event.data) ?? []).filter(({ kind }) => kind !== "no-change").slice(0, 3);
  const said = (checks?.standing && proposal) || note?.trim().split("\n")[0];
  return timed(
    event.ts,
    joined(
      [
        `Sprint ${sprintName(facts)}: ${what} (${cost}).`,
        ...seen.map((finding) => shortened(findingText(finding), 400)),
        question !== undefined && `It asks: ${shortened(question, 400)}`,
        retryAt && `That agent waits until ${showTime(retryAt)} UTC.`,
        seen.length === 0 && question === undefined && said && `“${shortened(said, 100)}”`,
      ],
      " ",
    ),
  );
}

function timed(ts: string, text: string): string {
  return `${showTime(ts).slice(-"00:00".length)} ${oneLine(text)}`;
}
