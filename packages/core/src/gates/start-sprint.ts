import { agentFailingProblem, agentFor, agentWait } from "../agents.ts";
import { type ApprovedState, agentsOf, policyOf, stoppedProblem } from "../approval.ts";
import { budgetProblem, reservedProblem, usdShare } from "../budget.ts";
import { brokenEnvironment, environmentProblem, whatFails } from "../environment.ts";
import type { MissionEvent, Writer } from "../event.ts";
import { activeGoal, unknownProblem } from "../goal.ts";
import { MAX_NOTE_LENGTH } from "../limits.ts";
import type { Past } from "../past.ts";
import { stalledProblem } from "../patience.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import { freeSlots, openSprintProblem } from "../sprint.ts";
import type { Goal, GoalGap } from "../state.ts";
import { waitingProblem } from "../steering.ts";
import { after, durationMs } from "../time.ts";
import { cut, shortId } from "../words.ts";
import { isTaken, nextWork } from "../work.ts";
import { accept, type Decision, type GateContext, present, SUPERVISOR } from "./gate.ts";
import { foreignGapProblem, intentFor } from "./intent.ts";

interface Chosen {
  goal: Goal;
  gap: GoalGap;
  intent: string | undefined;
}

export function startSprint(state: ApprovedState, command: CommandOf<"startSprint">, context: GateContext): Decision {
  const { now, write, past } = context;
  const chosen = chooseWork(state, command, past);
  if ("code" in chosen) return refuse(chosen);
  // Naming the intent is how someone asks for a real sprint on a gap that passes.
  if (!chosen.gap.failing && command.intent === undefined) {
    return refuse(problem("gap-passing", `${chosen.gap.id} is next, and it passes already.`, "mission sprint skip"));
  }
  const blocked =
    environmentProblem(state) ??
    budgetProblem(state, now) ??
    agentFailingProblem(state) ??
    stalledProblem(state) ??
    reservedProblem(state) ??
    throttledProblem(state, now);
  if (blocked) return refuse(blocked);

  const { intent, created } = intentOf(state, chosen, write);
  const expires = after(now, durationMs(policyOf(state).sprintTimeout));
  const plan = command.plan && cut(command.plan, MAX_NOTE_LENGTH);
  const { owner } = command;
  const allotted = {
    agent: agentsOf(state.approval.mission).length > 0 ? agentFor(state, chosen.gap.id, now) : undefined,
    usd: usdShare(state),
  };
  return accept(...created, write(SUPERVISOR, "plan.created", present({ intent, expires, plan, owner, ...allotted })));
}

export function skipSprint(state: ApprovedState, command: CommandOf<"skipSprint">, context: GateContext): Decision {
  const { now, write, past } = context;
  const chosen = chooseWork(state, command, past);
  if ("code" in chosen) return refuse(chosen);
  if (chosen.gap.failing) {
    return refuse(
      problem("gap-failing", `${chosen.gap.id} fails, and only a passing gap is skipped.`, "mission sprint start"),
    );
  }
  const { intent, created } = intentOf(state, chosen, write);
  // It expires at once, so that a crash between these lines leaves nothing to wait for.
  const sprint = write(SUPERVISOR, "plan.created", { intent, expires: now });
  return accept(
    ...created,
    sprint,
    write(SUPERVISOR, "sprint.closed", { sprint: sprint.id, outcome: "skipped" as const }),
  );
}

/** The named intent, or else the goal's next piece of work. */
function chooseWork(
  state: ApprovedState,
  command: Omit<CommandOf<"startSprint">, "type">,
  past: Past | undefined,
): Chosen | Problem {
  const { intent } = command;
  const goal = activeGoal(state, command.goal ?? past?.intents.get(intent ?? ""), past);
  if ("code" in goal) return goal;
  const busy = freeSlots(state) > 0 ? stoppedProblem(state) : openSprintProblem(state);
  if (busy) return busy;
  if (command.gap !== undefined && !goal.gaps.some(({ id }) => id === command.gap))
    return foreignGapProblem(goal, command.gap);

  if (intent !== undefined) {
    const gap = goal.gaps.find(({ intents }) => intents.some(({ id }) => id === intent));
    if (gap) return takenProblem(state, gap.id) ?? waitingProblem(state, gap.id) ?? { goal, gap, intent };
    if (!past?.intents.has(intent)) return unknownProblem("intent", intent);
    const message = `Intent ${shortId(intent)} is not waiting in goal ${shortId(goal.id)}.`;
    return problem("unknown-intent", message, "mission goal next");
  }
  const work = nextWork(state, goal);
  const gap = goal.gaps.find(({ id }) => id === work?.gap);
  if (!gap)
    return (
      openSprintProblem(state) ??
      problem("no-work", `Goal ${shortId(goal.id)} has had all its sprints.`, "mission tick")
    );
  if ((command.gap ?? gap.id) !== gap.id)
    return problem("not-next", `${gap.id} is next, not ${command.gap}.`, "mission tick");
  return { goal, gap, intent: work?.intent };
}

function takenProblem(state: ApprovedState, gap: string): Problem | undefined {
  return isTaken(state, gap) ? problem("sprint-open", `A sprint on ${gap} is open.`, "mission tick") : undefined;
}

function intentOf(
  state: ApprovedState,
  { goal, gap, intent }: Chosen,
  write: Writer,
): { intent: string; created: MissionEvent[] } {
  if (intent !== undefined) return { intent, created: [] };
  const event = intentFor(state, goal, gap, write);
  return { intent: event.id, created: [event] };
}

function throttledProblem(state: ApprovedState, now: string): Problem | undefined {
  const broken = brokenEnvironment(state);
  if (broken) return problem("retry-later", whatFails(broken), "mission tick");
  const wait = agentWait(state, now);
  return wait && problem("retry-later", wait.reason);
}
