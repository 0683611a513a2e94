import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Every process that the runner starts has this in its environment, and passes it on even if it leaves its group. */
export const MARK_VARIABLE = "MISSION_PROCESS";

const POLITE_MS = 500;
const GIVE_UP_MS = 5000;
const RECHECK_MS = 10;
const PS_LIMIT_MS = 2000;

/** A process that is running, as far as ending it is concerned. */
interface Running {
  pid: number;
  parent: number;
  group: number;
  isMarked: boolean;
}

/** macOS hides the environment of Apple's own shells from `ps`, so there the mark is in the command line too. */
export function withMark(shellCommand: string, mark: string | undefined): string {
  return mark && process.platform === "darwin" ? `: ${MARK_VARIABLE}=${mark}; ${shellCommand}` : shellCommand;
}

/** Returns whether there was anything to signal. A negative id is a process group. */
export function signal(id: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(process.platform === "win32" ? Math.abs(id) : id, name);
  } catch {
    return false;
  }
}

/**
 * Ends the processes of a group that we started, and those whose mark starts with `mark`, along with their groups and
 * children. A mark is random, so unlike a recorded pid it can't come to mean someone else's process.
 */
export async function endProcesses({
  group,
  mark,
}: {
  group?: number | undefined;
  mark?: string | undefined;
}): Promise<number> {
  if (mark === undefined && (group === undefined || !signal(-group, 0))) return 0;
  const groups = new Set(group === undefined ? [] : [group]);
  const asked = new Set<number>();
  const began = Date.now();
  while (Date.now() - began < GIVE_UP_MS) {
    const all = runningProcesses(mark && `${MARK_VARIABLE}=${mark}`);
    const ownGroup = all.find(({ pid }) => pid === process.pid)?.group;
    const groupOf = new Map(all.map(({ pid, group }) => [pid, group]));
    const isOurs = ({ isMarked, parent }: Running): boolean => isMarked || groups.has(groupOf.get(parent) ?? 0);
    for (let known = -1; known < groups.size; ) {
      known = groups.size;
      for (const one of all) if (one.group !== ownGroup && isOurs(one)) groups.add(one.group);
    }
    const strays = all.filter((one) => groups.has(one.group));
    if (strays.length === 0) break;
    for (const { pid } of strays) {
      if (Date.now() - began > POLITE_MS) signal(pid, "SIGKILL");
      else if (!asked.has(pid)) signal(pid, "SIGTERM");
      asked.add(pid);
    }
    await sleep(RECHECK_MS);
  }
  return asked.size;
}

function runningProcesses(marker: string | undefined): Running[] {
  return existsSync("/proc/self/stat")
    ? readdirSync("/proc").flatMap((name) => fromProc(name, marker))
    : fromPs(marker);
}

function fromProc(name: string, marker: string | undefined): Running[] {
  if (!/^\d+$/.test(name)) return [];
  const read = (file: string): string => {
    try {
      return readFileSync(`/proc/${name}/${file}`, "latin1");
    } catch {
      // It has just exited, or is another user's.
      return "";
    }
  };
  const stat = read("stat");
  const [state, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (group === undefined || group === "0" || state === "Z") return [];
  const isMarked = marker !== undefined && read("environ").includes(marker);
  return [{ pid: Number(name), parent: Number(parent), group: Number(group), isMarked }];
}

/** For macOS, where `-E` adds each process's environment. */
function fromPs(marker: string | undefined): Running[] {
  const { stdout } = spawnSync("ps", ["-AEww", "-o", "pid=,ppid=,pgid=,state=,command="], {
    encoding: "latin1",
    maxBuffer: 1 << 28,
    timeout: PS_LIMIT_MS,
  });
  return (stdout ?? "").split("\n").flatMap((row) => {
    const [, pid, parent, group] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]/.exec(row) ?? [];
    const isMarked = marker !== undefined && row.includes(marker);
    return pid ? [{ pid: Number(pid), parent: Number(parent), group: Number(group), isMarked }] : [];
  });
}
