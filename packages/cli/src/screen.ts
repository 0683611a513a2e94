import { fstatSync } from "node:fs";
import { PLAIN_SCREEN, type Screen } from "@mission-ledger/views/terminal/layout";

/** What stdout can show. A pipe gets 80 plain columns, without the cost of setting up `process.stdout`. */
export async function stdoutScreen(): Promise<Screen> {
  if (!fstatSync(1).isCharacterDevice() && !process.env.FORCE_COLOR) return PLAIN_SCREEN;
  return (await import("./terminal.ts")).terminalScreen(process.stdout);
}
