import { RefusalError } from "@mission-ledger/core/problem";
import { continueGoal } from "@mission-ledger/session/gates";
import { readGoalFile, restatedText } from "@mission-ledger/session/goal-text";
import { progressText } from "@mission-ledger/session/goal-view";
import { howToGoOn } from "@mission-ledger/session/notices";
import type { SessionState } from "@mission-ledger/session/state";
import type { TypedCommand } from "@mission-ledger/session/typed-command";
import { readText } from "@mission-ledger/system/files";
import { approve, listedChecks } from "../approval.ts";
import { clear, resume, set } from "../goal/goal.ts";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { hasJudge, LARGEST_FILE_BYTES } from "../settings.ts";
import { wasInterruptedSince } from "../transcript.ts";
import type { HookAnswer, HookInput } from "./input.ts";
import { attach, INTERRUPTED, pause, settle, withGrade } from "./turn.ts";

// What the person asks for, in a prompt or a goal file. It is apart from turn.ts so that a stop loads none of it.

const ADD_OPTIONS =
  "The hook set only the text. If the goal needs checks, a budget or a scope, set it again with them before you start.";

/** A turn that was cut off never reached the stop hook, so it is ended when the next one begins. */
export async function onPrompt(
  session: Session,
  input: HookInput,
  typed: TypedCommand | undefined,
): Promise<HookAnswer> {
  if (typed?.name === "unclear") return { refusal: typed.question };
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
    case "approve": {
      const checks = await approve(session);
      const go = before.goal?.state === "active" ? "Say so, and go on with the goal." : "Say so, and stop.";
      return done(`The goal's checks may run: ${listedChecks(checks) || "it has none"}. ${go}`);
    }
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
