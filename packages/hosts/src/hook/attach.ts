import { RefusalError } from "@mission-ledger/core/problem";
import { accept, event } from "@mission-ledger/session/gates";
import { readGoalFile } from "@mission-ledger/session/goal-text";
import { readText } from "@mission-ledger/system/files";
import { beginWatchingFiles } from "../files.ts";
import { set } from "../goal.ts";
import { writeGoalFile } from "../goal-file.ts";
import { LARGEST_FILE_BYTES } from "../json-file.ts";
import { record } from "../record.ts";
import type { Session } from "../session.ts";
import { isAttached } from "./attached.ts";
import type { HookInput } from "./input.ts";

export async function attach(session: Session, input: HookInput): Promise<void> {
  const did = { open: false, attach: false };
  const state = await record(session, (before, write) => {
    did.open = before.id === null;
    did.attach = !isAttached(before, input);
    const data = { host: input.host, transcript: input.transcript ?? undefined };
    return did.attach ? accept(event(write, "session.attached", data)) : accept();
  });
  if (did.open) beginWatchingFiles(session);
  if (did.attach) writeGoalFile(session, state);
}

/** Returns why the file was left alone, if it was. */
export async function adoptGoalFile(session: Session, input: HookInput, path: string): Promise<string[]> {
  const read = readText(path, LARGEST_FILE_BYTES) ?? { text: "" };
  if ("error" in read) return [`${path} ${read.error}.`];
  const terms = readGoalFile(read.text);
  if (!terms) return [];
  try {
    await set(session, terms);
  } catch (error) {
    if (error instanceof RefusalError) return [`The goal in ${path} was not adopted. ${error.message}`];
    throw error;
  }
  await attach(session, input);
  return [];
}
