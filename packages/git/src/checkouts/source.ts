import type { Repository } from "../repository.ts";
import type { Settings } from "./git-folder.ts";
import type { History } from "./history.ts";
import type { MissionSandbox } from "./mission-sandbox.ts";

/** What a mission's checkouts share. */
export interface Source {
  repository: Repository;
  settings: Settings;
  branch: string;
  history: History;
  sandbox: MissionSandbox;
  signal: AbortSignal;
  /** Lets a later run end what this one starts. */
  mark?: string | undefined;
  warn(text: string): void;
}
