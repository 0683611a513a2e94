import { isKnownFormat, type LedgerEvent } from "@mission-ledger/core/event";
import { isVoid } from "@mission-ledger/core/fresh";
import { observationOf } from "@mission-ledger/core/reduce/recent";
import type { Result } from "@mission-ledger/core/schema/events";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { listed } from "@mission-ledger/core/words";
import { eventText } from "../event-text.ts";
import { findingText } from "../findings.ts";
import { criteriaAt, type History, textAt, understood } from "../history/history.ts";
import { factsOf, sprintCost } from "../history/sprint-words.ts";
import { sprintOf } from "../history/subjects.ts";
import { fateOf, sprintName } from "../sprint-facts.ts";
import { deciderOf, joined, showReading, showTime, type Tone } from "../values.ts";
import { hanging, type Screen, wrapped } from "./layout.ts";

/** Tells events one after another, each in the light of those before it. */
export class Story {
  readonly #screen: Screen;
  #day: string | undefined;
  #results = new Map<string, Result>();

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** For an event that is not shown, which the next report must still be compared with. */
  passOver(history: History, stored: LedgerEvent): void {
    const event = understood(history, stored);
    if (!isKnownFormat(event)) return;
    if (event.type === "baseline.set") this.#results = new Map();
    if (event.type === "state.assessed" && !isVoid(event.data))
      this.#results = new Map(event.data.results.map((result) => [result.criterion, result]));
  }

  tell(history: History, stored: LedgerEvent): string[] {
    const event = understood(history, stored);
    const { width, paint } = this.#screen;
    const [day = "", time] = showTime(event.ts).split(" ");
    const heading = day === this.#day ? [] : [paint("strong", `${day} (UTC)`)];
    this.#day = day;
    const margin = `${String(event.seq).padStart(4)} ${time}  ${isWithinGoal(event) ? "  " : ""}`;
    const [text, note = ""] = this.#sentences(history, event);
    const tone = toneOf(event);
    const room = width - margin.length;
    const lines = [
      ...wrapped(text, room).map((line) => (tone ? paint(tone, line) : line)),
      ...wrapped(note, room - 2, 4).map((line) => `${paint("faint", "│")} ${line}`),
    ];
    this.passOver(history, event);
    return [...heading, ...hanging(paint("faint", margin), margin.length, lines)];
  }

  #sentences(history: History, event: LedgerEvent): [text: string, note?: string | undefined] {
    if (!isKnownFormat(event)) return [eventText(event)];
    const sprint = sprintOf(history, event);
    if (sprint && event.type === "plan.created")
      return [`Sprint ${sprintName(factsOf(sprint))} opened.`, event.data.plan];
    if (sprint?.closed === event) {
      const { retryAt, note, unfinished, question } = event.data;
      const facts = factsOf(sprint);
      const retry = retryAt && `retry at ${showTime(retryAt)}`;
      const how = joined(
        [
          fateOf(facts),
          facts.checks?.standing && "as a proposal",
          unfinished && "unfinished",
          sprintCost(sprint),
          retry,
        ],
        ", ",
      );
      const asks = question !== undefined && `It asks: ${question}`;
      return [
        joined([`Sprint ${sprintName(facts)}: ${how}.`, ...(facts.findings ?? []).map(findingText), asks], " "),
        note,
      ];
    }
    if (event.type !== "state.assessed" || this.#results.size === 0 || isVoid(event.data))
      return [textAt(history, event)];
    const changes = changesText([...this.#results.values()], event.data.results, criteriaAt(history, event));
    return [
      `${event.data.supplied ? "Supplied" : event.data.confirm ? "Measured again, to confirm" : "Measured"}: ${changes || "no change"}.`,
    ];
  }
}

/** What differs between two reports. Empty if nothing does. */
export function changesText(before: Result[], after: Result[], criteria: Criterion[]): string {
  const earlier = new Map(before.map((result) => [result.criterion, result]));
  const changes = after.flatMap((now) => {
    const was = earlier.get(now.criterion);
    if (!was || observationOf(was) === observationOf(now)) return [];
    const decider = deciderOf(criteria.find(({ id }) => id === now.criterion));
    const values = [was, now].map((result) => showReading(observationOf(result), decider)).join(" → ");
    return [`${now.criterion} ${values}${was.passed && !now.passed && decider !== "person" ? " (broke)" : ""}`];
  });
  return listed(changes);
}

function isWithinGoal({ type }: LedgerEvent): boolean {
  return ["state.assessed", "eval.made", "intent.created", "plan.created", "sprint.closed"].includes(type);
}

function toneOf({ type, actor }: LedgerEvent): Tone | undefined {
  const tones: Partial<Record<LedgerEvent["type"], Tone>> = {
    "goal.derived": "strong",
    "goal.met": "good",
    "goal.retired": "bad",
    "eval.made": "faint",
    "intent.created": "faint",
    "plan.created": "faint",
  };
  return actor.role === "human" ? "warn" : Object.hasOwn(tones, type) ? tones[type] : undefined;
}
