import { firstGaps } from "../abridged.ts";
import type { ApprovedState } from "../approval.ts";
import { EVALUATE, voidProblem, whyStale } from "../fresh.ts";
import { gapsOf, isFalselyMet } from "../gaps.ts";
import { problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import { goalInFlight } from "../state.ts";
import { accept, type Decision, EVALUATOR, type GateContext } from "./gate.ts";

export function evaluate(state: ApprovedState, command: CommandOf<"evaluate">, { write }: GateContext): Decision {
  const { report, baseline } = state;
  if (report?.baseline !== baseline.id) return refuse(whyStale(state));
  const voided = voidProblem(state);
  if (voided) return refuse(voided);

  const inFlight = goalInFlight(state);
  const goal = inFlight?.id ?? null;
  if ((command.state ?? report.id) !== report.id || (command.goal !== undefined && command.goal !== goal)) {
    return refuse(
      problem("state-stale", "The newest report or the goal in flight is no longer the one named.", EVALUATE),
    );
  }
  if (state.eval?.state === report.id && state.eval.goal === goal && !isFalselyMet(state, state.eval)) return accept();

  const gaps = gapsOf(state, report.results, inFlight);
  return accept(
    write(EVALUATOR, "eval.made", {
      state: report.id,
      baseline: baseline.id,
      goal,
      met: gaps.length === 0,
      ...firstGaps(gaps),
    }),
  );
}
