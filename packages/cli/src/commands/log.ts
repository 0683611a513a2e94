import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { unknownProblem } from "@mission-ledger/core/goal";
import { plainJson } from "@mission-ledger/core/plain";
import { RefusalError } from "@mission-ledger/core/problem";
import { resolveId } from "@mission-ledger/core/references";
import { eventData } from "@mission-ledger/core/schema/events";
import { POLL_MS } from "@mission-ledger/system/pause";
import type { History } from "@mission-ledger/views/history/history";
import { isSince } from "@mission-ledger/views/history/moment";
import { eventsOfGoal } from "@mission-ledger/views/history/subjects";
import { Story } from "@mission-ledger/views/terminal/story";
import { closest } from "fastest-levenshtein";
import type { Call } from "../call.ts";
import { UsageError } from "../call.ts";
import { Follower } from "../follow.ts";
import { print, say } from "../output.ts";
import { pointOf } from "../point.ts";
import { readHistory } from "../read-history.ts";
import { readSource } from "../read-source.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

export async function log(call: Call): Promise<Answer> {
  const filterFor = filterOf(call);
  const source = await readSource(call);
  const story = new Story(await stdoutScreen());
  let told = 0;
  /** False once nobody is reading. */
  const show = (history: History, events: LedgerEvent[]): boolean => {
    const isWanted = filterFor(history);
    return events.every((event) => {
      if (!isWanted(event)) {
        story.passOver(history, event);
        return true;
      }
      told += 1;
      return print(call.json ? plainJson(event) : story.tell(history, event).join("\n"));
    });
  };
  if (call.flag("follow")) {
    const follower = new Follower(source);
    let news = await follower.poll();
    while (show(news.history, news.events)) {
      do news = await sleep(POLL_MS).then(() => follower.poll());
      while (news.events.length === 0);
    }
  } else {
    const history = await readHistory(source);
    show(history, history.events);
    if (told === 0 && !call.json) say(history.events.length === 0 ? "The ledger is empty." : "No event matches.");
  }
  return {};
}

function filterOf(call: Call): (history: History) => (event: LedgerEvent) => boolean {
  const since = pointOf(call, "since");
  const types = call.all("type").flatMap((list) => list.split(",").map(knownType));
  const goal = call.text("goal")?.trim();
  return (history) => {
    const ofGoal = goal === undefined ? undefined : eventsOfGoal(history, goalId(history, goal));
    return (event) =>
      (since === undefined || isSince(since, event)) &&
      (types.length === 0 || types.some((type) => isOfType(event.type, type))) &&
      (ofGoal?.has(event.id) ?? true);
  };
}

/** `goal` stands for every `goal.` type. */
function isOfType(type: string, wanted: string): boolean {
  return `${type.toLowerCase()}.`.startsWith(`${wanted}.`);
}

function knownType(typed: string): string {
  const wanted = typed
    .trim()
    .toLowerCase()
    .replace(/\.\*?$/, "");
  const known = Object.keys(eventData);
  if (isOfType(wanted, "x") || known.some((type) => isOfType(type, wanted))) return wanted;
  throw new UsageError(`"${typed}" is not a type of event. Did you mean ${closest(wanted, known)}?`);
}

function goalId({ goals }: History, reference: string): string {
  const id = resolveId(reference, goals.keys()) ?? unknownProblem("goal", reference);
  if (typeof id !== "string") throw new RefusalError(id);
  return id;
}
