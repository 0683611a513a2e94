import { counted, shortId } from "@mission-ledger/core/words";
import { citedLines } from "../terminal/cited-lines.ts";
import { clipped, columns, padEnd, paragraphs, type Screen, wrapped } from "../terminal/layout.ts";
import { given, showObservation } from "../values.ts";
import { type Audit, type Cited, sandboxOffText } from "./audit.ts";
import type { Recheck } from "./recheck.ts";

const MOST_LISTED = 50;

function auditVerdict({ replayed, refused }: Audit): string {
  return refused.length === 0
    ? `${counted(replayed, "decision")} replayed, and the gates accept each.`
    : `${counted(replayed, "decision")} replayed, and the gates would have refused ${counted(refused.length, "event")}.`;
}

export function auditText(audit: Audit, recheck: Recheck | undefined, screen: Screen): string {
  const { paint, width } = screen;
  const section = (title: string, items: (Cited & { details?: string[] })[]): string[] => {
    if (items.length === 0) return [];
    const rest = items.length - MOST_LISTED;
    return [
      paint("strong", `${title} (${items.length})`),
      ...items.slice(0, MOST_LISTED).flatMap((item) => citedLines(item, screen)),
      ...(rest > 0 ? [paint("faint", `and ${rest} more; --json lists each.`)] : []),
    ];
  };
  const refused = audit.refused.map((event) => ({
    ...event,
    text: `${event.type} ${shortId(event.id)}: ${event.text}`,
    details: event.problems.map(({ code, message }) => `${message} [${code}]`),
  }));
  const isSound = refused.length === 0 && (recheck?.problems.length ?? 0) === 0;
  const findings = given([
    ...(recheck?.problems.map(({ code, message }) => `${message} [${code}]`) ?? []),
    auditVerdict(audit),
    audit.notReplayed > 0 &&
      `${counted(audit.notReplayed, "decision")} of an earlier release ${audit.notReplayed === 1 ? "was" : "were"} not replayed, though the chain of hashes is whole. mission-ledger ${audit.replayWith} can replay them, on a commit from before the upgrade.`,
    audit.pinsUnchecked.length > 0 &&
      `${counted(audit.pinsUnchecked.length, "report")} did not check pins, so a protected file may have been changed.`,
    sandboxOffText(audit) && `It ran with the ${sandboxOffText(audit)}.`,
    !recheck && "Nothing was measured: add --recheck for that.",
    recheck?.problems.length === 0 && "What the newest report passed still passes.",
  ]);
  const verdict = findings.with(0, `${isSound ? "PASSED" : "FAILED"}: ${findings[0]}`);
  return paragraphs(
    section(
      "In a person's name",
      audit.human.filter(({ actor }) => !actor.via),
    ),
    section(
      "In a person's name, through an agent's session",
      audit.human.flatMap((one) => {
        const { via } = one.actor;
        return via ? { ...one, details: [`From ${via.host}, session ${via.session}.`] } : [];
      }),
    ),
    section("Supplied, not measured", audit.supplied),
    section("Measured without checking the protected files' pins", audit.pinsUnchecked),
    section("Refused by their gates", refused),
    recheck ? recheckLines(recheck, screen) : [],
    verdict.flatMap((text) => wrapped(text, width)).map((line) => paint(isSound ? "good" : "bad", line)),
  );
}

function recheckLines({ results }: Recheck, { paint, width }: Screen): string[] {
  const idWidth = Math.min(30, Math.max(0, ...results.map(({ criterion }) => columns(criterion))));
  const rows = results.map(({ criterion, reported, now }) => {
    const before = reported ? showObservation(reported.value ?? reported.passed) : "nothing";
    const reading = `reported ${before}, now ${showObservation(now.value ?? now.passed === true)}${now.cause ? ` (${now.cause})` : ""}`;
    const mark = now.passed
      ? paint("good", "pass")
      : paint(reported?.passed ? "bad" : "faint", reported?.passed ? "LOST" : "fail");
    return `${mark}  ${padEnd(clipped(criterion, idWidth), idWidth)}  ${clipped(reading, width - idWidth - 8)}`;
  });
  return [paint("strong", "Measured again"), ...rows];
}
