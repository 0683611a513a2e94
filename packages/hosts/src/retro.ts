import { problem, RefusalError } from "@mission-ledger/core/problem";
import { accept, event } from "@mission-ledger/session/gates";
import { builtInPrompt, retroText } from "@mission-ledger/session/retro-text";
import {
  DEFAULT_SCHEDULES,
  type DueRetro,
  MINI,
  retroName,
  type Schedule,
  type Segment,
  schedulesOf,
} from "@mission-ledger/session/schedule";
import type { SessionState } from "@mission-ledger/session/state";
import { readText } from "@mission-ledger/system/files";
import { readCalls, retroDue } from "./calls.ts";
import { changedFiles, goalFilePath, writeGoalFile } from "./files.ts";
import { sprintGoal } from "./mission.ts";
import { record } from "./record.ts";
import { inScope } from "./scope.ts";
import { localZone, type Session } from "./session.ts";
import { LARGEST_FILE_BYTES } from "./settings.ts";

export interface Retro {
  name: string;
  from: string;
  to: string;
  calls: number;
  text: string;
}

export interface Delivery {
  retro: Retro;
  warnings: string[];
}

/** Of several processes that ask at once, only the one whose line goes into the ledger gets the retro. */
export async function fireRetro(
  session: Session,
  listed: Schedule[] | undefined,
  longest?: number,
): Promise<Delivery | undefined> {
  const fired: { due?: DueRetro | undefined; name: string } = { name: "" };
  const state = await record(session, (before, write) => {
    fired.due = retroDue(session, before, listed);
    if (!fired.due) return accept();
    fired.name = retroName(before, fired.due.schedule);
    return accept(event(write, "retro.fired", { ...summary(fired.name, fired.due), covered: fired.due.covered }));
  });
  const { due, name } = fired;
  if (!due) return undefined;
  const all = schedulesOf(state, listed).map((schedule) => schedule.name);
  const changed = await changedFiles(session, due.schedule.name, {
    all,
    covered: due.covered.map((covered) => covered.name),
  });
  return deliver(session, state, name, due, changed, longest);
}

/** Over the last interval up to now. The schedule goes on as if nobody had asked. */
export async function retroNow(session: Session, listed: Schedule[] | undefined, name: string): Promise<Delivery> {
  const known = [...(listed ?? []), ...DEFAULT_SCHEDULES];
  const named = (wanted: string): Schedule | undefined => known.find((schedule) => schedule.name === wanted);
  const schedule = named(name) ?? (name === "full" ? named(MINI.name) : undefined);
  if (!schedule) {
    const names = new Set([...known.map((other) => other.name), "full"]);
    throw new RefusalError(problem("unknown-retro", `No retro is named ${name}. There are: ${[...names].join(", ")}.`));
  }
  const to = Date.parse(session.now());
  const from = to - schedule.intervalMs;
  const calls = [...readCalls(session, 0)].filter(({ at }) => at >= from && at <= to);
  const state = await session.ledger.state();
  return deliver(session, state, name, { schedule, from, to, calls }, await changedFiles(session, schedule.name));
}

function summary(name: string, { from, to, calls }: Segment): Omit<Retro, "text"> {
  return { name, from: new Date(from).toISOString(), to: new Date(to).toISOString(), calls: calls.length };
}

async function deliver(
  session: Session,
  state: SessionState,
  name: string,
  segment: Segment,
  changed: string[] | undefined,
  longest = Number.POSITIVE_INFINITY,
): Promise<Delivery> {
  writeGoalFile(session, state);
  const { goal, transcript } = state;
  const isInside = inScope(goal?.scope ?? []);
  const files = changed && { changed, outOfScope: changed.filter((path) => !isInside(path)) };
  const goalFile = (!goal && process.env.MISSION_BRIEF) || goalFilePath(session, state);
  const parts = { ...segment, goal, sprintGoal: await sprintGoal(session.root), transcript, goalFile, files };
  const textWith = (prompt: string): string => retroText({ ...parts, prompt }, Date.parse(session.now()), localZone);

  const path = name === segment.schedule.name ? segment.schedule.prompt : undefined;
  const own = path === undefined ? undefined : (readText(path, LARGEST_FILE_BYTES) ?? { error: "is missing" });
  const prompt = own && "text" in own ? own.text.replace(/\r\n?/g, "\n").trim() : "";
  const fault = own && !prompt && ("error" in own ? own.error : "is empty");
  const warnings = fault ? [`The ${name} retro's prompt ${path} ${fault}. The built-in one was used.`] : [];
  const whole = textWith(prompt || builtInPrompt(name));
  const text =
    prompt && whole.length > longest ? textWith(`Read ${path} now, and do the retro that it describes.`) : whole;
  return { retro: { ...summary(name, segment), text }, warnings };
}
