import { chmodSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { readInstant } from "@mission-ledger/core/time";
import { SHORT_ID_LENGTH } from "@mission-ledger/core/words";
import type { ContractOutcome } from "@mission-ledger/session/intent/contract-events";
import { type Contract, newIntent } from "@mission-ledger/session/intent/contracts";
import { deliverables, scoreContract } from "@mission-ledger/session/intent/score";
import { gradeRow } from "@mission-ledger/session/intent/stats";
import { ifExists } from "@mission-ledger/system/files";
import { checkoutOfSync } from "@mission-ledger/system/git";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { scoreGoalContract } from "./automatic.ts";
import { commitsSince, pathsChangedBy } from "./commits.ts";
import { jsonObjectIn, readGivenFile } from "./given-file.ts";
import { keep, sprintContracts } from "./grades.ts";
import { statedIn } from "./stated.ts";

const INVALID = "intent-invalid";

export interface GivenJournal {
  path: string;
  text: string;
}

/** Undefined if there is no such file, which is how a session that crashed leaves things. */
export function readJournalFile(path: string): GivenJournal | undefined {
  const text = readGivenFile(path, "journal-invalid");
  return text === undefined ? undefined : { path, text: maskSecrets(text) };
}

/** Scores the contract that the session declared, else its goal's, else shows the one of the sprint with this id. */
export async function scoreSession(session: Session, journal: GivenJournal | undefined): Promise<Contract> {
  const { root, id } = session;
  const { contracts } = await record(session, ({ contracts: { declared } }, write) => {
    // Asking again without the journal must not wipe out its grade.
    if (!declared || (declared.outcome && !journal)) return { ok: true, events: [] };
    const { intent, head } = declared;
    const commits = commitsSince(root, { since: intent.created_at, head, paperwork: inCheckout(root, journal?.path) });
    const outcome = scoreContract(intent, { journal: journal?.text, commits });
    return { ok: true, events: [write({ role: "session" }, "contract.scored", { contract: declared.id, outcome })] };
  });
  if (contracts.declared) return contracts.declared;
  await scoreGoalContract(session, journal?.text);
  const contract = (await session.ledger.state()).contracts.goal ?? (await sprintContract(root, id));
  if (contract) return contract;
  throw new RefusalError(
    problem(
      "no-intent",
      `Session ${id} has no contract to score. One is made before the work.`,
      "mission session intent --task ID",
    ),
  );
}

async function sprintContract(root: string, id: string): Promise<Contract | undefined> {
  const contracts = await sprintContracts(root);
  const matches = [...contracts].filter(
    ([sprint]) => id.length >= SHORT_ID_LENGTH && sprint.endsWith(id.toUpperCase()),
  );
  const contract = matches.length === 1 ? matches[0]?.[1] : undefined;
  if (!contract?.outcome) return contract;
  const { intent, outcome, commits: hashes = [] } = contract;
  return { intent, outcome: { ...outcome, ...deliverables({ hashes, paths: pathsChangedBy(root, hashes) }) } };
}

/** Scores a contract made elsewhere, and writes the outcome into its file beside whatever else is there. */
export function scoreFile(root: string, path: string, journal: GivenJournal | undefined): Contract & { json: object } {
  const text = ifExists(() => statSync(path))?.isFile() ? readGivenFile(path, INVALID) : undefined;
  if (text === undefined) throw new RefusalError(problem(INVALID, `There is no file ${path}.`));
  const written = jsonObjectIn(text, path, INVALID);
  const since = readInstant(String(written.created_at));
  if (since === undefined)
    throw new RefusalError(
      problem(INVALID, `${path}: created_at must be a date and time with its zone, such as 2027-01-31T08:00:00Z.`),
    );
  const intent = newIntent(String(written.session_id ?? basename(path)), since, statedIn(written, path, INVALID));
  const commits = commitsSince(root, { since, head: undefined, paperwork: inCheckout(root, path, journal?.path) });
  const outcome = scoreContract(intent, { journal: journal?.text, commits });
  const json = { ...written, outcome: merged(written.outcome, outcome) };
  replaceFile(path, `${JSON.stringify(json, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`);
  keep(root, [gradeRow(intent, outcome)]);
  return { intent, outcome, json };
}

function merged(earlier: unknown, outcome: ContractOutcome): object {
  const fields: { lessons_updated?: unknown } =
    typeof earlier === "object" && !Array.isArray(earlier) ? { ...earlier } : {};
  const lessons = Array.isArray(fields.lessons_updated) ? fields.lessons_updated : [];
  return { ...fields, ...outcome, lessons_updated: [...new Set([...lessons, ...outcome.lessons_updated])] };
}

function replaceFile(path: string, text: string): void {
  const real = realpathSync(path);
  const draft = `${real}.${process.pid}.tmp`;
  writeFileSync(draft, text);
  chmodSync(draft, statSync(real).mode);
  renameSync(draft, real);
}

function inCheckout(root: string, ...paths: (string | undefined)[]): string[] {
  const top = checkoutOfSync(root) ?? root;
  return paths.flatMap((path) => (path === undefined ? [] : relative(top, path).replaceAll(sep, "/")));
}
