import type { Finding, FindingKind } from "@mission-ledger/core/schema/finding";
import { listed, shortened } from "@mission-ledger/core/words";
import { joined } from "./values.ts";

const LONGEST_NAME = 200;
const LONGEST_DETAIL = 600;

/** What the guards saw of a sprint, in words that suit a person and the next agent alike. Any field may be missing. */
export function findingText(finding: Finding): string {
  const saved = finding.saved && `${savedAs(finding.kind)} ${shortened(finding.saved, LONGEST_DETAIL)}.`;
  const more = finding.more ? `${finding.more} more are not listed.` : "";
  return joined([...sentences(finding).map((one) => one && ended(one)), more, saved], " ");
}

/** Two or three words, for a mark on a sprint's row. */
export function findingLabel({ kind, criteria = [] }: Finding): string {
  if (kind === "regressed" && criteria.length > 0) return `broke ${shortened(listed(criteria, 2), 60)}`;
  return LABELS.get(kind) ?? shortened(kind.replaceAll("-", " "), 40);
}

const LABELS = new Map<FindingKind, string>([
  ["tampered", "changed protected files"],
  ["weakened", "weakened a check"],
  ["judge-refused", "refused by the judge"],
  ["too-large", "file too large"],
  ["regressed", "broke a check"],
  ["worse", "made it worse"],
  ["no-gain", "no gain"],
  ["conflict", "merge conflict"],
  ["carried", "held a secret or private file"],
  ["denied", "command or host denied"],
  ["left-out", "files left out"],
  ["set-aside", "files set aside"],
  ["timeout", "timed out"],
  ["agent-error", "agent failed"],
  ["bad-result", "unreadable result"],
  ["cut-short", "interrupted"],
]);

const ADDRESS = /^(?:[\w-]+(?:\.[\w-]+)*|\[[\w:.]+\]):\d+$|^[\w-]+(?:\.[\w-]+)+$/;

function quoted(commands: string[] | undefined): string | undefined {
  return names(commands?.map((command) => `\`${shortened(command, LONGEST_NAME - 2)}\``));
}

/** One finding holds both the addresses that the sandbox refused and the commands that the agent's host did. */
function denials({ commands: all = [], detail = "" }: Finding): (string | undefined)[] {
  const toAdd = /network: \[(.*)\]/.exec(detail)?.[1]?.split(", ");
  const hosts = toAdd ? all.filter((one) => toAdd.includes(one) || ADDRESS.test(one)) : [];
  const commands = all.filter((one) => !hosts.includes(one));
  return [
    hosts.length > 0 ? `The sandbox refused a connection to ${quoted(hosts)}` : undefined,
    commands.length > 0 || hosts.length === 0
      ? `The agent was not allowed to run ${quoted(commands) || "a command"}`
      : undefined,
    commands.length > 0 && !detail
      ? "Nothing in mission.yaml would allow it, so look at the agent's own settings"
      : undefined,
  ];
}

function sentences(finding: Finding): (string | undefined)[] {
  const [files, criteria, tests] = [names(finding.files), names(finding.criteria), names(finding.tests)];
  const detail = finding.detail?.trim() && shortened(finding.detail.trim(), LONGEST_DETAIL);
  const about = (text: string, subject: string | undefined): string => joined([text, subject], ": ");
  switch (finding.kind) {
    case "tampered":
      return [about("Protected files were changed, and those changes were not kept", files), detail];
    case "weakened":
      return [
        about("The change weakens a check, so it was not kept", detail),
        files && about("In", files),
        tests && about("Tests", tests),
      ];
    case "judge-refused":
      return [
        about("The judge did not agree to the change to the checks, so it was not kept", files),
        detail && about("Its reason", detail),
      ];
    case "too-large":
      return [about("The change is too large to land", files), detail];
    case "regressed":
      return [`The change broke ${criteria || "a check that passed"}`, tests && about("Tests lost", tests), detail];
    case "worse":
      return [about(`The change made ${criteria || "a measurement"} worse`, detail)];
    case "no-gain":
      return [about(`The change showed no gain in ${criteria || "its measurement"}, so it is kept aside`, detail)];
    case "conflict":
      return [about("The change conflicts with newer commits on the branch", files), detail];
    case "commit-refused":
      return [about("Git refused the commit", detail), files && about("Not committed", files)];
    case "hook-skipped":
      return [
        "A commit hook refuses the branch even without this change, so the commit went without it",
        about("It must accept the whole change before the mission is done", detail),
      ];
    case "setup-failed":
      return [about("The `setup` command failed", detail)];
    case "carried":
      return [
        about("The change held a secret or a `carry` file, which must stay out of git, so it was dropped", files),
        detail,
      ];
    case "denied":
      return [...denials(finding), detail && about("To allow it", detail)];
    case "left-out":
      return [about("Left out of the commit, being ignored by git or inside another repository", files), detail];
    case "set-aside":
      return [about("The rollback set files aside", files), detail];
    case "not-reverted":
      return [about("The rollback could not undo everything", files), detail];
    case "timeout":
      return [about("The agent ran out of time and was ended", detail)];
    case "agent-error":
      return [about("The agent failed", detail)];
    case "bad-result":
      return [about("The agent's result could not be read", detail)];
    case "branch-moved":
      return [about("The branch was moved or switched during the sprint", detail)];
    case "ledger-restored":
      return ["The ledger was changed during the sprint, and was put back", detail];
    case "no-change":
      return ["The sprint changed no file", detail];
    case "cut-short":
      return [detail || "The sprint was cut short"];
    default: {
      const kind = shortened(String(finding.kind).replaceAll("-", " "), 80);
      return [
        about(`The run noted "${kind}"`, joined([criteria, tests, files, quoted(finding.commands)], "; ")),
        detail,
      ];
    }
  }
}

function savedAs(kind: FindingKind): string {
  return ["agent-error", "setup-failed", "commit-refused", "hook-skipped"].includes(kind) ? "See" : "Saved in";
}

function names(items: string[] = []): string {
  return listed(items.map((item) => shortened(item, LONGEST_NAME)));
}

function ended(sentence: string): string {
  return /[.!?…]$/.test(sentence) ? sentence : `${sentence}.`;
}
