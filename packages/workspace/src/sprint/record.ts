import { rmSync } from "node:fs";
import { join } from "node:path";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { GitPosition } from "../git/checkout.ts";
import type { SparedFile } from "../git/spared.ts";
import type { KeptFiles } from "./guard-files.ts";
import { forgetSignsOfLife } from "./last-life.ts";

const FILE = "sprint.json";

/** What it takes to settle a sprint, saved before its agent starts so that another process can if this one dies. */
export interface SprintRecord {
  sprint: string;
  gap: string;
  startedAt: number;
  kept: KeptFiles;
  /** A temporary folder for `MISSION_BRIEF` and `MISSION_RESULT`, out of reach of `git clean`. */
  exchange: string;
  git?: GitPosition & {
    commits: boolean;
    /** What was ignored, or an untracked log, when the sprint began. */
    spared: SparedFile[];
    wasMidOperation: boolean;
    revertTo: string | undefined;
  };
}

export function saveRecord(safe: LocalFolder, record: SprintRecord): void {
  forgetSignsOfLife(safe);
  safe.replace(FILE, JSON.stringify(record));
}

export function readRecord(safe: LocalFolder): SprintRecord | undefined {
  try {
    return JSON.parse(safe.read(FILE) ?? "");
  } catch {
    // There is none, or a power cut emptied it. The pins still catch a changed file.
    return undefined;
  }
}

export function dropRecord(safe: LocalFolder, { exchange }: SprintRecord): void {
  rmSync(exchange, { recursive: true, force: true });
  rmSync(join(safe.path, FILE), { force: true });
}
