import type { ApprovedMission } from "@mission-ledger/core/schema/mission";

/** Everything up to the next `&&`, `||`, `|`, `;` or line end that is outside quotes. */
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|[^'"\\|;&\n])+/gs;

/** The mission's own commands, as written. */
function checksOf(mission: ApprovedMission | undefined): string[] {
  return [...new Set(mission?.criteria.flatMap(({ check, measure }) => (check ?? measure)?.trim() || []))];
}

/** The checks, and each command of those that join several: hosts judge a pipeline one command at a time. */
export function commandsOf(mission: ApprovedMission | undefined): string[] {
  const checks = checksOf(mission);
  const parts = checks.flatMap((check) => check.match(SIMPLE_COMMAND) ?? []).map((part) => part.trim());
  return [...new Set([...checks, ...parts])].filter((command) => command !== "");
}

/** Saves the turns that a model would spend finding out what it may run. */
export const WHAT_MAY_RUN =
  "Nobody can approve a command in this session. The checks named in your brief are allowed, exactly as they are written there. If one that joins several commands is refused, run them one at a time. Other commands that do more than read or move files may be refused.";
