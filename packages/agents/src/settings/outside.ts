import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasSucceeded, type ProcessRequest, runProcess } from "@mission-ledger/system/process";
import { maskKey, parseSettings, stringsNamed } from "./read.ts";

const LIMIT_MS = 60_000;

/**
 * Runs a command of the person's as the person, in an empty folder, where no project's settings can reach it. It is
 * never interrupted: a host that is stopped in the middle of a renewal loses the login. Gives what it printed.
 */
export async function runOutside(
  command: string | string[],
  { onOutput, ...more }: Pick<ProcessRequest, "input" | "env" | "onOutput"> = {},
): Promise<string> {
  const cwd = mkdtempSync(join(tmpdir(), "mission-login-"));
  const printed: Buffer[] = [];
  try {
    const ending = await runProcess({
      ...more,
      command,
      cwd,
      env: { ...more.env, PWD: cwd },
      limit: { ms: LIMIT_MS, clock: "awake" },
      onOutput(chunk, stream): void {
        if (stream === "stdout") printed.push(chunk);
        onOutput?.(chunk, stream);
      },
    });
    return hasSucceeded(ending) ? Buffer.concat(printed).toString().trim() : "";
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Runs a command that prints a model's key, such as a password manager's, which could not work in a sandbox. */
export async function keyFrom(command: string): Promise<string> {
  const key = await runOutside(command);
  for (const one of [key, ...stringsNamed(parseSettings(key), /key|token/i)]) maskKey(one, "settings.json");
  return key;
}
