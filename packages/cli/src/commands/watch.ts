import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { oneLine, plainJson } from "@mission-ledger/core/plain";
import { followHistory } from "@mission-ledger/engine/read-history";
import { sprintName } from "@mission-ledger/views/sprint-facts";
import { type Status, status } from "@mission-ledger/views/status";
import { verdictOf } from "@mission-ledger/views/status-words";
import { RunStory } from "@mission-ledger/views/terminal/run-story";
import { liveText, statusText } from "@mission-ledger/views/terminal/status-text";
import { type Call, UsageError } from "../call.ts";
import { readerFor } from "../open.ts";
import { print } from "../output.ts";
import { stdoutScreen } from "../screen.ts";
import type { Answer } from "../spec.ts";

const POLL_MS = 500;
/** `mission run & mission watch` may look before the new run has replaced the traces of a dead one. */
const STARTING_MS = 3000;

/** Each gives false once nobody is reading. */
interface Display {
  show(lines: string[], current: Status): boolean;
  close(): void;
}

export async function watch(call: Call): Promise<Answer> {
  if (call.flag("web")) return (await import("../serve.ts")).serve(call);
  if (call.flag("port")) throw new UsageError("--port goes with --web.");
  const { source } = await readerFor(call);
  const [follower, story] = [followHistory(source), new RunStory()];
  story.catchUp((await source.next()).state);
  await follower.poll();
  const display = call.json
    ? jsonLines()
    : isatty(1) && process.env.TERM !== "dumb"
      ? await panel(call)
      : await plainLines();
  let mayBeStartingUntil = Date.now() + STARTING_MS;
  try {
    for (; ; await sleep(POLL_MS)) {
      // The run is looked at first, so that what is read next holds the last lines of one that has ended.
      const local = await source.local(story.state ?? { sprints: [] });
      const lines = story.tell((await follower.poll()).events);
      const { state, step } = await source.next();
      story.catchUp(state);
      const current = status(state, step, local);
      const isAlive = current.run?.state === "alive";
      if (isAlive) mayBeStartingUntil = 0;
      const isSettled = step.action === "DONE" || step.action === "BLOCKED";
      const isInterrupted = verdictOf(current).word === "Interrupted" && Date.now() > mayBeStartingUntil;
      const isOver = !isAlive && (isSettled || isInterrupted);
      if (isOver && call.json) return { json: current };
      if (isOver) return { text: [...lines, ...story.flush(), statusText(current, await stdoutScreen())].join("\n") };
      if (!display.show(lines, current)) return {};
    }
  } finally {
    display.close();
  }
}

function jsonLines(): Display {
  let shown = "";
  return {
    show(_lines, current): boolean {
      const [before, line] = [shown, plainJson(current)];
      shown = line;
      return line === before || print(line);
    },
    close: () => undefined,
  };
}

async function panel(call: Call): Promise<Display> {
  const { Panel } = await import("../live.ts");
  const drawn = new Panel(process.stdout);
  return {
    show(lines, current): boolean {
      if (lines.length > 0) drawn.clear();
      const isRead = lines.every(print);
      drawn.draw((screen) => liveText(current, call.now(), screen));
      return isRead;
    },
    close: () => drawn.clear(),
  };
}

/** The status once, then the story, and each agent's actions as they come. */
async function plainLines(): Promise<Display> {
  const screen = await stdoutScreen();
  let told: Set<string> | undefined;
  return {
    show(lines, current): boolean {
      const doing = (current.sprints ?? []).flatMap(({ id, gap, recentActivity = ["open"] }) =>
        recentActivity.map((action) => oneLine(`Sprint ${sprintName({ sprint: id, gap })}: ${action}`)),
      );
      const facts = [
        ...(current.run
          ? [current.run.state === "alive" ? "A run is at work." : "No run is at work here. Waiting for one."]
          : []),
        ...doing,
      ];
      const news = told ? facts.filter((fact) => !told?.has(fact)) : [`${statusText(current, screen)}\n`, ...doing];
      told = new Set(facts);
      return [...lines, ...news].every(print);
    },
    close: () => undefined,
  };
}
