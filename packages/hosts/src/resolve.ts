import { problem, RefusalError } from "@mission-ledger/core/problem";
import { listed } from "@mission-ledger/core/words";
import { isUnfinished, type SessionState, type StandingGoal } from "@mission-ledger/session/state";
import { errorCode } from "@mission-ledger/system/files";
import { linkProblem, refuseLinks } from "./confine.ts";
import { enclosingIds, isUnattended } from "./environment.ts";
import {
  keysWith,
  LEDGER_ENDING,
  ledgerOf,
  openSession,
  projectRoot,
  readable,
  type Session,
  sessionRoot,
  sessionsFolder,
} from "./session.ts";

const HOSTS_ID = /^[0-9a-f]{8}-[0-9a-f-]{27}$/;
const SHORTEST_PREFIX_OF_A_NEW_ID = 4;

export interface Listed {
  id: string;
  key: string;
  state: SessionState;
}

export interface Listing {
  /** Oldest first. */
  sessions: Listed[];
  /** Those that can't be read. They take no other with them. */
  damaged: { key: string; message: string }[];
}

export async function listSessions(root: string, isWanted = (_key: string): boolean => true): Promise<Listing> {
  const linked = linkProblem(root);
  if (linked) return { sessions: [], damaged: [{ key: "*", message: linked.message }] };
  const folder = sessionsFolder(root);
  const listing: Listing = { sessions: [], damaged: [] };
  for (const key of keysWith(folder, LEDGER_ENDING).filter(isWanted)) {
    const read = await ledgerOf(folder, key)
      .read()
      .catch((error: Error) => {
        if (errorCode(error) === undefined) throw error;
        return { message: error.message };
      });
    if ("message" in read) listing.damaged.push({ key, message: read.message });
    else if (read.value.id !== null) listing.sessions.push({ id: read.value.id, key, state: read.value });
  }
  listing.sessions.sort((one, other) => Date.parse(one.state.openedAt ?? "") - Date.parse(other.state.openedAt ?? ""));
  return listing;
}

export interface SessionRequest {
  cwd: string;
  /** From `--session`: an id, or the start of one. */
  id: string | undefined;
  now: () => string;
  /** A command that `starts` a session is never given one that nobody named. One that `changes` it is, for a person alone. */
  use: "reads" | "changes" | "starts";
}

/** Throws a `RefusalError` (`no-session`) that lists the sessions. It never guesses among several. */
export async function resolveSession({ cwd, id, now, use }: SessionRequest): Promise<Session> {
  const root = projectRoot(cwd);
  const inside = enclosingIds();
  const named = id ?? (inside.length === 1 ? inside[0] : undefined);
  if (named) {
    const session = await readable(openSession(sessionRoot(named, [cwd]), named, now));
    if (id === undefined || (await session.ledger.state()).id !== null) return session;
    const ids = (await listSessions(root, (key) => key.startsWith(session.key))).sessions.map((other) => other.id);
    const [first, ...others] = ids.filter((whole) => isShortFor(id, whole, use));
    if (others.length > 0)
      throw noSession(`Several sessions start with ${id}: ${listed([first ?? "", ...others], 20)}.`);
    return first === undefined ? session : openSession(root, first, now);
  }
  refuseLinks(root);
  const { sessions, damaged } = await listSessions(root);
  const isPerson = inside.length === 0 && !isUnattended();
  const mayTakeOne = id === undefined && damaged.length === 0 && (use === "reads" || (use === "changes" && isPerson));
  const [only, ...others] = likeliest(sessions);
  if (mayTakeOne && only && others.length === 0) return openSession(root, only.id, now);
  const open = sessions.filter(({ state }) => state.closed === null).map((session) => session.id);
  const names = [...open, ...damaged.map(({ key }) => `${key} (damaged)`)];
  throw noSession(names.length === 0 ? "There is no open session here." : `Open here: ${listed(names, 20)}.`);
}

function noSession(known: string): RefusalError {
  return new RefusalError(
    problem("no-session", `Say which session, with --session ID. ${known}`, "mission session list"),
  );
}

/** A script's ids are whole: its `job-1` is not short for `job-10`, and its new `build` is not short for `build-docs`. */
function isShortFor(typed: string, whole: string, use: SessionRequest["use"]): boolean {
  if (HOSTS_ID.test(whole)) return use !== "starts" || typed.length >= SHORTEST_PREFIX_OF_A_NEW_ID;
  return use !== "starts" && !/^\d\d+$/.test(whole.slice(typed.length - 1));
}

/** The sessions of the first of these kinds that has any. */
function likeliest(sessions: Listed[]): Listed[] {
  const kinds: ((state: SessionState) => boolean)[] = [
    (state) => state.goal?.state === "active" && !state.hasLeft,
    (state) => isUnfinished(state) && !state.hasLeft,
    (state) => state.goal !== null && !state.hasLeft,
    isUnfinished,
    () => true,
  ];
  const open = sessions.filter(({ state }) => state.closed === null);
  return kinds.map((isOfKind) => open.filter(({ state }) => isOfKind(state))).find((found) => found.length > 0) ?? [];
}

/** The unfinished goal of this conversation, or of the only active one. Undefined if there is none, there are several, or it came with a clone. */
export async function activeGoal(cwd: string): Promise<StandingGoal | undefined> {
  const request = { cwd, id: undefined, now: () => new Date().toISOString(), use: "reads" } as const;
  const session = await resolveSession(request).catch((error: unknown) => {
    if (!(error instanceof RefusalError)) throw error;
  });
  const state = await session?.ledger.state();
  if (!session || !state?.goal || !isUnfinished(state)) return undefined;
  const { committedRecords } = await import("./origin.ts");
  return (await committedRecords(session.root))(session.key) ? undefined : state.goal;
}
