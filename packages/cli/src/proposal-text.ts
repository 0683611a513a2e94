import { relative } from "node:path";
import type { Initialised } from "@mission-ledger/authoring/init/init";
import { oneLine } from "@mission-ledger/core/plain";
import { listed, shortened } from "@mission-ledger/core/words";
import { findMission, slug } from "@mission-ledger/project/home/find";
import { titleOf } from "@mission-ledger/views/values";
import type { Call } from "./call.ts";
import type { Answer } from "./spec.ts";

const NEXT = [
  { command: "mission assess --dry-run", purpose: "try the checks" },
  { command: "mission approve", purpose: "accept the mission" },
  { command: "mission run", purpose: "start the agent" },
];
const LONGEST_STATEMENT = 100;

/** Tells what `init` or `plan` wrote, and what to type next. */
export async function proposal(call: Call, made: Initialised & { tests?: string[] }): Promise<Answer> {
  const { path, mission, setup, carry, criteria, protect, agent, notes, tests = [] } = made;
  const branch = call.text("branch");
  const found = await findMission(call.cwd, undefined).catch(() => undefined);
  const isFound = branch === undefined || (found !== undefined && relative(found.root, path) === "mission.yaml");
  const next = NEXT.map((one) => (isFound ? one : { ...one, command: `${one.command} --mission ${slug(branch)}` }));
  const width = Math.max(...criteria.map(({ id }) => id.length));
  const lines = [
    `Wrote ${oneLine(relative(call.cwd, path))}${branch ? `, on the new branch ${branch}` : ""}: ${oneLine(titleOf(mission))}`,
    ...criteria.map(({ id, check, measure, judge }) => {
      const opinion = judge ? `judged: ${shortened(oneLine(judge), LONGEST_STATEMENT)}` : "your review, at the end";
      return `  ${id.padEnd(width)}  ${oneLine(check ?? measure ?? opinion)}`;
    }),
    ...(tests.length > 0 ? [`New tests: ${oneLine(listed(tests))}`] : []),
    ...(setup ? [`Setup: ${oneLine(setup)}`] : []),
    ...(carry.length > 0 ? [`Carried: ${oneLine(listed(carry))}`] : []),
    ...(protect.length > 0 ? [`Protected: ${oneLine(listed(protect))}`] : []),
    ...(agent ? [`Agent: ${oneLine(agent)}`] : []),
    ...(notes.length > 0 ? ["", ...notes.map(oneLine)] : []),
    "",
    "Read it, edit it, then:",
    ...next.map(({ command, purpose }) => `  ${command.padEnd((next[0]?.command.length ?? 0) + 2)}# ${purpose}`),
  ];
  return { json: { ...made, branch, next: next.map(({ command }) => command) }, text: lines.join("\n") };
}
