import type { MissionState } from "@mission-ledger/core/state";
import type { MissionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { nextStep, type Standing } from "@mission-ledger/workspace/next-step";
import type { Workspace } from "@mission-ledger/workspace/workspace";
import type { Call } from "./call.ts";
import { workspaceOf } from "./workspace.ts";

/** The mission that a read command is about. There is nothing to close. */
export interface ReadSource {
  ledger: MissionLedger;
  /** The raw lines. */
  store: Store;
  /** Absent with `--store`, where there is no mission file, git history or check output. */
  workspace: Workspace | undefined;
  /** The state and the next step. It counts no hand-out. A state `folded` from every line outranks a snapshot. */
  standing(folded?: MissionState): Promise<Standing>;
}

export function namesStore(call: Call): boolean {
  return call.flag("store") || call.flag("mission");
}

/** The mission that `--store URL --mission NAME` names, or else the workspace's. */
export async function readSource(call: Call): Promise<ReadSource> {
  if (namesStore(call)) return (await import("./database.ts")).databaseSource(call);
  const workspace = workspaceOf(call);
  const { ledger, file: store } = workspace;
  return { ledger, store, workspace, standing: (folded) => nextStep(workspace, { peek: true, folded }) };
}
