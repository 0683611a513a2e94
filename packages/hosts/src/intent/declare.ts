import { present } from "@mission-ledger/core/gates/gate";
import { problem, RefusalError, refuse } from "@mission-ledger/core/problem";
import type { Intent } from "@mission-ledger/session/intent/contract-events";
import { type Contract, newIntent } from "@mission-ledger/session/intent/contracts";
import { purposeOf } from "@mission-ledger/session/intent/sprints";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { headIn } from "./commits.ts";
import { jsonObjectIn, readGivenFile } from "./given-file.ts";
import { missionLedgerIn } from "./grades.ts";
import { statedIn } from "./stated.ts";

const INVALID = "selector-invalid";
const LONGEST_CONTRACT = 32_000;

/** What a task selector chose. Undefined if it printed nothing. */
export function readSelector(path: string): Partial<Intent> | undefined {
  const text = readGivenFile(path, INVALID)?.trim();
  if (text === undefined) throw new RefusalError(problem(INVALID, `There is no file ${path}.`));
  if (text === "" || text === "null") return undefined;
  const what = "The selector's output";
  return statedIn(jsonObjectIn(text, what, INVALID), what, INVALID);
}

export async function openSprintIn(root: string): Promise<{ id: string; purpose: Partial<Intent> } | undefined> {
  const read = await missionLedgerIn(root).read();
  const sprint = "value" in read ? read.value.sprints.at(-1) : undefined;
  return "value" in read && sprint ? { id: sprint.id, purpose: purposeOf(read.value, sprint) } : undefined;
}

/** Records what the session means to do, once. Throws a `RefusalError`. */
export async function declareIntent(session: Session, stated: Partial<Intent>): Promise<Contract> {
  if (JSON.stringify(stated).length > LONGEST_CONTRACT)
    throw new RefusalError(problem("intent-too-long", `A contract can hold at most ${LONGEST_CONTRACT} characters.`));
  const head = headIn(session.root);
  const state = await record(session, ({ contracts: { declared }, host }, write, now) => {
    if (declared) {
      const message = `This session stated its intent at ${declared.intent.created_at}, and a contract can't be rewritten. If the plan changed, say why in the journal.`;
      return refuse(problem("intent-exists", message));
    }
    const intent = newIntent(session.id, now, { harness: host, ...stated });
    const data = present({ origin: "declared" as const, intent, head });
    return { ok: true, events: [write({ role: "session" }, "contract.opened", data)] };
  });
  return state.contracts.declared as Contract;
}
