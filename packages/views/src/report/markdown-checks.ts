import { checkChangeText, judgeText, landedChangeText } from "../check-changes.ts";
import { sprintName } from "../sprint-facts.ts";
import { given, joined } from "../values.ts";
import { isCommitId } from "./evidence.ts";
import { bullets, code, fenced, folded, text } from "./markdown-text.ts";
import type { Report } from "./report.ts";
import type { SizeBudget } from "./size-budget.ts";

/** For both parts together. */
const BYTES = 12_000;
const MOST_PROPOSALS = 8;

/** The proposals that wait for a person, and the section on what else was done to the checks. Either may be empty. */
export function checksText(
  { status, diffs, isArchived }: Report,
  size: SizeBudget,
): { waiting: string; landed: string } {
  const { proposals = [], checkChanges = [] } = status;
  const room = checkChanges.length > 0 ? (BYTES * 2) / 3 : BYTES;
  const limit = { what: "proposals that wait", kept: "the oldest", most: MOST_PROPOSALS, bytes: room };
  const share = (bytes: number, count: number): number => Math.floor(bytes / 2 / Math.min(count, MOST_PROPOSALS));
  const waiting = size
    .fit(proposals, limit, (one) => {
      const commit = isCommitId(one.commit) && `It is in ${one.commit.slice(0, 7)}.`;
      const facts = [
        ...one.changes.slice(0, 3).map((change) => text(checkChangeText(change), 200)),
        joined([text(judgeText(one) ?? "", 200), commit], " · "),
        !isArchived && `${code(one.accept)} or ${code(one.reject)}`,
      ];
      const heading = `**Proposal of sprint ${text(sprintName(one), 80)}, not yet accepted${one.reason ? ":" : "."}** ${text(one.reason ?? "")}`;
      return joined(
        [heading.trimEnd(), bullets(given(facts)), one.diff && fenced(one.diff, share(room, proposals.length))],
        "\n\n",
      );
    })
    .join("\n\n");

  const left = BYTES - waiting.length;
  const items = size.fit(
    checkChanges
      .toSorted((one, other) => Number(one.landedAs === "proposal") - Number(other.landedAs === "proposal"))
      .reverse(),
    { what: "changes to the checks", kept: "proposals, then the newest", most: 40, bytes: left / 2 },
    (change) => text(landedChangeText(change), 600),
  );
  const kept = [...(diffs ?? [])]
    .filter(([sprint]) => !proposals.some((one) => one.sprint === sprint))
    .slice(-MOST_PROPOSALS);
  const patches = kept.map(([, diff]) => fenced(diff, Math.max(share(left, kept.length), 200))).join("\n\n");
  const landed = joined(["### Changes to the checks", bullets(items), folded("What was proposed", patches)], "\n\n");
  return { waiting, landed: items.length > 0 ? landed : "" };
}
