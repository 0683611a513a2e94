import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { ProblemCode } from "@mission-ledger/core/codes";
import { present } from "@mission-ledger/core/gates/gate";
import { problem, RefusalError, refuse } from "@mission-ledger/core/problem";
import { readInstant } from "@mission-ledger/core/schema/typed-time";
import { SHORT_ID_LENGTH } from "@mission-ledger/core/words";
import { type Contract, newIntent } from "@mission-ledger/session/contracts";
import type { ContractOutcome, Intent } from "@mission-ledger/session/events";
import { deliverables, scoreContract } from "@mission-ledger/session/intent/score";
import { purposeOf } from "@mission-ledger/session/intent/sprints";
import { gradeRow } from "@mission-ledger/session/intent/stats";
import { errorCode, ifExists, replaceFile } from "@mission-ledger/system/files";
import { checkoutOf } from "@mission-ledger/system/git";
import { maskSecrets } from "@mission-ledger/system/secrets";
import * as z from "zod/mini";
import { missionLedgerIn } from "../mission.ts";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { isObject, jsonLike } from "../settings.ts";
import { commitsSince, headIn, pathsChangedBy } from "./commits.ts";
import { scoreGoalContract } from "./goal-contract.ts";
import { keep, sprintContracts } from "./grades.ts";

const BAD_SELECTOR = "selector-invalid";
const LONGEST_CONTRACT = 32_000;

/** What a task selector chose. Undefined if it printed nothing. */
export function readSelector(path: string): Partial<Intent> | undefined {
  const text = readGivenFile(path, BAD_SELECTOR)?.trim();
  if (text === undefined) throw new RefusalError(problem(BAD_SELECTOR, `There is no file ${path}.`));
  if (text === "" || text === "null") return undefined;
  const what = "The selector's output";
  return statedIn(jsonObjectIn(text, what, BAD_SELECTOR), what, BAD_SELECTOR);
}

export async function openSprintIn(root: string): Promise<{ id: string; purpose: Partial<Intent> } | undefined> {
  const read = await missionLedgerIn(root).read();
  const open = "value" in read ? read.value.sprints : [];
  const sprint = open.find(({ id }) => id === process.env.MISSION_SPRINT) ?? open.at(-1);
  return "value" in read && sprint ? { id: sprint.id, purpose: purposeOf(read.value, sprint) } : undefined;
}

/** Records what the session means to do, once. Throws a `RefusalError`. */
export async function declareIntent(session: Session, stated: Partial<Intent>): Promise<Contract> {
  if (JSON.stringify(stated).length > LONGEST_CONTRACT)
    throw new RefusalError(problem("intent-too-long", `A contract can hold at most ${LONGEST_CONTRACT} characters.`));
  const head = await headIn(session.root);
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

const BAD_CONTRACT = "intent-invalid";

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
  const { contracts } = await record(session, async (state, write) => {
    const { declared } = state.contracts;
    // Asking again without the journal must not wipe out its grade.
    if (!declared || (declared.outcome && !journal)) return { ok: true, events: [] };
    const { intent, head } = declared;
    const paperwork = await inCheckout(root, journal?.path);
    const commits = await commitsSince(root, { since: intent.created_at, head, paperwork, of: { session, state } });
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
  return { intent, outcome: { ...outcome, ...deliverables({ hashes, paths: await pathsChangedBy(root, hashes) }) } };
}

/** Scores a contract made elsewhere, and writes the outcome into its file beside whatever else is there. */
export async function scoreFile(
  root: string,
  path: string,
  journal: GivenJournal | undefined,
): Promise<Contract & { json: object }> {
  const text = ifExists(() => statSync(path))?.isFile() ? readGivenFile(path, BAD_CONTRACT) : undefined;
  if (text === undefined) throw new RefusalError(problem(BAD_CONTRACT, `There is no file ${path}.`));
  const written = jsonObjectIn(text, path, BAD_CONTRACT);
  const since = readInstant(String(written.created_at));
  if (since === undefined)
    throw new RefusalError(
      problem(BAD_CONTRACT, `${path}: created_at must be a date and time with its zone, such as 2027-01-31T08:00:00Z.`),
    );
  const intent = newIntent(String(written.session_id ?? basename(path)), since, statedIn(written, path, BAD_CONTRACT));
  const commits = await commitsSince(root, {
    since,
    head: undefined,
    paperwork: await inCheckout(root, path, journal?.path),
  });
  const outcome = scoreContract(intent, { journal: journal?.text, commits });
  const json = { ...written, outcome: merged(written.outcome, outcome) };
  replaceFile(path, jsonLike(text, json));
  keep(root, [gradeRow(intent, outcome)]);
  return { intent, outcome, json };
}

function merged(earlier: unknown, outcome: ContractOutcome): object {
  const fields: { lessons_updated?: unknown } =
    typeof earlier === "object" && !Array.isArray(earlier) ? { ...earlier } : {};
  const lessons = Array.isArray(fields.lessons_updated) ? fields.lessons_updated : [];
  return { ...fields, ...outcome, lessons_updated: [...new Set([...lessons, ...outcome.lessons_updated])] };
}

async function inCheckout(root: string, ...paths: (string | undefined)[]): Promise<string[]> {
  const top = (await checkoutOf(root)) ?? root;
  return paths.flatMap((path) => (path === undefined ? [] : relative(top, path).replaceAll(sep, "/")));
}

const text = z.nullish(z.union([z.string(), z.number()], "must be text"));
const list = z.nullish(z.array(z.unknown(), "must be a list"));
const fields = z.object({
  harness: text,
  tier: text,
  task_id: text,
  category: text,
  target: text,
  reason: text,
  diversity_available: list,
  warnings: list,
});

/** The fields of a contract that some other program's JSON states. Throws a `RefusalError` with `code`. */
export function statedIn(json: object, what: string, code: ProblemCode): Partial<Intent> {
  const { data, error } = fields.safeParse(json);
  if (!data)
    throw new RefusalError(
      ...error.issues.map(({ path, message }) => problem(code, `${what}: ${path.join(".")} ${message}.`)),
    );
  const { tier, diversity_available, warnings, ...texts } = data;
  const filled = Object.entries(texts).map(([name, value]) => [name, String(value ?? "").trim() || undefined]);
  return present({
    ...Object.fromEntries(filled),
    tier: tier ?? undefined,
    diversity_available: diversity_available ?? undefined,
    warnings: warnings ?? undefined,
  });
}

const MOST_BYTES = 1024 * 1024;
const STDIN = 0;

/** The text of a file or a pipe, or of stdin for `-`, without colour codes. Undefined if there is no such file. */
function readGivenFile(path: string, code: ProblemCode): string | undefined {
  const fd = path === "-" ? STDIN : ifExists(() => openSync(path, "r"));
  if (fd === undefined) return undefined;
  const bytes = Buffer.allocUnsafe(MOST_BYTES + 1);
  let length = 0;
  try {
    for (let read = -1; read !== 0 && length < bytes.length; length += read)
      read = readSync(fd, bytes, length, bytes.length - length, null);
  } catch (error) {
    throw errorCode(error) === "EISDIR" ? new RefusalError(problem(code, `${path} is a folder, not a file.`)) : error;
  } finally {
    if (fd !== STDIN) closeSync(fd);
  }
  if (length > MOST_BYTES) throw new RefusalError(problem(code, `${path} is larger than the limit of 1 MiB.`));
  const content = bytes.subarray(0, length);
  if (!isUtf8(content)) throw new RefusalError(problem(code, `${path} is not UTF-8 text. Save it as UTF-8.`));
  return stripVTControlCharacters(new TextDecoder().decode(content));
}

/** Throws a `RefusalError` with `code` unless the text is one JSON object. */
function jsonObjectIn(text: string, what: string, code: ProblemCode): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new RefusalError(problem(code, `${what} is not JSON: ${(error as Error).message}`));
  }
  if (isObject(value)) return value;
  throw new RefusalError(problem(code, `${what} must be one JSON object.`));
}
