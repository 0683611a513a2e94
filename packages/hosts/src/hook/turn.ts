import { questionIn } from "@mission-ledger/core/question";
import { doubtOfChecks, doubtOfJudge } from "@mission-ledger/session/doubt";
import type { DataOf } from "@mission-ledger/session/events";
import { accept, event, note, pauseGoal } from "@mission-ledger/session/gates";
import { continuationLine, continuationText } from "@mission-ledger/session/goal-text";
import { gradeText } from "@mission-ledger/session/goal-view";
import { clipped, DRIFT } from "@mission-ledger/session/notices";
import type { SessionState, StandingGoal, Waiting } from "@mission-ledger/session/state";
import { type Evidence, endTurn, goalAtStake, type StopFacts, type TurnEnding } from "@mission-ledger/session/stop";
import { commandIn } from "@mission-ledger/session/typed-command";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { approvalRequest, approvedChecks } from "../approval.ts";
import { callsOffset } from "../calls.ts";
import { askJudge, firstFailing } from "../checks.ts";
import { beginWatchingFiles, treeOf, writeGoalFile } from "../files.ts";
import { keepMessage } from "../last-message.ts";
import { record } from "../record.ts";
import { markOpen, type Session } from "../session.ts";
import { hasJudge, userSettings } from "../settings.ts";
import { beganBefore, continuesOnContext, isBrief, isPlanning, queuedSince } from "../transcript.ts";
import { type HookAnswer, type HookInput, isAttached } from "./input.ts";

export const INTERRUPTED = { reason: "You interrupted the agent.", cause: "interrupt" } as const;
const LONGEST_ERROR = 200;
/** These end the conversation, so it is no use holding them back for the goal. */
const LEAVES = /^\s*\/(?:clear|exit|quit)\b/;

export async function onStop(session: Session, input: HookInput): Promise<HookAnswer> {
  await attach(session, input);
  if (isPlanning(input)) return { notices: (await settle(session)).notices };
  if (goalAtStake(await session.ledger.state())) keepMessage(session, input.lastMessage);
  // If another process writes first, the stop is decided again. There is no time to run the checks again too.
  const runs = new Map<string | undefined, Promise<Run>>();
  const { continues, notices, tellsEnd } = await settle(session, async (state) => {
    const goal = goalAtStake(state);
    if (!goal) return undefined;
    const run = runs.get(state.contracts.goal?.id) ?? runChecks(session, state, goal, input);
    runs.set(state.contracts.goal?.id, run);
    return observe(session, state, goal, input, await run);
  });
  const state = await session.ledger.state();
  if (runs.size > 0) notices.push(...(await askForApproval(session)));
  if (!continues || !state.goal) {
    const graded = await (await import("../goal/goal.ts")).gradeIfEnded(session, state, input.lastMessage);
    return { notices: withGrade(notices, tellsEnd, graded) };
  }
  const continuation = isBrief(input, state.goal)
    ? continuationLine(state.goal)
    : continuationText(state.goal, hasJudge());
  return { continuation, isCalm: continuesOnContext(input), notices };
}

export async function askForApproval(session: Session): Promise<string[]> {
  const request = await approvalRequest(session, await session.ledger.state());
  return request ? [request] : [];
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
    return accept(event(write, "person.told", {}));
  });
  return notices;
}

/** The wait that the agent asked an extension for is over. Its turn was counted when it stopped. */
export async function onWake({ ledger }: Session): Promise<HookAnswer> {
  const { goal } = await ledger.state();
  const goesOn = goal?.state === "active" && goal.waiting?.for !== "answer";
  return goesOn ? { context: continuationText(goal, hasJudge()) } : {};
}

export async function onEnd(session: Session, { reason }: HookInput): Promise<HookAnswer> {
  await record(session, (state, write) =>
    state.hasLeft ? accept() : accept(event(write, "session.left", { reason })),
  );
  await (await import("../goal/archive.ts")).archiveEnded(session);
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

/** What the checks or the judge said, and the files before and after: what they write is not the agent's work. */
interface Run {
  evidence: Evidence;
  before: string | undefined;
  after: string | undefined;
}

async function runChecks(session: Session, state: SessionState, goal: StandingGoal, input: HookInput): Promise<Run> {
  const before = await treeOf(session.root);
  const evidence = await evidenceOf(session, state, goal, input);
  return { evidence, before, after: evidence.from === "none" ? before : await treeOf(session.root) };
}

function observe(
  session: Session,
  state: SessionState,
  goal: StandingGoal,
  input: HookInput,
  { evidence, before, after }: Run,
): StopFacts {
  // Read after the checks, which may have taken minutes.
  const queue = queuedSince(input, goal.activeSince);
  const isCommand = (text: string): boolean => commandIn(text) !== undefined || LEAVES.test(text);
  return {
    evidence,
    doubt:
      evidence.from === "command"
        ? doubtOfJudge(state, input.lastMessage)
        : doubtOfChecks(state, input.lastMessage, before),
    callsOffset: callsOffset(session),
    changedFiles: before === undefined || before !== goal.continuations.at(-1)?.tree,
    tree: after,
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

async function evidenceOf(
  session: Session,
  state: SessionState,
  goal: StandingGoal,
  { lastMessage }: HookInput,
): Promise<Evidence> {
  const { root } = session;
  const commands = await approvedChecks(session, state);
  if (!commands) return { from: "none" };
  const failing = await firstFailing(commands, root);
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
