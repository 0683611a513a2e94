import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { readJsonObject } from "../json-file.ts";
import { readSettingsFile, userSettingsPath } from "../settings.ts";
import { userFolder } from "./plan.ts";

export function agentRetroPath(): string {
  return join(userFolder("omp"), "agent-retro.json");
}

/** Never over schedules that the user has set already. */
export function canTakeOver(): boolean {
  return existsSync(agentRetroPath()) && readJsonObject(userSettingsPath())?.value.retros === undefined;
}

/** Copies its schedules into the user's settings, and leaves the file where it is. Returns the settings' path. */
export function takeOver(): string {
  const [from, to] = [agentRetroPath(), userSettingsPath()];
  const retros = readSettingsFile(from, dirname(from))?.retros;
  if (!retros) throw new RefusalError(problem("invalid-settings", `${from} lists no retros.`));
  const settings = { ...readJsonObject(to)?.value, retros };
  mkdirSync(dirname(to), { recursive: true });
  writeFileSync(to, `${JSON.stringify(settings, null, 2)}\n`);
  return to;
}
