import type { EventOf } from "../event.ts";
import { present } from "../gates/gate.ts";
import { withMovedPins } from "../moved-pins.ts";
import { proposalOf, proposedChanges, proposedFiles } from "../proposals.ts";
import type { MovedPins } from "../schema/check-change.ts";
import type { MissionState, Proposal } from "../state.ts";

/** Of those that need nothing more. A person can still reject these. */
const SETTLED_KEPT = 20;
const SETTLED: Proposal["standing"][] = ["agreed", "accepted", "taken-back"];

/** Work that landed is on the branch, even if someone else had closed its sprint. So this comes before the close. */
export function checksChanged(state: MissionState, { data }: EventOf<"sprint.closed">): void {
  const { sprint, checks, proposal: reason, commits } = data;
  if (!data.landed || !checks) return;
  movePins(state, data.pins);
  const attempt = state.attempts.find((one) => one.sprint === sprint);
  state.attempts = state.attempts.map((one) => (one === attempt ? { ...one, landed: true } : one));
  settle(state, proposalOf(state, checks.takesBack), "taken-back");
  if (!checks.standing || proposalOf(state, sprint)) return;
  const { gap = null } = state.sprints.find(({ id }) => id === sprint) ?? attempt ?? {};
  const { standing, verdict } = checks;
  const [changes, files, commit] = [proposedChanges(checks), proposedFiles(checks), commits?.at(-1)];
  const proposal: Proposal = present({ sprint, gap, standing, reason, changes, verdict, commit, files });
  state.proposals = [...(state.proposals ?? []), proposal];
  settle(state, proposal, standing);
}

export function proposalAccepted(state: MissionState, { data }: EventOf<"proposal.accepted">): void {
  const proposal = proposalOf(state, data.sprint);
  const isRejected = proposal?.standing === "rejected" || proposal?.standing === "conflict";
  // An acceptance from another branch must not clear a rejection that it never saw.
  if (proposal?.standing === "taken-back" || (isRejected && !data.overrules)) return;
  if (isRejected) state.seen += 1;
  settle(state, proposal, "accepted");
}

export function proposalRejected(state: MissionState, { data }: EventOf<"proposal.rejected">): void {
  const proposal = proposalOf(state, data.sprint);
  if (!proposal || proposal.standing === "taken-back" || proposal.standing === "conflict") return;
  Object.assign(proposal, { standing: "rejected", rejection: data.reason ?? "" });
  state.sprintsWithoutProgress = 0;
}

export function proposalReverted(state: MissionState, { data }: EventOf<"proposal.reverted">): void {
  const proposal = proposalOf(state, data.sprint);
  state.seen += 1;
  if (data.conflicts) {
    if (proposal?.standing === "rejected") proposal.standing = "conflict";
    return;
  }
  movePins(state, data.pins);
  settle(state, proposal, "taken-back");
  // As after a sprint, the code is no longer what the person saw.
  for (const record of state.criteria) if (record.review?.state === "accepted") record.review = { state: "claimed" };
}

function movePins(state: MissionState, moved: MovedPins | undefined): void {
  state.baseline &&= withMovedPins(state.baseline, moved);
}

function settle(state: MissionState, proposal: Proposal | undefined, standing: Proposal["standing"]): void {
  if (!proposal || !state.proposals) return;
  proposal.standing = standing;
  const forgotten = state.proposals.filter((one) => SETTLED.includes(one.standing)).slice(0, -SETTLED_KEPT);
  state.proposals = state.proposals.filter((one) => !forgotten.includes(one));
}
