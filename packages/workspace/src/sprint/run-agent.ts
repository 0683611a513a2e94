import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { HostReport, Launch } from "@mission-ledger/agents/preset";
import { workEnds } from "@mission-ledger/core/sprint";
import type { MissionState, OpenSprint } from "@mission-ledger/core/state";
import { OutputLog, splitLines } from "@mission-ledger/system/output";
import { type Ending, runProcess } from "@mission-ledger/system/process";
import type { RunLease } from "../run-lease.ts";
import { briefFor } from "./brief.ts";
import { sprintFile } from "./files.ts";
import { agentLifeline } from "./last-life.ts";
import { resultPath, type SprintRecord } from "./record.ts";

/** A host's line can hold a whole file that a tool read. */
const LONGEST_HOST_LINE = 16 * 1024 * 1024;

export interface AgentRun {
  ending: Ending;
  host: HostReport;
  logPath: string;
}

/** Starts the agent with its brief. When this resolves, it and everything that it started are gone. */
export async function runAgent(
  lease: RunLease,
  state: MissionState,
  sprint: OpenSprint,
  record: SprintRecord,
  launch: Launch,
): Promise<AgentRun> {
  const { home } = lease;
  const { root, local } = home;
  const brief = briefFor(home, state, launch.report ? "last-message" : "result-file");
  const briefPath = join(record.exchange, "brief.md");
  for (const path of [briefPath, local.place(sprintFile(sprint.id, "brief.md"))]) writeFileSync(path, brief);

  const logPath = local.place(sprintFile(sprint.id, "output.log"));
  const log = new OutputLog(logPath);
  const lines = launch.hear && splitLines(LONGEST_HOST_LINE, (line) => launch.hear?.(line));
  const lifeline = agentLifeline(lease.safe);
  const ending = await runProcess({
    command: launch.command,
    cwd: root,
    env: {
      ...launch.env,
      MISSION_GAP: record.gap,
      MISSION_SPRINT: sprint.id,
      MISSION_BRIEF: briefPath,
      MISSION_RESULT: resultPath(record),
    },
    input: brief,
    limit: { ms: Date.parse(workEnds(state, sprint)) - Date.parse(home.now()), clock: "wall" },
    signal: lease.signal,
    mark: `${lease.mark}/${sprint.id}`,
    endsStrays: true,
    lifeline,
    onOutput: (chunk, stream) => {
      log.add(chunk);
      if (stream === "stdout") lines?.add(chunk);
    },
  }).finally(() => {
    lifeline.destroy();
    log.close();
  });
  lines?.end();
  return { ending, host: launch.report?.(ending) ?? {}, logPath: relative(root, logPath) };
}
