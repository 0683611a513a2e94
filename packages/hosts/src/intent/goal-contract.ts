import { present } from "@mission-ledger/core/gates/gate";
import { cut } from "@mission-ledger/core/words";
import { newIntent, type SessionContract } from "@mission-ledger/session/contracts";
import { type GoalWork, goalEnding, lastChange } from "@mission-ledger/session/intent/goal";
import { scoreContract } from "@mission-ledger/session/intent/score";
import { slugOf } from "@mission-ledger/session/slug";
import type { SessionState, StandingGoal } from "@mission-ledger/session/state";
import { callTimes } from "../calls.ts";
import { changedFiles, fromRoot, WHOLE_GOAL } from "../files.ts";
import { asJournal, forgetMessage, keptMessage } from "../last-message.ts";
import { record } from "../record.ts";
import { inScope } from "../scope.ts";
import type { Session } from "../session.ts";
import { commitsSince, headIn } from "./commits.ts";

const TARGET_LENGTH = 500;

/** Call it just after a goal is set. One that carries on the work of an `earlier` contract begins where that did. */
export async function openGoalContract(session: Session, earlier: SessionContract | null): Promise<void> {
  forgetMessage(session);
  const head = earlier ? (earlier.head ?? undefined) : await headIn(session.root);
  await record(session, ({ goal, host }, write, now) => {
    if (!goal) return { ok: true, events: [] };
    const stated = { harness: host, task_id: slugOf(goal.text), target: cut(goal.text, TARGET_LENGTH) };
    const intent = newIntent(session.id, earlier?.intent.created_at ?? now, stated);
    const data = present({ origin: "goal" as const, intent, head });
    return { ok: true, events: [write({ role: "session" }, "contract.opened", data)] };
  });
}

/**
 * Grades the goal as it stands. Call it after the goal or the session ends, and before the goal is replaced or cleared.
 * Calling it again changes nothing, unless the goal's state has moved or this is the message that ended it.
 * Until there is one, that of the latest stop is the journal.
 */
export async function scoreGoalContract(session: Session, lastMessage?: string): Promise<void> {
  const message = asJournal(lastMessage);
  const kept = keptMessage(session);
  await record(session, async (state, write) => {
    const {
      goal,
      closed,
      contracts: { goal: contract },
    } = state;
    if (!goal || !contract) return { ok: true, events: [] };
    const isSettled =
      goal.state !== "active" &&
      contract.outcome?.task_state_change === lastChange(goal, closed) &&
      (message === undefined || (contract.journal !== null && kept === undefined));
    if (isSettled) return { ok: true, events: [] };
    const work = await workOn(session, state, goal, contract);
    const journal = message ?? kept ?? contract.journal ?? undefined;
    const known = goalEnding(goal, state, work);
    const outcome = scoreContract(contract.intent, { journal, commits: work.commits, known });
    const data = present({ contract: contract.id, outcome, journal });
    return { ok: true, events: [write({ role: "session" }, "contract.scored", data)] };
  });
  if (message !== undefined) forgetMessage(session);
}

async function workOn(
  session: Session,
  state: SessionState,
  { scope }: StandingGoal,
  { intent: { created_at: since }, head }: SessionContract,
): Promise<GoalWork> {
  const { root } = session;
  const commits = await commitsSince(root, { since, head, of: { session, state } });
  const [own, others] = [await fromRoot(root, commits?.paths ?? []), await fromRoot(root, commits?.othersPaths ?? [])];
  const watched = (await changedFiles(session, WHOLE_GOAL))?.filter((path) => !others.includes(path));
  const changed = watched && [...new Set([...own, ...watched])];
  const hasCalledTools = callTimes(session, since).length > 0;
  return { commits, changed, inScope: changed?.filter(inScope(scope)) ?? [], hasCalledTools };
}
