import { standingOf } from "@mission-ledger/engine/standing";
import { type Driven, type Hands, type Taken, takeStep, unlessRefused } from "@mission-ledger/engine/take-step";
import { status } from "@mission-ledger/views/status";
import { type Attempt, now } from "./attempt.ts";
import type { Progress } from "./protocol.ts";

/** Takes `action` if it is the very next step, and then every step that needs only the rules. */
export async function advance(
  attempt: Attempt,
  driver: Driven,
  action: "ASSESS" | "SPRINT" | undefined,
  hands: Hands,
): Promise<Progress> {
  let taken: Taken | undefined;
  for (;;) {
    attempt.throwIfCancelled();
    const { step: next, state } = await standingOf(attempt.ledger, now());
    const step = unlessRefused(next, taken);
    const needsHands = step.action === "ASSESS" || step.action === "SPRINT";
    if (!("command" in step) || (needsHands && (taken || step.action !== action))) {
      const waitMs = step.action === "WAIT" ? Date.parse(step.until) - Date.now() : null;
      return { status: status(state, step), isStopped: state.stops.length > 0, waitMs };
    }
    taken = await takeStep(driver, step, hands);
  }
}
