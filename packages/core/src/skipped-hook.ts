import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";

// A commit hook that refuses the untouched tip, as one that runs a red suite does, would refuse every sprint. So while a
// criterion fails, commits go without it. It is then owed the whole change, and the confirming report has its answer.

/** For a mission that is otherwise met. */
export function skippedHookProblem({ skippedHookSince, report }: MissionState): Problem | undefined {
  if (skippedHookSince === undefined) return undefined;
  const skipped = "Every criterion passes, but commits went without a hook that refused the branch as it was";
  if (report?.hookRefusal === undefined)
    return problem("commit-refused", `${skipped}, and it has yet to see the whole change.`, "mission assess");
  const message = `${skipped}, and it refuses the whole change. Mend what it names, commit that, and run again.\n${report.hookRefusal}`;
  return problem("commit-refused", message, "mission run");
}
