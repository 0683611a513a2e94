import type { DataOf } from "@mission-ledger/session/events";
import { accept, event, note, pauseGoal } from "@mission-ledger/session/gates";
import { continuationLine, continuationText } from "@mission-ledger/session/goal-text";
import { gradeText } from "@mission-ledger/session/goal-view";
import { clipped, DRIFT } from "@mission-ledger/session/notices";
import type { SessionState, StandingGoal, Waiting } from "@mission-ledger/session/state";
import {
  type Evidence,
  endTurn,
  goalAtStake,
  questionIn,
  type StopFacts,
  type TurnEnding,
} from "@mission-ledger/session/stop";
import { commandIn } from "@mission-ledger/session/typed-command";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { callsOffset } from "../calls.ts";
import { askJudge, firstFailing } from "../checks.ts";
import { beginWatchingFiles, treeOf, writeGoalFile } from "../files.ts";
import { keepMessage } from "../last-message.ts";
import { record } from "../record.ts";
import { markOpen, type Session } from "../session.ts";
import { hasJudge, userSettings } from "../settings.ts";
import { type HookAnswer, type HookInput, isAttached } from "./input.ts";
import { beganBefore, continuesOnContext, isBrief, queuedSince } from "./transcript.ts";

export const INTERRUPTED = { reason: "You interrupted the agent.", cause: "interrupt" } as const;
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
  const state = await session.ledger.state();
  if (!continues || !state.goal) {
    const graded = await (await import("../goal.ts")).gradeIfEnded(session, state, input.lastMessage);
    return { notices: withGrade(notices, tellsEnd, graded) };
  }
  const continuation = isBrief(input, state.goal)
    ? continuationLine(state.goal)
    : continuationText(state.goal, hasJudge());
  return { continuation, isCalm: continuesOnContext(input), notices };
}

export function withGrade(notices: string[], tellsEnd: boolean, state: SessionState): string[] {
  const grade = tellsEnd ? gradeText(state) : undefined;
  return grade ? [...notices, grade] : notices;
}

export function pause(session: Session, why: DataOf<"goal.paused">): Promise<SessionState> {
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
  await (await import("../archive.ts")).archiveEnded(session);
  return {};
}

/** The agent is held only once the ledger has the turn, so a ledger that can't be written can't loop. */
export async function settle(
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
