import type { Source } from "@mission-ledger/engine/source";
import type { Home } from "@mission-ledger/project/home/home";
import { nextStep } from "../step/next-step.ts";

/** A mission's ledger, with its file, its git history and its logs. */
export function folderSource(home: Home): Source {
  const { store, ledger, now, root, archive } = home;
  return {
    ...{ store, ledger, now },
    next: (folded) => nextStep(home, { peek: true, folded }),
    local: async ({ sprints }) => ({
      ...(await import("../step/presence.ts")).lookAtRun(home, sprints),
      missionFile: await home.missionFile(),
      archive,
    }),
    outputOf: async (criterion) => (await import("./evidence.ts")).shownOutput(home, criterion),
    diffsOf: async (state, proposals) => (await import("./diffs.ts")).diffsOf(root, state, proposals),
    forReport: async (history, withOutput) => ({
      evidence: await (await import("./evidence.ts")).gatherEvidence(home, history, withOutput),
      sessions: await (await import("./sessions.ts")).readSessions(root, history),
    }),
  };
}
