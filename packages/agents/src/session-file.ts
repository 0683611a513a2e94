import { endOfLog } from "@mission-ledger/system/output";
import { escapePath, globSync } from "tinyglobby";
import type * as z from "zod/mini";
import { readEvent } from "./host-event.ts";

const END_BYTES = 4 * 1024 * 1024;

/**
 * The last record of a kind in the file that a host keeps of a session. A host that is cut short prints no total,
 * and those are the sprints that cost most.
 */
export function lastSessionRecord<Schema extends z.ZodMiniType>(
  folder: string,
  patternFor: (session: string) => string,
  session: string | undefined,
  schema: Schema,
): z.infer<Schema> | undefined {
  if (!session) return undefined;
  const [path] = globSync(patternFor(escapePath(session)), { cwd: folder, absolute: true });
  const lines = (path && endOfLog(path, END_BYTES)?.split("\n")) || [];
  return lines.map((line) => readEvent(schema, line)).findLast((record) => record !== undefined);
}
