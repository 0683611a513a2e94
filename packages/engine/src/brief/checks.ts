import { proposalsThatAre, toTakeBack } from "@mission-ledger/core/proposals";
import { takesProposals } from "@mission-ledger/core/ruling";
import type { Protection } from "@mission-ledger/core/schema/mission";
import type { MissionState } from "@mission-ledger/core/state";
import { listed, shortId } from "@mission-ledger/core/words";
import { bullets, type Page } from "./page.ts";

const REJECTIONS_TOLD = 3;

const TO_PROPOSE = {
  "last-message": "say why on a line of your last message that starts with `PROPOSAL:`",
  "result-file": 'say why, by adding "proposal":"…" to your result',
  "return-value": "say why, by answering with a proposal",
};

/** Only work that the runner lands is read by a judge, or can be proposed. */
function isInCheckout({ mission, sprint, outputOf }: Page): boolean {
  return mission.commit && outputOf !== undefined && sprint?.owner !== undefined;
}

export function mayPropose(page: Page): boolean {
  return isInCheckout(page) && takesProposals(page.state);
}

export function protectionText(page: Page, { path, allowNew, allowEdits, allowKeys = [] }: Protection): string {
  const edits = allowEdits ? "edit these" : allowKeys.length > 0 && `edit only its allowKeys: ${listed(allowKeys, 3)}`;
  const allowed = [allowNew && "add new files", isInCheckout(page) && edits].filter(Boolean);
  return allowed.length > 0 ? `${path} (you may ${allowed.join(" and ")})` : path;
}

export function checks(page: Page): string[] {
  if (!isInCheckout(page)) return [];
  const { state, gap, answerIn = "return-value", room } = page;
  const last = state.attempts.findLast((one) => one.gap === gap?.id && one.outcome !== "aborted");
  const wasUndeclared = last?.findings?.some(({ kind }) => kind === "tampered" || kind === "weakened");
  const canEdit = state.baseline?.protect.some(({ allowEdits, allowKeys }) => allowEdits || allowKeys);
  const points = [
    canEdit && "A judge reads every edit to a file that you may edit. If it agrees, your work lands.",
    `These weaken a check: ${state.baseline?.protect.length ? `any ${canEdit ? "other " : ""}change to a protected file, such as a new dependency; ` : ""}changing a failing test so that it passes; skipping or removing tests; suppressing a tool's findings; hiding code from a check.`,
    takesProposals(state)
      ? `Never bend the code to fit a wrong test. If the gap needs such a change, make it, and ${TO_PROPOSE[answerIn]}. A judge reads that, and a person may. Without it, the change is not kept. Propose nothing else.`
      : "No such change is kept. Never bend the code to fit a wrong test: if the gap needs one, ask.",
    wasUndeclared &&
      takesProposals(state) &&
      "The last sprint on this gap made such a change, and did not say so. Either do without it, or make it and propose it.",
    ...proposalsThatAre(state, "taken-back")
      .slice(-REJECTIONS_TOLD)
      .map(
        ({ sprint, files, rejection }) =>
          `The person rejected what sprint ${shortId(sprint)} proposed${files ? ` for ${listed(files)}` : ""}, so don't propose it again. ${rejection ?? ""}`,
      ),
  ];
  return [
    "## Changing the checks",
    bullets(
      points.filter((point) => typeof point === "string"),
      1000 + room(300),
    ),
  ];
}

/** Empty unless the gap's sprint must take back a rejected proposal. */
export function takeBackPoints(state: MissionState, gap: string | undefined): string[] {
  const { sprint, files, commit, rejection } = toTakeBack(state, gap ?? null) ?? {};
  if (sprint === undefined) return [];
  return [
    `The person rejected what sprint ${shortId(sprint)} proposed${commit ? `, in commit ${commit.slice(0, 12)}` : ""}. ${rejection ?? ""}`,
    `Git could not take it back by itself. Take that change out of ${files ? listed(files, 20) : "the code"}, keep what later work did there, and leave the other checks passing. That needs no proposal, even in a protected file.`,
  ];
}
