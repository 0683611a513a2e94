import type { ApprovedState } from "../approval.ts";
import { MAX_NOTE_LENGTH } from "../limits.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import { isSkipped } from "../steering.ts";
import { listed } from "../words.ts";
import { accept, type Decision, type GateContext, person, present } from "./gate.ts";

export function hint(state: ApprovedState, { by, text, gap }: CommandOf<"hint">, { write }: GateContext): Decision {
  const unknown = gap !== undefined && criterionProblem(state, gap);
  if (unknown) return refuse(unknown);
  // Half an instruction could mean its opposite, so a long one is refused, not cut.
  if (text.length > MAX_NOTE_LENGTH) {
    const message = `A hint holds up to ${MAX_NOTE_LENGTH} characters, and this has ${text.length}. Commit it as a file, and name that.`;
    return refuse(problem("invalid-command", message));
  }
  return accept(write(person(by), "hint.given", present({ text, gap })));
}

export function clearHints(state: ApprovedState, { by }: CommandOf<"clearHints">, { write }: GateContext): Decision {
  const hints = state.hints.map(({ id }) => id);
  const learned = [...new Set(state.lessons?.map(({ sprint }) => sprint))];
  if (hints.length + learned.length === 0) return accept();
  return accept(write(person(by), "hints.cleared", { hints, ...(learned.length > 0 && { learned }) }));
}

export function skipGap(state: ApprovedState, { by, gap }: CommandOf<"skipGap">, { write }: GateContext): Decision {
  const unknown = criterionProblem(state, gap);
  if (unknown) return refuse(unknown);
  return isSkipped(state, gap) ? accept() : accept(write(person(by), "gap.skipped", { gap }));
}

function criterionProblem({ baseline }: ApprovedState, gap: string): Problem | undefined {
  const ids = baseline.criteria.map(({ id }) => id);
  if (ids.includes(gap)) return undefined;
  return problem("unknown-gap", `${gap} is not among the mission's criteria: ${listed(ids, 20)}.`);
}
