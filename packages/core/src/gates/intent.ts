import type { ApprovedState } from "../approval.ts";
import type { EventOf, Writer } from "../event.ts";
import { activeGoal } from "../goal.ts";
import { MAX_EXTRA_INTENTS, MAX_NOTE_LENGTH } from "../limits.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import { isOpenEnded, readTarget } from "../schema/target.ts";
import { criterionOf, type Goal, type GoalGap } from "../state.ts";
import { cut, listed, shortId } from "../words.ts";
import { lacksIntent } from "../work.ts";
import { accept, type Decision, type GateContext, SUPERVISOR } from "./gate.ts";

export function createIntents(
  state: ApprovedState,
  command: CommandOf<"createIntents">,
  context: GateContext,
): Decision {
  const goal = activeGoal(state, command.goal, context.past);
  if ("code" in goal) return refuse(goal);
  return accept(...goal.gaps.filter(lacksIntent).map((gap) => intentFor(state, goal, gap, context.write)));
}

export function newIntent(state: ApprovedState, command: CommandOf<"newIntent">, context: GateContext): Decision {
  const goal = activeGoal(state, command.goal, context.past);
  if ("code" in goal) return refuse(goal);
  const gap = goal.gaps.find(({ id }) => id === command.gap);
  if (!gap) return refuse(foreignGapProblem(goal, command.gap));
  if (gap.extraIntents >= MAX_EXTRA_INTENTS) {
    const message = `${gap.id} has had its ${MAX_EXTRA_INTENTS} extra intents in goal ${shortId(goal.id)}.`;
    return refuse(problem("intent-limit", message, "mission tick"));
  }
  const event = intentFor(state, goal, gap, context.write);
  const { target = event.data.target, reason = "One more attempt was asked for." } = command;
  const stated = { target: cut(target, MAX_NOTE_LENGTH), reason: cut(reason, MAX_NOTE_LENGTH), extra: true };
  return accept({ ...event, data: { ...event.data, ...stated } });
}

export function foreignGapProblem(goal: Goal, gap: string): Problem {
  return problem(
    "unknown-gap",
    `${gap} is not among goal ${shortId(goal.id)}'s gaps: ${listed(goal.gaps.map(({ id }) => id))}.`,
  );
}

export function intentFor(state: ApprovedState, goal: Goal, gap: GoalGap, write: Writer): EventOf<"intent.created"> {
  const target = criterionOf(state, gap.id)?.target;
  return write(SUPERVISOR, "intent.created", {
    goal: goal.id,
    gap: gap.id,
    target: purposeOf(gap.id, target),
    reason: gap.failing ? `Try ${gap.tries + 1} in this goal.` : "It passes already.",
  });
}

function purposeOf(gap: string, target: string | undefined): string {
  if (target === undefined) return `Make ${gap} pass`;
  if (!isOpenEnded(readTarget(target))) return `Bring ${gap} to ${target}`;
  return `Make ${gap} as ${target === "minimize" ? "small" : "large"} as it can be`;
}
