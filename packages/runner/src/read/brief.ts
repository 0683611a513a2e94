import { problem, RefusalError } from "@mission-ledger/core/problem";
import { brief, briefed } from "@mission-ledger/engine/brief";
import type { Source } from "@mission-ledger/engine/source";
import type { Home } from "@mission-ledger/project/home/home";
import { learnSecrets } from "@mission-ledger/system/secrets";
import { checkOutput } from "./check-output.ts";

export interface Briefing {
  gap: string | null;
  sprint: string | null;
  brief: string;
}

/** For the sprint of that id, or else the open one, or else the next. Throws a `RefusalError` if there is none. */
export async function readBrief(source: Source, home: Home | undefined, id: string | undefined): Promise<Briefing> {
  const state = await (home ? home.approvedState() : source.ledger.state());
  const { sprint, gap } = briefed(state, id);
  if (gap === undefined)
    throw new RefusalError(problem("no-work", "No sprint is open, and none is next.", "mission tick"));
  if (home) await learnSecrets(home.root, state.approval?.mission.carry);
  const text = brief(state, {
    now: source.now(),
    sprint: sprint?.id,
    ...(home && { answerIn: "last-message", outputOf: ({ id, count }) => checkOutput(home, id, count) }),
  });
  return { gap, sprint: sprint?.id ?? null, brief: text };
}
