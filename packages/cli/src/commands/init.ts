import { oneLine } from "@mission-ledger/core/plain";
import { listed } from "@mission-ledger/core/words";
import { initMission } from "@mission-ledger/workspace/init/init";
import { MISSION_FILE } from "@mission-ledger/workspace/root";
import type { Call } from "../call.ts";
import type { Answer } from "../spec.ts";

const NEXT = [
  { command: "mission assess --dry-run", purpose: "try the checks" },
  { command: "mission approve", purpose: "accept the mission" },
  { command: "mission run", purpose: "start the agent" },
];

export async function init(call: Call): Promise<Answer> {
  const made = await initMission(call.cwd, call.args[0]);
  const { mission, setup, carry, criteria, protect, agent, notes } = made;
  const width = Math.max(...criteria.map(({ id }) => id.length));
  const lines = [
    `Wrote ${MISSION_FILE}: ${oneLine(mission)}`,
    ...criteria.map(
      ({ id, check, measure }) => `  ${id.padEnd(width)}  ${oneLine(check ?? measure ?? "your review, at the end")}`,
    ),
    ...(setup ? [`Setup: ${oneLine(setup)}`] : []),
    ...(carry.length > 0 ? [`Carried: ${oneLine(listed(carry))}`] : []),
    ...(protect.length > 0 ? [`Protected: ${oneLine(listed(protect))}`] : []),
    ...(agent ? [`Agent: ${agent}`] : []),
    ...(notes.length > 0 ? ["", ...notes.map(oneLine)] : []),
    "",
    "Read it, edit it, then:",
    ...NEXT.map(({ command, purpose }) => `  ${command.padEnd(26)}# ${purpose}`),
  ];
  return { json: { ...made, next: NEXT.map(({ command }) => command) }, text: lines.join("\n") };
}
