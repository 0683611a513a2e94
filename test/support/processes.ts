import { spawnSync } from "node:child_process";

/** A zombie has ended: it only waits for a parent to notice. */
export function isRunning(pid) {
  return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" }).stdout);
}
