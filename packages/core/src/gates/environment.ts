import type { ApprovedState } from "../approval.ts";
import { brokenEnvironment, failedEveryTime, isPastWaiting } from "../environment.ts";
import { HUMAN_ONLY } from "../human-only.ts";
import { MAX_NAME_LENGTH, MAX_NOTE_LENGTH } from "../limits.ts";
import { refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import { cut } from "../words.ts";
import { ASSESSOR, accept, type Decision, type GateContext, present } from "./gate.ts";

/** Takes what failed in each try on the last commit that worked. If the code is to blame, there is nothing to record. */
export function tryEnvironment(
  state: ApprovedState,
  { tries, commit, output, atStart }: CommandOf<"tryEnvironment">,
  { write, now, agent }: GateContext,
): Decision {
  if (agent) return refuse(HUMAN_ONLY);
  const tried = present({ tries, commit: commit && cut(commit, MAX_NAME_LENGTH) });
  const failing = failedEveryTime(tries);
  if (!failing) return brokenEnvironment(state) ? accept(write(ASSESSOR, "environment.recovered", tried)) : accept();
  const data = present({
    ...tried,
    failing,
    output: output ? cut(output, MAX_NOTE_LENGTH) : undefined,
    atStart: atStart || undefined,
    blocks: isPastWaiting(state, now, atStart === true) || undefined,
  });
  return accept(write(ASSESSOR, "environment.failed", data));
}
