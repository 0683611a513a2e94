// A subscription's login is a short-lived access token, and a refresh token that can be used once. If a sandbox used
// that, the person would be logged out. So a private home gets the access token alone. The runner watches the person's
// file, and copies each new access token in at once. A host that reads its file only once is told to ask the runner
// for the token instead. Near its expiry the runner has the host itself renew the login outside, one renewal at a time
// across all sprints and runs.

import { closeSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "@mission-ledger/system/lock";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import { maskKey, readSettings, type Table, tableAt } from "./read.ts";
import { serveToken } from "./token-server.ts";

const POLL_MS = 100;
const SHORTEST_WAIT_MS = 2000;
/** Between tries to renew a login that has expired. One that did long ago is probably out of use. */
const RETRY_MS = 30_000;
const LONGEST_WAIT_MS = 3_600_000;
/** Between renewals that only a refusal asks for. If a new token is refused too, the cause is something else. */
const FORCED_WAIT_MS = 600_000;

/** How one host keeps a login. */
export interface Login {
  /** The person's file. */
  path(): string;
  /** Its place in a private home. */
  name: string;
  /** What the agent gets of it. */
  lent(stored: Table): Table;
  /** For a host that reads its file only once: a file that has it fetch `lent` from this URL before each request. */
  fetchedFrom?(url: string): Table;
  /** When each access token in it expires, in milliseconds since 1970, under any name. */
  expiries(stored: Table): [name: string, expires: number][];
  /** How long before then the host can be made to renew it. */
  marginMs: number;
  renew(name: string): Promise<unknown>;
}

export interface Loan {
  /** What the sandbox must let the agent reach. */
  network: string[];
  /** After the model refused the agent: whether it has been lent a newer token since it began, or since the last call. */
  wasOutdated(): Promise<boolean>;
  /** Resolves once no renewal is under way. */
  end(): Promise<void>;
}

/** By the person's file and the token's name, when a renewal may next be tried. */
const nextTry = new Map<string, number>();
/** By the person's file, when a token that isn't due may next be renewed. */
const nextForced = new Map<string, number>();

export async function lendLogin(login: Login, home: PrivateHome): Promise<Loan | undefined> {
  if (!read(login)) return undefined;
  await renew(login);
  let newest = lentText(login) ?? "{}";
  let known = newest;
  let renewing: Promise<void> | undefined;
  const update = login.fetchedFrom ? undefined : home.write(login.name, newest);
  const share = (): string => {
    const text = lentText(login) ?? newest;
    if (text !== newest) update?.(text);
    newest = text;
    return text;
  };
  const keepFresh = async (): Promise<string> => {
    share();
    // If either fails, the agent is refused when its token expires, and that is reported.
    renewing ??= renew(login)
      .catch(() => undefined)
      .finally(() => (renewing = undefined));
    await renewing;
    return share();
  };
  const server = login.fetchedFrom && (await serveToken(keepFresh));
  if (server) {
    // The agent can read its file, and print it into a log.
    maskKey(basename(server.url), login.path());
    home.write(login.name, JSON.stringify(login.fetchedFrom?.(server.url)));
  }
  const watching = setInterval(() => keepFresh().catch(() => undefined), POLL_MS);
  const replaceRefused = async (): Promise<boolean> => {
    const refused = known;
    if ((await keepFresh()) === refused) await renewRefused(login, refused).catch(() => undefined);
    known = share();
    return known !== refused;
  };
  let replacing = Promise.resolve(false);
  return {
    network: server ? [server.url] : [],
    wasOutdated: () => (replacing = replacing.then(replaceRefused)),
    async end(): Promise<void> {
      clearInterval(watching);
      server?.close();
      // An agent may be stopped while it waits for a token, and a run that ended then would cut the renewal short.
      await Promise.allSettled([renewing, replacing]);
    },
  };
}

/** A token may be revoked before it expires, and a host may give up on one sooner than its margin says. */
async function renewRefused(login: Login, refused: string): Promise<void> {
  if (Date.now() < (nextForced.get(login.path()) ?? 0)) return;
  await renew(login, () => (lentText(login) === refused ? [...timesLeft(login).keys()] : []));
  nextForced.set(login.path(), Date.now() + FORCED_WAIT_MS);
}

/** Undefined if there is none, or the host is in the middle of writing it. */
function read(login: Login): Table | undefined {
  const stored = readSettings(login.path());
  return Object.keys(stored).length > 0 ? stored : undefined;
}

function lentText(login: Login): string | undefined {
  const stored = read(login);
  return stored && JSON.stringify(login.lent(stored));
}

/** How long each access token has left. */
function timesLeft(login: Login): Map<string, number> {
  return new Map(login.expiries(read(login) ?? {}).map(([name, expires]) => [name, expires - Date.now()]));
}

function dueTokens(login: Login): string[] {
  const isDue = ([name, left]: [string, number]): boolean =>
    left < login.marginMs && Date.now() >= (nextTry.get(join(login.path(), name)) ?? 0);
  return [...timesLeft(login)].filter(isDue).map(([name]) => name);
}

/** `which` is asked again once it is our turn, since another sprint may have renewed them by then. */
async function renew(login: Login, which = (): string[] => dueTokens(login)): Promise<void> {
  if (which().length === 0) return;
  const lock = await lockFor(login);
  try {
    for (const name of which()) {
      await login.renew(name);
      // It may have failed, or given a token that lives for less than the margin.
      const left = timesLeft(login).get(name) ?? 0;
      const wait = left > 0 ? Math.min(left, login.marginMs) / 2 : Math.min(Math.max(-left, RETRY_MS), LONGEST_WAIT_MS);
      nextTry.set(join(login.path(), name), Date.now() + Math.max(wait, SHORTEST_WAIT_MS));
    }
  } finally {
    closeSync(lock);
  }
}

async function lockFor(login: Login): Promise<number> {
  for (;;) {
    const lock = tryLock(`${login.path()}.mission-lock`);
    if (lock !== undefined) return lock;
    await sleep(POLL_MS);
  }
}

/** For the file in which pi and OpenCode keep a key or a login for each provider. */
export function withoutRefreshTokens(stored: Table): Table {
  const logins = loginsIn(stored).map(([provider, login]) => [provider, { ...login, refresh: "" }]);
  return { ...stored, ...Object.fromEntries(logins) };
}

/** By provider. A token that never expires may stand in both fields, and needs no renewal. */
export function loginsIn(stored: Table): [provider: string, login: Table][] {
  const entries = Object.keys(stored).map((provider): [string, Table] => [provider, tableAt(stored, provider)]);
  return entries.filter(([, { type, access, refresh }]) => type === "oauth" && refresh !== access);
}
