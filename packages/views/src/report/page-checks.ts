import { counted, shortened, shortId } from "@mission-ledger/core/words";
import { checkChangeText, judgeText, type LandedChange, landedText, type ProposalStatus } from "../check-changes.ts";
import { isCommitId } from "./evidence.ts";
import { type Content, command, html, type Markup, patchBlock, quote, type SprintLinks, section } from "./markup.ts";
import type { Report } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

const PROPOSALS = { what: "proposals that wait", kept: "the oldest", most: 30, bytes: 300_000 };
const CHANGES = { what: "changes to the checks", kept: "the newest", most: 200, bytes: 200_000 };
const LINES_IN_VIEW = 30;

/** The proposals that wait for a person, each with all that is needed to decide. */
export function proposalCards({ status, isArchived }: Report, links: SprintLinks, size: SizeBudget): Content {
  return size.fit(status.proposals ?? [], PROPOSALS, (proposal) => {
    const { sprint, gap, reason, changes, accept, reject } = proposal;
    return html`<div class="question proposal" id="proposal-${sprint}" data-is="warn"><b>A proposal for ${shortened(gap ?? "the mission", 64)}</b>
    <span class="faint">in sprint ${links.within(shortId(sprint))}</span>${quote(reason)}
    ${changes.map((change) => html`<p>${checkChangeText(change)}</p>`)}${diffOf(proposal)}
    <p class="faint">${judgeText(proposal)}</p>
    ${!isArchived && html`<p>Keep it: ${command(accept)}</p><p>Or take it back, and say why: ${command(reject)}</p>`}</div>`;
  });
}

function diffOf({ sprint, diff, commit }: ProposalStatus): Markup {
  if (diff === undefined)
    return html`<p class="faint">Its commit${isCommitId(commit) && `, ${commit.slice(0, 7)},`} is not in a repository where this report was made.</p>`;
  const lines = diff.split("\n");
  const rest = lines.slice(LINES_IN_VIEW);
  return html`${patchBlock(lines.slice(0, LINES_IN_VIEW).join("\n"))}
  ${rest.length > 0 && html`<details class="more" id="diff-${sprint}"><summary>${counted(rest.length, "more line")}</summary>${patchBlock(rest.join("\n"))}</details>`}`;
}

export function checksSection({ status, diffs }: Report, links: SprintLinks, size: SizeBudget): Content {
  const changes = status.checkChanges ?? [];
  const item = (change: LandedChange): Markup => {
    const { sprint, gap, landedAs, reason } = change;
    // A proposal may be several changes, and has one diff.
    const isLast = change === changes.findLast((one) => one.sprint === sprint && one.landedAs === "proposal");
    const diff = isLast && diffs?.get(sprint);
    return html`<li>${checkChangeText(change)} <span class="faint">${landedText(change)}. Sprint ${links.within(shortId(sprint))} on ${shortened(gap ?? "?", 64)}.</span>
    ${reason && (isLast || landedAs === "edit") && html`<small>“${shortened(reason, 600)}”</small>`}
    ${diff && html`<details class="more" id="diff-${sprint}"><summary>The diff</summary>${patchBlock(diff)}</details>`}</li>`;
  };
  const items = size.fit(changes.toReversed(), CHANGES, item).reverse();
  return (
    items.length > 0 &&
    section("checks", "Changes to the checks", html`<div class="card"><ul class="tries">${items}</ul></div>`)
  );
}
