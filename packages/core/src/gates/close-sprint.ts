import { unknownProblem } from "../goal.ts";
import { MAX_NOTE_LENGTH } from "../limits.ts";
import { problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { MissionState } from "../state.ts";
import { readInstant } from "../time.ts";
import { cut, shortId } from "../words.ts";
import { accept, type Decision, type GateContext, present, SUPERVISOR } from "./gate.ts";

export function closeSprint(
  state: MissionState,
  command: CommandOf<"closeSprint">,
  { write, past, agent }: GateContext,
): Decision {
  const { sprint = state.sprints.at(-1)?.id, outcome = "done", commits } = command;
  if (command.retryAt !== undefined && outcome !== "aborted") {
    return refuse(problem("invalid-command", "A retry time goes with the outcome `aborted`."));
  }
  if (sprint === undefined) return refuse(problem("no-sprint", "No sprint is open.", "mission tick"));

  const open = state.sprints.find(({ id }) => id === sprint);
  if (!open) {
    const closedAs = state.attempts.find((attempt) => attempt.sprint === sprint)?.outcome ?? past?.sprints.get(sprint);
    if (closedAs === undefined) return refuse(unknownProblem("sprint", sprint));
    // A retry of a close that got through is not an error.
    if (closedAs === outcome) return accept();
    return refuse(
      problem("sprint-closed", `Sprint ${shortId(sprint)} has already closed as ${closedAs}.`, "mission tick"),
    );
  }
  // Closed from inside, its cost and the guards' verdict would never be recorded.
  if (agent && open.owner !== undefined) {
    return refuse(
      problem("sprint-owned", "The runner closes this sprint when you exit. Write your outcome to $MISSION_RESULT."),
    );
  }
  const note = command.note ? cut(command.note, MAX_NOTE_LENGTH) : undefined;
  const usage = command.usage && present(command.usage);
  const retryAt = command.retryAt && readInstant(command.retryAt);
  return accept(
    write(
      SUPERVISOR,
      "sprint.closed",
      present({ sprint, outcome, note, usage, commits, retryAt, findings: command.findings }),
    ),
  );
}
