import { join, relative } from "node:path";
import type { CheckOutput } from "@mission-ledger/engine/brief/page";
import { CHECK_LOGS, logPath, outputIn } from "@mission-ledger/measure/check-log";
import type { Home } from "@mission-ledger/project/home/home";
/** What a criterion's command printed for the newest report. */
export function checkOutput({ root, local }: Home, criterion: string, count?: string): CheckOutput | undefined {
  const output = outputIn(logPath(join(local.path, CHECK_LOGS), criterion), { count });
  return output && { ...output, path: relative(root, output.path) };
}
