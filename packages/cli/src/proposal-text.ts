import { dirname, relative } from "node:path";
import { isatty } from "node:tty";
import type { DryRun } from "@mission-ledger/authoring/dry-run/dry-run";
import type { Initialised } from "@mission-ledger/authoring/init/init";
import { oneLine, shellWord } from "@mission-ledger/core/plain";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { counted, listed, shortened } from "@mission-ledger/core/words";
import { findMission, nameOf } from "@mission-ledger/project/home/find";
import { gitTop } from "@mission-ledger/system/git";
import { columns, hanging, wrapped } from "@mission-ledger/views/terminal/layout";
import { joined, showObservation, titleOf } from "@mission-ledger/views/values";
import type { Call } from "./call.ts";
import type { Written } from "./planning.ts";
import type { Answer } from "./spec.ts";

const LONGEST_STATEMENT = 100;
const LEAST_ROOM = 20;

/** What `init` or `plan` wrote. */
type Made = Initialised & Partial<Written>;

/** Tells what was written, and what to type next. */
export async function proposal(call: Call, made: Made): Promise<Answer> {
  const next = await nextCommands(call, made);
  const lines = [...summary(call, made), "", "Read it, edit it, then:", ...commandLines(next)];
  return { json: { ...made, next: next.map(([command]) => command) }, text: lines.join("\n") };
}

/** For a plan that `start` wrote and didn't run. */
export async function howToGoOn(call: Call, made: Made): Promise<string[]> {
  const { path, branch } = made;
  const worktree = shellWord(relative(call.cwd, gitTop(dirname(path)) ?? dirname(path)));
  return [
    fitted(`Nothing was started. The plan is in ${relative(call.cwd, path)}. Edit it if you like, then:`),
    ...commandLines((await nextCommands(call, made)).slice(1)),
    ...(branch
      ? ["Or discard it:", `  git worktree remove --force ${worktree} && git branch -D ${shellWord(branch)}`]
      : ["Or take the new criteria out of it."]),
  ];
}

/** `tried` is what `start` adds: how each check came out, and what a yes allows. */
export function summary(call: Call, made: Made, tried?: Pick<DryRun, "results"> & { terms: string[] }): string[] {
  const { path, branch, mission, setup, carry, criteria, protect, agent, notes, tests = [], least, changedPins } = made;
  const width = Math.max(...criteria.map(({ id }) => id.length));
  const row = (criterion: Criterion): string => {
    const result = tried?.results.find((one) => one.criterion === criterion.id);
    const outcome = tried ? `${result ? (result.passed ? "pass" : "FAIL") : "    "}  ` : "";
    return fitted(howDecided(criterion, result?.value), `  ${outcome}${criterion.id.padEnd(width)}  `);
  };
  const isNew = (id: string): boolean => criteria.some((one) => one.id === id);
  const broken = tried?.results.flatMap(({ criterion, passed }) => (passed || isNew(criterion) ? [] : criterion)) ?? [];
  const where = `${oneLine(relative(call.cwd, path))}${branch ? `, on the new branch ${branch}` : ""}`;
  const cost = least && `${counted(least.sprints, "sprint")} and ${counted(least.verdicts, "verdict")}`;
  return [
    fitted(`${changedPins ? "Added to" : "Wrote"} ${where}: ${titleOf(mission)}`),
    ...criteria.map(row),
    ...(broken.length > 0 ? [`Earlier criteria that fail now: ${listed(broken)}`] : []),
    ...(tests.length > 0 ? [`New tests: ${oneLine(listed(tests))}`] : []),
    ...(setup ? [`Setup: ${oneLine(setup)}`] : []),
    ...(carry.length > 0 ? [`Carried: ${oneLine(listed(carry))}`] : []),
    ...(protect.length > 0 ? [fitted(listed(protect), "Protected: ")] : []),
    ...(agent ? [`Agent: ${oneLine(agent)}`] : []),
    ...(cost ? [`Cost: at least ${cost}, with one try for each criterion`] : []),
    ...(tried?.terms.map((term) => fitted(term)) ?? []),
    ...(notes.length > 0 ? ["", ...notes.map((note) => fitted(note))] : []),
    ...(changedPins?.length
      ? [
          "",
          "These protected files have changed since the last approval:",
          ...changedPins.map((one) => `  ${oneLine(one)}`),
        ]
      : []),
  ];
}

/** A terminal would break a long line in the middle of a word. In a pipe it stays one line. */
function fitted(text: string, label = ""): string {
  const room = isatty(1) ? process.stdout.columns - columns(label) : Number.POSITIVE_INFINITY;
  const lines = room >= LEAST_ROOM && columns(text) > room ? wrapped(text, room) : [oneLine(text)];
  return hanging(label, columns(label), lines).join("\n");
}

function howDecided(
  { check, measure, target, junit, judge, review, manual, after }: Criterion,
  value?: number,
): string {
  const said = shortened(oneLine(judge ?? review ?? ""), LONGEST_STATEMENT);
  if (judge && after === "all") return "judged last: would a maintainer merge the whole change?";
  const opinion = judge ? `judged: ${said}` : manual ? `yours to do: ${said}` : "your review, at the end";
  const facts = joined(
    [
      value !== undefined && (junit ? value > 0 && `${value} failing` : `now ${showObservation(value)}`),
      target && `target ${target}`,
      after && `after ${listed([after].flat())}`,
    ],
    ", ",
  );
  return `${check ?? measure ?? opinion}${facts && ` (${facts})`}`;
}

/** What commands in the caller's folder need, to find this mission and not another. */
export async function missionFlag({ cwd }: Call, { path }: Made): Promise<string> {
  const found = await findMission(cwd, undefined).catch(() => undefined);
  const isFound = found !== undefined && relative(found.root, dirname(path)) === "";
  return isFound ? "" : ` --mission ${shellWord((await nameOf(dirname(path))).name)}`;
}

async function nextCommands(call: Call, made: Made): Promise<[command: string, purpose: string][]> {
  const flag = await missionFlag(call, made);
  const [accept, accepted] = made.changedPins?.length
    ? ["baseline new", "the mission and those files"]
    : ["approve", "the mission"];
  return [
    [`mission assess --dry-run${flag}`, "try the checks"],
    made.hasSpent
      ? [`mission ${accept} --reset-budget${flag}`, `accept ${accepted}, with a whole budget again`]
      : [`mission ${accept}${flag}`, `accept ${accepted}`],
    [`mission run${flag}`, "start the agent"],
  ];
}

function commandLines(commands: [command: string, purpose: string][]): string[] {
  const width = Math.max(...commands.map(([command]) => command.length));
  return commands.map(([command, purpose]) => `  ${command.padEnd(width)}  # ${purpose}`);
}
