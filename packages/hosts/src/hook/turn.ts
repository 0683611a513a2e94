import { RefusalError } from "@mission-ledger/core/problem";
import type { DataOf } from "@mission-ledger/session/events";
import { accept, continueGoal, event, note, pauseGoal } from "@mission-ledger/session/gates";
import { continuationLine, continuationText, readGoalFile, restatedText } from "@mission-ledger/session/goal-text";
import { gradeText, progressText } from "@mission-ledger/session/goal-view";
import { clipped, DRIFT, howToGoOn } from "@mission-ledger/session/notices";
import type { SessionState, StandingGoal, Waiting } from "@mission-ledger/session/state";
import {
  type Evidence,
  endTurn,
  goalAtStake,
  questionIn,
  type StopFacts,
  type TurnEnding,
} from "@mission-ledger/session/stop";
import { commandIn, type TypedCommand } from "@mission-ledger/session/typed-command";
import { readText } from "@mission-ledger/system/files";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { archiveEnded } from "../archive.ts";
import { callsOffset } from "../calls.ts";
import { askJudge, firstFailing } from "../checks.ts";
import { beginWatchingFiles, treeOf, writeGoalFile } from "../files.ts";
import { clear, gradeIfEnded, resume, set } from "../goal.ts";
import { keepMessage } from "../intent/goal-contract.ts";
import { record } from "../record.ts";
import { markOpen, type Session } from "../session.ts";
import { hasJudge, LARGEST_FILE_BYTES, userSettings } from "../settings.ts";
import { type HookAnswer, type HookInput, isAttached } from "./input.ts";
import { beganBefore, continuesOnContext, isBrief, queuedSince, wasInterruptedSince } from "./transcript.ts";

const INTERRUPTED = { reason: "You interrupted the agent.", cause: "interrupt" } as const;
const ADD_OPTIONS =
  "The hook set only the text. If the goal needs checks, a budget or a scope, set it again with them before you start.";
const LONGEST_ERROR = 200;
/** These end the conversation, so it is no use holding them back for the goal. */
const LEAVES = /^\s*\/(?:clear|exit|quit)\b/;

export async function onStop(session: Session, input: HookInput): Promise<HookAnswer> {
  await attach(session, input);
  if (goalAtStake(await session.ledger.state())) keepMessage(session, input.lastMessage);
  const { continues, notices, tellsEnd } = await settle(session, async (state) => {
    const goal = goalAtStake(state);
    return goal && observe(session, goal, input);
  });
  const state = await gradeIfEnded(session, await session.ledger.state(), input.lastMessage);
  if (!continues || !state.goal) return { notices: withGrade(notices, tellsEnd, state) };
  const continuation = isBrief(input, state.goal)
    ? continuationLine(state.goal)
    : continuationText(state.goal, hasJudge());
  return { continuation, isCalm: continuesOnContext(input), notices };
}

function withGrade(notices: string[], tellsEnd: boolean, state: SessionState): string[] {
  const grade = tellsEnd ? gradeText(state) : undefined;
  return grade ? [...notices, grade] : notices;
}

/** A turn that was cut off never reached the stop hook, so it is ended when the next one begins. */
export async function onPrompt(
  session: Session,
  input: HookInput,
  typed: TypedCommand | undefined,
): Promise<HookAnswer> {
  const { goal } = await session.ledger.state();
  const decides = typed && ["set", "pause", "resume", "clear", "plan"].includes(typed.name);
  if (!decides && goal?.state === "active" && wasInterruptedSince(input, goal.updatedAt))
    await pause(session, INTERRUPTED);
  if (!typed && goal?.pausedBy === "error") await record(session, continueGoal);
  let context: string | undefined;
  try {
    context = typed && (await carryOut(session, typed));
  } catch (error) {
    if (error instanceof RefusalError) return { refusal: error.message };
    throw error;
  }
  if ((await session.ledger.state()).id === null) return { context };
  await attach(session, input);
  const { notices, tellsEnd } = await settle(session);
  return { context, notices: withGrade(notices, tellsEnd, await session.ledger.state()) };
}

/**
 * Does what the person typed, since the agent may be denied the command, and says so to the agent. A typed goal brings
 * no checks: a prompt can also come from a wake-up that the agent scheduled, and a check is a command.
 */
async function carryOut(session: Session, typed: TypedCommand): Promise<string | undefined> {
  const done = (what: string): string =>
    `The hook has carried out the user's /mission ${typed.name}, so don't repeat it. ${what}`;
  const onward = ({ goal }: SessionState): string => {
    if (!goal) return done("There is no goal. Say so, and stop.");
    if (goal.state === "active") return done(restatedText(goal, hasJudge()));
    return done(
      `The goal is ${progressText(goal)}. Say so, and stop.${goal.state === "achieved" ? "" : ` Tell the user: ${howToGoOn(undefined)}`}`,
    );
  };
  const before = await session.ledger.state();
  switch (typed.name) {
    case "set":
      return `${onward(await set(session, { text: typed.text, typed: true }))}\n\n${ADD_OPTIONS}`;
    case "resume":
      return onward(before.goal || typed.from ? await resume(session, typed.from) : before);
    case "continue":
      return onward(before.goal ? await record(session, continueGoal) : before);
    case "pause":
      await pause(session, { reason: "" });
      return done("Don't work on the goal. Say so in a few words, and stop.");
    case "plan":
      // Or the agent would be sent back to the work that the mission is to do.
      await pause(session, { reason: "It is being made a mission." });
      return undefined;
    case "clear":
      await clear(session);
      return done("There is no goal now. Say so in a few words, and stop.");
    default:
      return typed.name === "status" && before.goal?.waiting?.for === "answer"
        ? `Your question is still open. End this turn with it again: QUESTION: ${before.goal.waiting.detail}`
        : undefined;
  }
}

function pause(session: Session, why: DataOf<"goal.paused">): Promise<SessionState> {
  return record(session, (state, write) => (state.goal ? pauseGoal(state, write, why) : accept()));
}

export async function onInterrupt(session: Session): Promise<HookAnswer> {
  await pause(session, INTERRUPTED);
  return { notices: (await settle(session)).notices };
}

/** An API error ended the turn. Claude Code shows nothing of this hook's answer, so the notice is also kept for the next. */
export async function onFailure(session: Session, { host, lastMessage, isSubagent }: HookInput): Promise<HookAnswer> {
  if (isSubagent || (await session.ledger.state()).goal?.state !== "active") return {};
  const error = clipped(maskSecrets(lastMessage), LONGEST_ERROR).replace(/^API Error:? ?|\.$/g, "");
  const { untold } = await pause(session, {
    reason: `An API error ended the turn${error && `: ${error}`}.`,
    cause: "error",
  });
  if (host !== "claude") return { notices: (await settle(session)).notices };
  return { notices: untold.map(({ text }) => text), alert: "An API error has paused the goal." };
}

/** At once, since the turn may have hours to go. */
export async function tellDrift(session: Session): Promise<string[]> {
  let notices: string[] = [];
  await record(session, ({ untold }, write) => {
    notices = untold.filter(({ kind }) => kind === DRIFT).map(({ text }) => text);
    return accept({ ...event(write, "person.told", {}), ignorable: true });
  });
  return notices;
}

/** The wait that the agent asked an extension for is over. Its turn was counted when it stopped. */
export async function onWake({ ledger }: Session): Promise<HookAnswer> {
  const { goal } = await ledger.state();
  return goal?.state === "active" ? { context: continuationText(goal, hasJudge()) } : {};
}

export async function onEnd(session: Session, { reason }: HookInput): Promise<HookAnswer> {
  await record(session, (state, write) =>
    state.hasLeft ? accept() : accept(event(write, "session.left", { reason })),
  );
  await archiveEnded(session);
  return {};
}

/** The agent is held only once the ledger has the turn, so a ledger that can't be written can't loop. */
async function settle(
  session: Session,
  factsOf?: (state: SessionState) => Promise<StopFacts | undefined>,
): Promise<TurnEnding> {
  let ending: TurnEnding = { events: [], continues: false, notices: [], tellsEnd: false };
  await record(session, async (state, write, now) => {
    ending = endTurn(state, write, await factsOf?.(state), now);
    return accept(...ending.events);
  });
  return ending;
}

async function observe(session: Session, goal: StandingGoal, input: HookInput): Promise<StopFacts> {
  const before = await treeOf(session.root);
  const evidence = await evidenceOf(session, goal, input);
  // Read after the checks, which may have taken minutes.
  const queue = queuedSince(input, goal.activeSince);
  const isCommand = (text: string): boolean => commandIn(text) !== undefined || LEAVES.test(text);
  return {
    evidence,
    callsOffset: callsOffset(session),
    changedFiles: before === undefined || before !== goal.continuations.at(-1)?.tree,
    // What the checks write is not the agent's work.
    tree: evidence.from === "none" ? before : await treeOf(session.root),
    willWake: input.willWake,
    waiting: waitingOf(goal, input),
    queued: queue.some((text) => commandIn(text)?.name === "pause")
      ? "pause"
      : queue.some(isCommand)
        ? "command"
        : undefined,
  };
}

function waitingOf({ jobsSince }: StandingGoal, input: HookInput): Waiting | undefined {
  const question = questionIn(input.lastMessage);
  if (question) return { for: "answer", detail: note(maskSecrets(question)) };
  const jobs = input.jobs.filter(({ id }) => !beganBefore(input, id, jobsSince));
  const detail = note(maskSecrets(jobs.map(({ description }) => description).join(", ")));
  return jobs.length > 0 ? { for: "job", detail } : undefined;
}

async function evidenceOf({ root }: Session, goal: StandingGoal, { lastMessage }: HookInput): Promise<Evidence> {
  const failing = await firstFailing(goal.checks, root);
  const judge = failing || goal.checksDecide ? undefined : userSettings().judge;
  if (judge !== undefined) return askJudge(judge, root, goal.text, lastMessage);
  return goal.checks.length > 0 ? { from: "checks", failing } : { from: "none" };
}

export async function attach(session: Session, input: HookInput): Promise<void> {
  const did = { open: false, attach: false };
  const state = await record(session, (before, write) => {
    did.open = before.id === null;
    did.attach = !isAttached(before, input);
    const data = { host: input.host, transcript: input.transcript ?? undefined };
    return did.attach ? accept(event(write, "session.attached", data)) : accept();
  });
  markOpen(session);
  if (did.open) await beginWatchingFiles(session);
  if (did.attach) writeGoalFile(session, state);
}

/** Returns why the file was left alone, if it was. */
export async function adoptGoalFile(session: Session, input: HookInput, path: string): Promise<string[]> {
  const read = readText(path, LARGEST_FILE_BYTES) ?? { text: "" };
  if ("error" in read) return [`${path} ${read.error}.`];
  const terms = readGoalFile(read.text);
  if (!terms) return [];
  try {
    await set(session, terms);
  } catch (error) {
    if (error instanceof RefusalError) return [`The goal in ${path} was not adopted. ${error.message}`];
    throw error;
  }
  await attach(session, input);
  return [];
}
