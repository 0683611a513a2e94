import { existsSync } from "node:fs";
import { relative } from "node:path";
import { RefusalError } from "@mission-ledger/core/problem";
import { writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import { contentsOf, rewrite } from "@mission-ledger/store/file/rewrite";
import { missionFormat } from "@mission-ledger/store/mission-format";
import type { Home } from "../home.ts";
import { linesAtRisk, linesEverCommitted } from "./committed.ts";
import { type Dropped, mend } from "./mend.ts";
import { noMissionProblem, withoutGit } from "./verify.ts";

/** What a repair did. */
export interface Repaired {
  /** False if the ledger needed nothing, and was left byte for byte as it was. */
  repaired: boolean;
  /** How many it now holds. */
  events: number;
  /** How many were brought back from git. */
  restored: number;
  dropped: Dropped[];
  /** The copy of the file as it was, from the mission's root. */
  saved: string | null;
  warnings: string[];
}

/**
 * Keeps every valid line, brings back from git what is missing, and saves the old file first. Valid events whose
 * ancestor is gone for good are set aside only in the name of a person, `dropBy`. Otherwise it throws a `RefusalError`.
 */
export async function repair(home: Home, dropBy?: string): Promise<Repaired> {
  const { root, file, local } = home;
  const warnings: string[] = [];
  const head = await linesAtRisk(root).catch((error: Error) => withoutGit(error, warnings));
  const nothing = head ? undefined : noMissionProblem(home);
  if (nothing) throw new RefusalError(nothing);
  const history = (): string[] => {
    try {
      return [...linesEverCommitted(root)];
    } catch (error) {
      return withoutGit(error, warnings) ?? [];
    }
  };

  return file.whileLocked((): Repaired => {
    const before = contentsOf(file.path);
    const copies = { file: before.lines, head: head ?? [], history };
    const { lines, restored, dropped, loss, upgrade } = mend(copies, missionFormat.readLine);
    if (upgrade) throw new RefusalError(upgrade);
    if (loss && dropBy === undefined)
      throw new RefusalError({ ...loss, message: [loss.message, ...warnings].join(" ") });
    if (before.isTorn) dropped.push({ line: before.lines.length + 1, cause: "it was cut short while being written" });

    const repaired = restored > 0 || dropped.length > 0;
    const saved = repaired && existsSync(file.path) ? relative(root, local.rescueFile(file.path)) : null;
    if (loss) {
      const record = { by: dropBy, ts: home.now(), saved, dropped };
      local.rescue("dropped.json", Buffer.from(`${JSON.stringify(record)}\n`));
    }
    if (repaired) rewrite(file, lines);
    if (lines.length > 0) writeGitAttributes(file.path);
    return { repaired, events: lines.length, restored, dropped, saved, warnings };
  });
}
