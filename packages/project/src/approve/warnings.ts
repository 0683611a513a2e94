import { costWarning } from "@mission-ledger/agents/choose";
import { agentsOf } from "@mission-ledger/core/approval";
import { oneLine } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { isSame } from "@mission-ledger/core/same";
import type { ApprovedMission, Criterion } from "@mission-ledger/core/schema/mission";
import type { MissionState } from "@mission-ledger/core/state";
import { listed } from "@mission-ledger/core/words";
import type { Pinning } from "@mission-ledger/git/pins";
import { whyCannotFail } from "@mission-ledger/measure/cannot-fail";
import { filesBehind, withPackageScripts } from "@mission-ledger/measure/files-behind";
import { toolFooledBySyntax } from "@mission-ledger/measure/invalid";
import { filesOnDisk } from "@mission-ledger/measure/shell/called";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"/g;
const INNER_SHELL = /^\s*(?:ba|z|da)?sh\s+-[elux]*c\s+(['"])(.*)\1\s*$/s;
const SYSTEM_FOLDER = /(?<![\w./])(?:\/usr)?\/bin\//g;
const ALWAYS_SUCCEEDS = /(?:\|\|\s*(?:true|:|exit 0|echo\b[^|;&]*)|[;\n]\s*(?:true|:|exit 0))(?=[\s;)]*$|\s*\)?\s*\|)/;
/** After `set -e` or an `exit`, a failure never gets that far. */
const ENDS_IN_ECHO = /^(?!.*\b(?:set -\w*e|exit\b)).*([;\n]\s*echo\b[\w .]*)$/s;
const ENDS_IN_FILTER =
  /(?<!\|)(\|&?\s*(?:tail|head|tee|cat|wc|sort|uniq|sed|cut|tr|grep(?=[^|]*\|\|)))\b(?:[^|;&]|>&|\|\|)*$/;
const ENDS_IN_SCRIPT = /(?<!\|)(\|&?\s*(?:g?awk|jq|perl))\b[^|;&]*$/;
const PIPES_ARE_SAFE = /pipefail|PIPESTATUS|^(?:echo|printf)\b[^;&]*$/;
/** With nothing to read, these still print a number. */
const COUNTS_LINES = /\|\s*wc\b|\b(?:[ef]?grep|rg)\b[^|;&]*\s(?:-[a-zA-Z]*c[a-zA-Z]*|--count)\b|\|\|\s*echo\s+\d/;

/** What would spoil a night and can be seen without running anything. `approve` and the dry run both say it. */
export function missionWarnings(
  root: string,
  mission: ApprovedMission,
  pinning: Pinning & { unmatched: string[] },
): string[] {
  const { criteria } = mission;
  const traps = criteria.flatMap((criterion) => {
    const commands = withPackageScripts(root, criterion.check ?? criterion.measure ?? "");
    const found = [cannotFail(root, criterion) ?? hiddenExit(criterion, commands), fooledCount(criterion, commands)];
    return found.flatMap((trap) => (trap ? `${criterion.id} ${trap}` : []));
  });
  // Tests that are yet to be written, and lists such as init's of settings that must not be added.
  const mayBeEmpty = mission.protect.filter((one) => one.allowNew && one.allowEdits).map(({ path }) => path);
  const unmatched = pinning.unmatched
    .filter((pattern) => !mayBeEmpty.includes(pattern) && !/^\{.*\}$/.test(pattern))
    .map((pattern) => `No file matches the protected path ${pattern}.`);
  // A shell agent may well report its cost, so only `run` reminds the person of that.
  const hasAcp = [...agentsOf(mission), mission.judge].some((spec) => typeof spec === "object" && "acp" in spec);
  const cost = (hasAcp && costWarning(mission)) || [];
  return [...unprotected(root, mission, pinning), ...unmatched, ...traps].concat(cost);
}

/** Throws a `RefusalError` if one of them would pass whatever the code does. */
export function refuseIfCannotFail(root: string, criteria: Criterion[]): void {
  const problems = criteria.flatMap((criterion) => {
    const why = cannotFail(root, criterion);
    return why ? problem("cannot-fail", `${criterion.id} ${why}`) : [];
  });
  if (problems.length > 0) throw new RefusalError(...problems);
}

function cannotFail(root: string, criterion: Criterion): string | undefined {
  const why = whyCannotFail(criterion, filesOnDisk(root));
  return why && `can't fail, so it can't be approved: ${why}.`;
}

/** An agent that can edit a check's script or configuration can make the check pass. */
function unprotected(root: string, mission: ApprovedMission, { pins }: Pinning): string[] {
  const judge = mission.judge ?? agentsOf(mission).at(-1);
  const hasScriptedJudge = typeof judge === "string" && mission.criteria.some((one) => one.judge !== undefined);
  const commands = [
    ...mission.criteria.map(({ id, check, measure }) => ({ id, command: check ?? measure ?? "" })),
    ...(hasScriptedJudge ? [{ id: "The judge", command: judge }] : []),
  ];
  return commands.flatMap(({ id, command }) => {
    const files = filesBehind(root, command).filter((path) => !Object.hasOwn(pins, path));
    return files.length > 0
      ? [`${id} rests on files that are not protected, so an agent could pass it by editing them: ${listed(files)}.`]
      : [];
  });
}

/** Only a failing exit tells a crash from a count of zero. */
function hiddenExit({ check, count, extract, json }: Criterion, commands: string[]): string | undefined {
  // These have no number unless the command gets as far as giving one.
  if ((check ?? extract ?? json) !== undefined) return undefined;
  const isLastLine = count === undefined;
  for (const command of commands) {
    const bare = command.replace(INNER_SHELL, "$2").replace(QUOTED, "''").replace(SYSTEM_FOLDER, "").trim();
    if (isLastLine && !COUNTS_LINES.test(bare)) continue;
    // A number may well be worked out by awk or jq. A count never needs them.
    const filter = ENDS_IN_FILTER.exec(bare) ?? (count === undefined ? undefined : ENDS_IN_SCRIPT.exec(bare));
    const hider =
      ALWAYS_SUCCEEDS.exec(bare)?.[0] ??
      ENDS_IN_ECHO.exec(bare)?.[1] ??
      (PIPES_ARE_SAFE.test(bare) ? undefined : filter?.[1]);
    if (hider === undefined) continue;
    const advice = isLastLine ? "Run the tool alone, and use `count`." : "Leave that out.";
    return `hides its exit status with \`${oneLine(hider)}\`, so a crash reads as 0. ${advice}`;
  }
  return undefined;
}

function fooledCount({ measure, invalid }: Criterion, commands: string[]): string | undefined {
  const all = commands.join("\n");
  const tool = measure === undefined ? undefined : toolFooledBySyntax(all);
  if (tool === undefined) return undefined;
  const flag = { clippy: "--cap-lints", "go-vet": "-json" }[tool];
  const withFlag = flag && !all.includes(flag) ? (tool === "clippy" ? "-- --cap-lints warn" : flag) : undefined;
  if (invalid !== undefined)
    return invalid === tool && withFlag
      ? `needs \`${withFlag}\`, or \`invalid: ${tool}\` takes every finding for a syntax error.`
      : undefined;
  const advice = `Add \`invalid: ${tool}\`${withFlag ? `, and \`${withFlag}\` to the command` : ""}.`;
  return `counts what ${tool} finds, and one syntax error hides the rest, so broken code reads as progress. ${advice}`;
}

const NOTHING_TO_DO = "nothing to do, and a run would end at once. Add a criterion that fails until the work is done.";
const ALL_PASSED = "all-passed";

export function afterDryRun(local: LocalFolder, criteria: Criterion[], allPass: boolean): string[] {
  local.cache(ALL_PASSED, allPass && criteria);
  return allPass ? [`Every criterion passes already, so there is ${NOTHING_TO_DO}`] : [];
}

/** `approve` runs no command, so it goes by the newest report on its baseline, or else by the dry run. */
export function nothingToDo(local: LocalFolder, { baseline, report }: MissionState): string[] {
  const isReported = report && report.baseline === baseline?.id;
  const allPassed = isReported
    ? report.results.every(({ passed }) => passed)
    : isSame(local.cached(ALL_PASSED), baseline?.criteria);
  const source = isReported ? "report" : "dry run";
  return allPassed
    ? [`Every criterion passed in the last ${source}. If that still holds, there is ${NOTHING_TO_DO}`]
    : [];
}
