import { rmSync } from "node:fs";
import { join } from "node:path";
import { present } from "@mission-ledger/core/gates/gate";
import { cut } from "@mission-ledger/core/words";
import { newIntent } from "@mission-ledger/session/intent/contracts";
import { goalEnding, slugOf } from "@mission-ledger/session/intent/goal";
import { scoreContract } from "@mission-ledger/session/intent/score";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { commitsSince, headIn } from "./commits.ts";

export { keepGrades } from "./grades.ts";

const TARGET_LENGTH = 500;

/** Call it just after a goal is set. */
export async function openGoalContract(session: Session): Promise<void> {
  forgetMessage(session);
  const head = headIn(session.root);
  await record(session, ({ goal, host }, write, now) => {
    if (!goal) return { ok: true, events: [] };
    const stated = { harness: host, task_id: slugOf(goal.text), target: cut(goal.text, TARGET_LENGTH) };
    const data = present({ origin: "goal" as const, intent: newIntent(session.id, now, stated), head });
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
  await record(session, ({ goal, closed, contracts: { goal: contract } }, write) => {
    if (!goal || !contract) return { ok: true, events: [] };
    const isSettled =
      goal.state !== "active" &&
      contract.outcome?.task_state_change === goalEnding(goal, closed, undefined).change &&
      (message === undefined || (contract.journal !== null && kept === undefined));
    if (isSettled) return { ok: true, events: [] };
    const commits = commitsSince(session.root, { since: contract.intent.created_at, head: contract.head });
    const journal = message ?? kept ?? contract.journal ?? undefined;
    const outcome = scoreContract(contract.intent, { journal, commits, known: goalEnding(goal, closed, commits) });
    const data = present({ contract: contract.id, outcome, journal });
    return { ok: true, events: [write({ role: "session" }, "contract.scored", data)] };
  });
  if (message !== undefined) forgetMessage(session);
}

// A goal can end where the host gives no message, so the latest is kept. It is beside the ledger, which would
// otherwise grow by a message each turn.

const MESSAGE_LENGTH = 8000;

/** As much of an agent's message as is stored. Undefined if it is blank. */
export function asJournal(message: string | undefined): string | undefined {
  return message?.trim() ? cut(maskSecrets(message), MESSAGE_LENGTH) : undefined;
}

export function keepMessage({ folder, key }: Session, message: string): void {
  const journal = asJournal(message);
  if (journal !== undefined) folder.replace(`${key}.message`, journal);
}

export function keptMessage({ folder, key }: Session): string | undefined {
  return folder.read(`${key}.message`);
}

export function forgetMessage({ folder, key }: Session): void {
  rmSync(join(folder.path, `${key}.message`), { force: true });
}
