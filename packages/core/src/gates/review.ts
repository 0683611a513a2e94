import type { ApprovedState } from "../approval.ts";
import { MAX_NOTE_LENGTH } from "../limits.ts";
import { kindOf } from "../method.ts";
import { problem, refuse } from "../problem.ts";
import { proposalsThatAre } from "../proposals.ts";
import { isAccepted, reviewOf, reviewPasses } from "../review.ts";
import type { CommandOf } from "../schema/commands.ts";
import { cut, listed, shortId } from "../words.ts";
import { accept, type Decision, type GateContext, person, present } from "./gate.ts";

export function review(
  state: ApprovedState,
  command: CommandOf<"accept" | "reject"> & { criterion: string },
  { write }: GateContext,
): Decision {
  const { criterion } = command;
  const reviews = state.baseline.criteria
    .filter((one) => kindOf(one) === "review" || reviewOf(state, one.id))
    .map(({ id }) => id);
  if (!reviews.includes(criterion)) {
    const known = reviews.length > 0 ? `Those are: ${listed(reviews)}.` : "The mission has none.";
    const waiting = proposalsThatAre(state, "waiting").map(({ sprint }) => shortId(sprint));
    const proposals = waiting.length > 0 ? ` These sprints' proposals wait: ${listed(waiting)}.` : "";
    return refuse(problem("unknown-review", `${criterion} is not a review criterion. ${known}${proposals}`));
  }
  if (!reviewPasses(state, criterion)) {
    return refuse(problem("nothing-to-review", `No sprint has done ${criterion} since it last failed.`, "mission run"));
  }
  const actor = person(command.by);
  const reason = command.reason && cut(command.reason, MAX_NOTE_LENGTH);
  if (command.type === "reject") return accept(write(actor, "review.rejected", present({ criterion, reason })));
  if (isAccepted(state, criterion)) return accept();
  return accept(write(actor, "review.accepted", present({ criterion, reason, sprints: state.sprintsClosed })));
}
