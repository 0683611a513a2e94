import { restatedText } from "@mission-ledger/session/goal-text";
import { quoted } from "@mission-ledger/session/notices";
import { isUnfinished } from "@mission-ledger/session/state";
import { listSessions } from "../resolve.ts";
import type { Session } from "../session.ts";
import { hasJudge } from "../settings.ts";
import type { HookAnswer, HookInput } from "./input.ts";
import { isAttached } from "./input.ts";

const MOST_STRANDED = 3;

export async function onStart(session: Session, input: HookInput): Promise<HookAnswer> {
  const state = await session.ledger.state();
  if (state.id !== null && !isAttached(state, input)) await (await import("./turn.ts")).attach(session, input);
  if (state.goal) return isUnfinished(state) ? { context: restatedText(state.goal, hasJudge()) } : {};
  return input.source === "startup" || input.source === undefined ? {} : { notices: await stranded(session) };
}

/** Only the person is told: which conversation a goal belongs to is not for the agent to guess. */
async function stranded({ root }: Session): Promise<string[]> {
  const { sessions } = await listSessions(root);
  return sessions
    .flatMap(({ id, state }) => (state.goal && isUnfinished(state) ? { id, goal: state.goal } : []))
    .slice(-MOST_STRANDED)
    .map(
      ({ id, goal }) =>
        `Session ${id} has an unfinished goal: ${quoted(goal.text)}. If it belongs to this conversation, use /mission resume --from ${id}`,
    );
}
