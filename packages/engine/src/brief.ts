import { isApproved } from "@mission-ledger/core/approval";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { idsMatching } from "@mission-ledger/core/references";
import { goalInFlight, type MissionState, type OpenSprint } from "@mission-ledger/core/state";
import { nextWork } from "@mission-ledger/core/work";
import { maskKnownSecrets } from "@mission-ledger/system/secrets";
import { joined } from "@mission-ledger/views/values";

import { checks } from "./brief/checks.ts";
import { attempts, lessons, start } from "./brief/earlier.ts";
import { ending } from "./brief/ending.ts";
import { regressions, task } from "./brief/gap.ts";
import { hints, purpose, rules, scores } from "./brief/mission.ts";
import type { BriefContext, Page } from "./brief/page.ts";

// A brief is a fixed list of parts, each a function of the state. Every part is written with generous room, and if the
// whole is too long, written again with less, until it fits. So a long note or log shortens itself and drops no part.

const MAX_BRIEF_LENGTH = 10_000;

/** The sprint that a brief is for, if it is open, and its gap or else the next sprint's. An id may be a suffix. */
export function briefed(state: MissionState, id?: string): { sprint: OpenSprint | undefined; gap: string | undefined } {
  const goal = goalInFlight(state);
  const sprint = state.sprints.findLast(
    (one) => id === undefined || one.id === id || idsMatching(id, [one.id]).length > 0,
  );
  if (id !== undefined && !sprint)
    throw new RefusalError(problem("unknown-sprint", `No open sprint has the id ${id}.`));
  return { sprint, gap: sprint?.gap ?? (goal && nextWork(state, goal)?.gap) };
}

/** All that a fresh agent knows. Every part is always there: if they don't fit, each is given less room. */
export function brief(state: MissionState, context: BriefContext): string {
  if (!isApproved(state)) return "There is no approved mission, so there is nothing to work on.\n";
  const { mission } = state.approval;
  const { sprint, gap: gapId } = briefed(state, context.sprint);
  const gap = mission.criteria.find(({ id }) => id === gapId);
  for (let scale = 4; ; scale *= 0.8) {
    const page: Page = { ...context, state, mission, sprint, gap, room: (length) => Math.ceil(length * scale) };
    const parts = [purpose, hints, regressions, task, start, attempts, lessons, scores, rules, checks, ending];
    const text = `${joined(
      parts.flatMap((part) => part(page)),
      "\n\n",
    )}\n`;
    // These are never cut, so they take no room from the rest.
    const whole = [...hints(page), ...lessons(page), ...scores(page)].join("\n\n");
    if (text.length - whole.length < MAX_BRIEF_LENGTH) return maskKnownSecrets(text);
  }
}
