import type { ApprovedState } from "../approval.ts";
import { firstNames, MAX_NOTE_LENGTH } from "../limits.ts";
import { type Problem, problem, refuse } from "../problem.ts";
import { proposalOf, proposalsThatAre } from "../proposals.ts";
import { resolveId } from "../references.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { Proposal } from "../state.ts";
import { cut, listed, shortId } from "../words.ts";
import { accept, type Decision, type GateContext, person, present, SUPERVISOR } from "./gate.ts";
import { review } from "./review.ts";
import { hint } from "./steer.ts";

type Answer = CommandOf<"accept" | "reject">;

/** A person's yes or no: to the work on a review criterion, or else to a sprint's proposal. */
export function answer(state: ApprovedState, command: Answer, context: GateContext): Decision {
  const { criterion, sprint } = command;
  const isAll = command.type === "accept" && command.all === true;
  if ([criterion !== undefined, sprint !== undefined, isAll].filter(Boolean).length !== 1)
    return refuse(problem("invalid-command", "Name one criterion or one sprint, or accept all proposals."));
  if (isAll) return acceptProposals(proposalsThatAre(state, "waiting"), command, context);

  const isCriterion = state.criteria.some(({ id }) => id === criterion);
  const id = isCriterion
    ? undefined
    : resolveId(sprint ?? criterion ?? "", state.proposals?.map((one) => one.sprint) ?? []);
  if (typeof id === "object") return refuse(id);
  const proposal = proposalOf(state, id);
  if (!proposal && criterion !== undefined) return review(state, { ...command, criterion }, context);
  if (!proposal) return refuse(unknownProposal(state, sprint ?? ""));
  return command.type === "accept"
    ? acceptProposals([proposal], command, context)
    : rejectProposal(state, proposal, command, context);
}

function unknownProposal(state: ApprovedState, sprint: string): Problem {
  const waiting = proposalsThatAre(state, "waiting").map((one) => shortId(one.sprint));
  const known = waiting.length > 0 ? `These wait: ${listed(waiting)}.` : "None waits.";
  return problem("nothing-to-review", `Sprint ${sprint} has no proposal. ${known}`);
}

function acceptProposals(proposals: Proposal[], { by, reason }: Answer, { write }: GateContext): Decision {
  const gone = proposals.find(({ standing }) => standing === "taken-back");
  if (gone)
    return refuse(problem("nothing-to-review", `The proposal of sprint ${shortId(gone.sprint)} has been taken back.`));
  const events = proposals
    .filter(({ standing }) => standing !== "accepted")
    .map(({ sprint, standing }) => {
      const overrules = standing === "rejected" || standing === "conflict" || undefined;
      const data = { sprint, reason: reason && cut(reason, MAX_NOTE_LENGTH), overrules };
      return write(person(by), "proposal.accepted", present(data));
    });
  return accept(...events);
}

function rejectProposal(
  state: ApprovedState,
  { sprint, standing }: Proposal,
  { by, reason }: Answer,
  context: GateContext,
): Decision {
  if (standing === "rejected" || standing === "conflict" || standing === "taken-back") return accept();
  const rejected = context.write(person(by), "proposal.rejected", present({ sprint, reason }));
  if (!reason?.trim()) return accept(rejected);
  const hinted = hint(state, { type: "hint", by, text: reason }, context);
  return hinted.ok ? accept(rejected, ...hinted.events) : hinted;
}

/** Records the commit that took a rejected proposal back, or the conflict that leaves it to a sprint. */
export function revertProposal(
  state: ApprovedState,
  { sprint, commit, pins, conflicts }: CommandOf<"revertProposal">,
  { write, agent }: GateContext,
): Decision {
  if (agent) return refuse(problem("sprint-owned", "The runner takes back a rejected proposal."));
  const proposal = proposalOf(state, sprint);
  // The person may have accepted it after all, too late to stop the commit.
  const isOverruled = proposal?.standing === "accepted" && proposal.rejection !== undefined;
  if (proposal?.standing !== "rejected" && !isOverruled)
    return refuse(
      problem("nothing-to-review", `No rejected proposal of sprint ${shortId(sprint)} is to be taken back.`),
    );
  const data = conflicts ? { sprint, conflicts: firstNames(conflicts) } : present({ sprint, commit, pins });
  return accept(write(SUPERVISOR, "proposal.reverted", data));
}
