import { statSync } from "node:fs";
import { join } from "node:path";
import { restatedText } from "@mission-ledger/session/goal-text";
import { quoted } from "@mission-ledger/session/notices";
import { isUnfinished } from "@mission-ledger/session/state";
import { errorCode } from "@mission-ledger/system/files";
import { isUnattended } from "../environment.ts";
import { type Listed, listSessions } from "../resolve.ts";
import {
  HOST_IS_GONE,
  hasMission,
  hostPid,
  keysWith,
  LEDGER_ENDING,
  localZone,
  markOpen,
  OPEN_ENDING,
  openSession,
  type Session,
} from "../session.ts";
import { hasJudge } from "../settings.ts";
import { type HookAnswer, type HookInput, isAttached } from "./input.ts";

const HOUR_MS = 3_600_000;
const JUST_NOW_MS = 5 * 60_000;
/** So that no start is slow. The rest wait for the next. */
const MOST_ARCHIVED = 5;
const NEW_CONVERSATION = ["startup", "clear", "new"];

export async function onStart(session: Session, input: HookInput): Promise<HookAnswer> {
  const { source } = input;
  const state = await session.ledger.state();
  if (state.id !== null && !isAttached(state, input)) await (await import("./turn.ts")).attach(session, input);
  else if (state.id !== null) markOpen(session);
  const restated = state.goal && isUnfinished(state) ? restatedText(state.goal, hasJudge()) : undefined;
  if (source === undefined || source === "compact" || isUnattended()) return { context: restated };

  const notices = state.goal || source === "startup" ? [] : await stranded(session, input);
  await archiveOthers(session);
  const isNew = !state.goal && NEW_CONVERSATION.includes(source) && hasMission(session.root);
  const run = isNew ? await (await import("../mission.ts")).lastRun(session.root, session.now(), localZone) : undefined;
  return {
    context: restated ?? (run && `This project has a mission. ${run.line}`),
    notices: run?.isNews ? [run.line, ...notices] : notices,
  };
}

/** The goal that this change of conversation left behind. Only the person is told: whose it is, is not for the agent to guess. */
async function stranded(session: Session, { host, source }: HookInput): Promise<string[]> {
  const { root, folder } = session;
  const isFresh = (key: string): boolean =>
    Date.now() - statSync(join(folder.path, key + LEDGER_ENDING)).mtimeMs < HOUR_MS;
  const isStranded = (other: Listed): boolean => {
    const { hasLeft, leftFor = "clear" } = other.state;
    // Claude Code ends the old conversation before it starts the new. The others do so later, or never.
    if (host === "claude" && source === "clear")
      return hasLeft && leftFor === "clear" && idleMs(session, other) < JUST_NOW_MS;
    const pid = hostPid(folder, other.key);
    return idleMs(session, other) < HOUR_MS && (hasLeft || pid === process.ppid || !isRunning(pid));
  };
  const left = (await listSessions(root, isFresh)).sessions
    .filter((other) => isUnfinished(other.state) && isStranded(other))
    .sort((one, other) => idleMs(session, one) - idleMs(session, other));
  const [newest] = await uncommitted(session, left);
  const text = newest?.state.goal?.text;
  return newest && text
    ? [
        `The last conversation left a goal unfinished: ${quoted(text)}. To go on with it here, use /mission resume --from ${newest.id}`,
      ]
    : [];
}

/** Those whose host was killed, or gave its last hook too little time. A process id may be reused, so a long silence counts too. */
async function archiveOthers(session: Session): Promise<void> {
  const { root, folder, key, now } = session;
  const open = keysWith(folder, OPEN_ENDING).filter((other) => other !== key);
  if (open.length === 0) return;
  const ended = (await listSessions(root, (other) => open.includes(other))).sessions.filter(
    (other) => !isRunning(hostPid(folder, other.key)) || idleMs(session, other) >= HOUR_MS,
  );
  for (const { id } of await uncommitted(session, ended.slice(-MOST_ARCHIVED)))
    await (await import("../goal/archive.ts")).archiveEnded(openSession(root, id, now));
}

/** A record that came with a clone is not the person's to take up, or to have in their archive. */
async function uncommitted({ root }: Session, sessions: Listed[]): Promise<Listed[]> {
  if (sessions.length === 0) return [];
  const isCommitted = await (await import("../origin.ts")).committedRecords(root);
  return sessions.filter(({ key }) => !isCommitted(key));
}

function idleMs({ now }: Session, { state }: Listed): number {
  return Date.parse(now()) - Date.parse(state.updatedAt ?? "");
}

function isRunning(pid: number | undefined): boolean {
  try {
    return pid !== undefined && pid > HOST_IS_GONE && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
