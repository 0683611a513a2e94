import { oneLine, plain } from "@mission-ledger/core/plain";
import type { ApprovedMission, Criterion } from "@mission-ledger/core/schema/mission";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import { shortened } from "@mission-ledger/core/words";

/** The start and the end of what a criterion's command printed, and where the rest is. */
export interface CheckOutput {
  /** Empty if all of it is in `end`. */
  start: string;
  end: string;
  path: string;
  /** For a `count`: how many of the lines that it counts are about each file, the most first. */
  counts?: { file: string; count: number }[] | undefined;
}

export interface BriefContext {
  now: string;
  /** Which open sprint it is for. Left out, the newest, or else the next. */
  sprint?: string | undefined;
  answerIn?: "last-message" | "result-file" | "return-value";
  outputOf?: ((criterion: Criterion) => CheckOutput | undefined) | undefined;
  /** An earlier try whose work is already in the checkout, and the files that have conflict markers. */
  startsFrom?: { sprint: string; conflicts: string[] } | undefined;
}

export interface Page extends Omit<BriefContext, "sprint"> {
  state: MissionState;
  mission: ApprovedMission;
  sprint: OpenSprint | undefined;
  gap: Criterion | undefined;
  /** Scales a part's usual length. */
  room: (length: number) => number;
}

export function bullets(items: string[], length: number): string {
  return shortened(items.map((item) => `- ${oneLine(item)}`).join("\n"), length);
}

export function quoted(text: string, length: number): string {
  return shortened(plain(text).trim().replace(/^/gm, "> "), length);
}
