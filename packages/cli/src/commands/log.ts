import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { plainJson } from "@mission-ledger/core/plain";
import { followHistory, readHistory } from "@mission-ledger/engine/read-history";
import type { History } from "@mission-ledger/views/history/history";
import { Story } from "@mission-ledger/views/terminal/story";
import type { Call } from "../call.ts";
import { filterOf } from "../log-filter.ts";
import { readerFor } from "../open.ts";
import { print, say } from "../output.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

const POLL_MS = 250;

export async function log(call: Call): Promise<Answer> {
  const filterFor = filterOf(call);
  const { source } = await readerFor(call);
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
    const follower = followHistory(source);
    let news = await follower.poll();
    while (show(news.value, news.events)) {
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
