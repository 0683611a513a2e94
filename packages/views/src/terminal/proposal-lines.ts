import { plain } from "@mission-ledger/core/plain";
import { counted, listed, shortId } from "@mission-ledger/core/words";
import { checkChangeText, judgeText, type ProposalStatus } from "../check-changes.ts";
import { sprintName } from "../sprint-facts.ts";
import type { Tone } from "../values.ts";
import { type Screen, wrapped } from "./layout.ts";

const BRIEF = { proposals: 5, diffLines: 12, lineLength: 200 };

/** Each proposal that waits, a paragraph each. In `brief` the diff has only its first few changed lines. */
export function proposalLines(proposals: ProposalStatus[], screen: Screen, { brief }: { brief: boolean }): string[][] {
  const { width, paint } = screen;
  const shown = brief ? proposals.slice(0, BRIEF.proposals) : proposals;
  const rest = proposals.slice(shown.length).map(({ sprint }) => shortId(sprint));
  const most = brief ? 4 : undefined;
  return [
    ...shown.map((one) => [
      ...wrapped(`PROPOSAL of sprint ${sprintName(one)}${one.reason ? `: ${one.reason}` : "."}`, width, most && 8).map(
        (line) => paint("warn", line),
      ),
      ...one.changes.flatMap((change) => wrapped(checkChangeText(change), width, most)),
      ...(brief && one.verdict?.agrees ? [] : wrapped(judgeText(one) ?? "", width, most)),
      ...diffLines(one, screen, brief),
      paint("faint", `Accept: ${one.accept}`),
      paint("faint", `Reject: ${one.reject}`),
    ]),
    wrapped(rest.length > 0 ? `More proposals, of ${listed(rest)}: \`mission why SPRINT\` shows one.` : "", width),
  ];
}

function diffLines({ sprint, diff }: ProposalStatus, { paint }: Screen, brief: boolean): string[] {
  // Of a file's heading, only the line that names it is kept.
  const all = plain(diff ?? "")
    .replace(/^diff --git a\/.* b\/(.*)\n(?:(?:index |--- |\+\+\+ |similarity |(?:new|deleted) file ).*\n?)*/gm, "$1\n")
    .split("\n")
    .filter((line) => line !== "" && !(brief && /^( |@@|\\)/.test(line)));
  const shown = brief ? all.slice(0, BRIEF.diffLines).map((line) => line.slice(0, BRIEF.lineLength)) : all;
  const toneOf = (line: string): Tone => (line.startsWith("+") ? "good" : line.startsWith("-") ? "bad" : "faint");
  const left = all.length - shown.length;
  return [
    ...shown.map((line) => `  ${paint(toneOf(line), line)}`),
    ...(left > 0 ? [paint("faint", `  ${counted(left, "more line")}: mission why ${shortId(sprint)}`)] : []),
  ];
}
