import { type ApprovedState, type MissionFileFinding, missionProblem, unapprovedProblem } from "../approval.ts";
import { eventWriter, type Moment } from "../event.ts";
import { HUMAN_ONLY, isHumanOnly } from "../human-only.ts";
import type { Past } from "../past.ts";
import { refuse } from "../problem.ts";
import { readCommand } from "../read-command.ts";
import { type References, resolveReferences } from "../references.ts";
import type { Command, CommandOf } from "../schema/commands.ts";
import type { MissionState } from "../state.ts";
import { approve } from "./approve.ts";
import { assess } from "./assess.ts";
import { closeSprint, waitToLand } from "./close-sprint.ts";
import { deriveGoal } from "./derive.ts";
import { emit } from "./emit.ts";
import { closeGoal, retireGoal } from "./end-goal.ts";
import { tryEnvironment } from "./environment.ts";
import { evaluate } from "./evaluate.ts";
import type { Decision, GateContext } from "./gate.ts";
import { createIntents, newIntent } from "./intent.ts";
import { lift } from "./lift.ts";
import { answer, revertProposal } from "./proposals.ts";
import { skipSprint, startSprint } from "./start-sprint.ts";
import { clearHints, hint, skipGap } from "./steer.ts";
import { resume, stop } from "./stop.ts";

/** What only the outside knows when a command is decided. */
export interface Circumstances extends Moment {
  /** The mission file as it is now. Left out, the ledger's approval stands. */
  mission?: MissionFileFinding | undefined;
  /** Whether an agent is asking. It is refused a person's commands. */
  agent?: boolean | undefined;
  /** Needed only to tell an older goal, eval, sprint or intent from an unknown one. */
  past?: Past | undefined;
}

type AnyTimeCommand = CommandOf<
  "approve" | "newBaseline" | "closeSprint" | "lift" | "stop" | "resume" | "emit" | "waitToLand"
>;

/** Accepts a command and makes its events, or refuses it. Pure: it changes nothing and appends nothing. */
export function decide(state: MissionState, input: Command, circumstances: Circumstances): Decision {
  const checked = readCommand(input);
  if (Array.isArray(checked)) return refuse(...checked);
  if (circumstances.agent && isHumanOnly(checked)) return refuse(HUMAN_ONLY);
  const { now, past, mission, agent = false } = circumstances;
  const references = resolveReferences(state, checked as Command & References, past);
  if ("problem" in references) return refuse(references.problem);

  const command: Command = references.resolved;
  const context: GateContext = { now, past, agent, write: eventWriter(state.seq, circumstances) };
  switch (command.type) {
    case "approve":
    case "newBaseline":
      return approve(state, command, context);
    case "closeSprint":
      return closeSprint(state, command, context);
    case "waitToLand":
      return waitToLand(state, command, context);
    case "lift":
      return lift(state, command, context);
    case "stop":
      return stop(state, command, context);
    case "resume":
      return resume(state, command, context);
    case "emit":
      return emit(command, context);
    default: {
      const unready = missionProblem(state, mission) ?? unapprovedProblem(state);
      return unready ? refuse(unready) : decideApproved(state as ApprovedState, command, context);
    }
  }
}

function decideApproved(
  state: ApprovedState,
  command: Exclude<Command, AnyTimeCommand>,
  context: GateContext,
): Decision {
  switch (command.type) {
    case "assess":
      return assess(state, command, context);
    case "tryEnvironment":
      return tryEnvironment(state, command, context);
    case "evaluate":
      return evaluate(state, command, context);
    case "deriveGoal":
      return deriveGoal(state, command, context);
    case "createIntents":
      return createIntents(state, command, context);
    case "newIntent":
      return newIntent(state, command, context);
    case "startSprint":
      return startSprint(state, command, context);
    case "skipSprint":
      return skipSprint(state, command, context);
    case "closeGoal":
      return closeGoal(state, command, context);
    case "retireGoal":
      return retireGoal(state, command, context);
    case "accept":
    case "reject":
      return answer(state, command, context);
    case "revertProposal":
      return revertProposal(state, command, context);
    case "hint":
      return hint(state, command, context);
    case "clearHints":
      return clearHints(state, command, context);
    case "skipGap":
      return skipGap(state, command, context);
  }
}
