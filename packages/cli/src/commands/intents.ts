import { resolve } from "node:path";
import { enclosingIds } from "@mission-ledger/hosts/environment";
import {
  declareIntent,
  openSprintIn,
  readJournalFile,
  readSelector,
  scoreFile,
  scoreSession,
  statedIn,
} from "@mission-ledger/hosts/intent/contracts";
import { allGrades, statsOf } from "@mission-ledger/hosts/intent/grades";
import type { SessionRequest } from "@mission-ledger/hosts/resolve";
import { openSession, projectRoot, type Session } from "@mission-ledger/hosts/session";
import { contractJson } from "@mission-ledger/session/contracts";
import type { Call } from "../call.ts";
import { contractText, statsText } from "../contract-text.ts";
import { warn } from "../output.ts";
import type { Answer } from "../spec.ts";
import { sessionOf } from "./session-status.ts";

export async function intent(call: Call): Promise<Answer> {
  const session = await sessionOrSprint(call, "starts");
  const [harness, task_id, category, target, reason] = ["harness", "task", "category", "target", "reason"].map((name) =>
    call.text(name),
  );
  const flags = statedIn({ harness, task_id, category, target, reason }, "The flags", "usage");
  const selector = pathOf(call, "selector");
  const sprint = selector === undefined && !flags.task_id ? await openSprintIn(session.root) : undefined;
  const chosen = selector === undefined ? sprint?.purpose : readSelector(selector);
  const contract = await declareIntent(session, { ...chosen, ...flags });
  if (selector !== undefined && !chosen) warn("The selector printed nothing.");
  return { json: contractJson(contract), text: contractText(contract) };
}

export async function score(call: Call): Promise<Answer> {
  const [journalPath, contractPath] = [pathOf(call, "journal"), pathOf(call, "intent")];
  const journal = journalPath === undefined ? undefined : readJournalFile(journalPath);
  if (journalPath !== undefined && !journal) warn(`There is no journal at ${journalPath}.`);
  if (contractPath !== undefined) {
    const scored = await scoreFile(projectRoot(call.cwd), contractPath, journal);
    return { json: scored.json, text: contractText(scored) };
  }
  const contract = await scoreSession(await sessionOrSprint(call, "changes"), journal);
  return { json: contractJson(contract), text: contractText(contract) };
}

export async function stats(call: Call): Promise<Answer> {
  const { grades, unread } = await allGrades(projectRoot(call.cwd));
  for (const message of unread) warn(`Some grades are left out. ${message}`);
  const summed = statsOf(grades);
  return { json: summed, text: statsText(summed) };
}

/** Where nothing names a session, an open sprint is one. */
async function sessionOrSprint(call: Call, use: SessionRequest["use"]): Promise<Session> {
  const root = projectRoot(call.cwd);
  const isNamed = call.flag("session") || call.flag("session-id") || enclosingIds().length === 1;
  const sprint = isNamed ? undefined : await openSprintIn(root);
  return sprint ? openSession(root, sprint.id, call.now) : sessionOf(call, use);
}

function pathOf(call: Call, option: string): string | undefined {
  const path = call.text(option);
  return path === undefined || path === "-" ? path : resolve(call.cwd, path);
}
