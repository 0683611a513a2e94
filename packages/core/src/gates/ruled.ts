import { policyOf } from "../approval.ts";
import { firstNames, MAX_NAME_LENGTH, MAX_NOTE_LENGTH } from "../limits.ts";
import { type Problem, problem } from "../problem.ts";
import { toTakeBack } from "../proposals.ts";
import { rulingOn } from "../ruling.ts";
import type { CheckChange, CheckReview } from "../schema/check-change.ts";
import type { CommandOf } from "../schema/commands.ts";
import type { EventData } from "../schema/events.ts";
import type { Finding } from "../schema/finding.ts";
import type { MissionState, OpenSprint } from "../state.ts";
import { cut, shortId } from "../words.ts";
import { present } from "./gate.ts";

const MAX_CHANGES = 16;

/** The part of a close that is about the checks, and why the work was kept aside if it was. */
interface Ruled extends Pick<EventData<"sprint.closed">, "proposal" | "checks" | "pins"> {
  finding?: Finding | undefined;
}

/** Rules on what a close says of the checks, as its line will have it. Work that may not land is refused. */
export function ruled(
  state: MissionState,
  sprint: Pick<OpenSprint, "id" | "gap"> & { ts?: string },
  command: CommandOf<"closeSprint">,
): Ruled | Problem {
  const { landed, pins } = command;
  const proposal = cut(command.proposal?.trim() ?? "", MAX_NOTE_LENGTH).trim() || undefined;
  if (!command.checks) return { proposal };
  const { weakenings, edits, listed, verdict, takesBack } = command.checks;
  const checks: CheckReview = present({
    weakenings: fitted(weakenings),
    edits: fitted(edits),
    listed: fitted(listed),
    verdict: verdict && { agrees: verdict.agrees, reason: cut(verdict.reason, MAX_NOTE_LENGTH) },
    takesBack: takesBack === toTakeBack(state, sprint.gap)?.sprint ? takesBack : undefined,
  });
  // An approval may have turned proposals off after this one landed. Then the person decides.
  const isOvertaken = landed && (state.approval?.ts ?? "") > (sprint.ts ?? "");
  const { proposals: policy } = policyOf(state);
  const ruling = rulingOn({ proposal, checks }, isOvertaken && policy === "never" ? "person" : policy);
  if (!landed) return { proposal, checks, finding: ruling.next === "keep-aside" ? ruling.finding : undefined };
  if (ruling.next === "land")
    return { proposal, checks: present({ ...checks, standing: ruling.standing }), pins: verdict && pins };
  const isUndeclared = ruling.next === "keep-aside" && ruling.finding.kind === "weakened";
  const why = isUndeclared ? "weakens a check, and is no proposal" : "changes the checks, and no judge agreed";
  return problem("must-not-land", `Sprint ${shortId(sprint.id)} can't land: it ${why}.`);
}

/** What a line has no room for is counted in `more`, so that a rejection knows to take back the whole commit. */
function fitted(changes: CheckChange[] = []): CheckChange[] | undefined {
  if (changes.length === 0) return undefined;
  return changes.slice(0, MAX_CHANGES).map(({ kind, detail, more = 0, ...lists }, index) => {
    const files = firstNames(lists.files);
    const later = index === MAX_CHANGES - 1 ? changes.slice(MAX_CHANGES) : [];
    const leftOut = later.reduce((sum, one) => sum + (one.files.length || 1), more + lists.files.length - files.length);
    return present({
      kind: cut(kind, MAX_NAME_LENGTH) as CheckChange["kind"],
      files,
      criteria: lists.criteria && firstNames(lists.criteria),
      tests: lists.tests && firstNames(lists.tests),
      more: leftOut || undefined,
      detail: detail && cut(detail, MAX_NAME_LENGTH),
    });
  });
}
