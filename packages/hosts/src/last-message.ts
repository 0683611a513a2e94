import { rmSync } from "node:fs";
import { join } from "node:path";
import { cut } from "@mission-ledger/core/words";
import { maskSecrets } from "@mission-ledger/system/secrets";
import type { Session } from "./session.ts";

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
