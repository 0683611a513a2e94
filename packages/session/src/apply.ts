import { FORMAT_VERSION } from "@mission-ledger/core/event";
import type { DataOf, OwnEvent, SessionEvent } from "./events.ts";
import { applyContractEvent, type ContractEvent } from "./intent/contracts.ts";
import { noteForPerson } from "./notices.ts";
import { IDLE_CONTINUATIONS, type SessionState, type StandingGoal } from "./state.ts";

/** Changes the state in place. Each of the reducers passes over the types that are not its own. */
export function applySessionEvent(state: SessionState, event: SessionEvent): void {
  state.seq = event.seq;
  if (event.v > FORMAT_VERSION) return;
  state.updatedAt = event.ts;
  noteForPerson(state, event as OwnEvent);
  applyToSession(state, event as OwnEvent);
  if (state.goal && applyToGoal(state.goal, event as OwnEvent)) state.goal.updatedAt = event.ts;
  applyContractEvent(state.contracts, event as ContractEvent);
}

function applyToSession(state: SessionState, { type, data, ts }: OwnEvent): void {
  switch (type) {
    case "session.opened":
      state.id = data.id;
      state.openedAt = ts;
      break;
    case "session.attached":
      state.host = data.host;
      state.transcript = data.transcript ?? null;
      state.hasLeft = false;
      break;
    case "session.left":
      state.hasLeft = true;
      break;
    case "session.closed":
      state.closed = { ...data, at: ts };
      break;
    case "goal.set":
      state.goal = newGoal(data, ts);
      state.closed = null;
      state.owesFullRetro = false;
      break;
    case "goal.resumed":
      state.closed = null;
      break;
    case "goal.cleared":
      state.goal = null;
      break;
    case "retro.fired":
      state.covered = [
        ...state.covered.filter((old) => !data.covered.some(({ name }) => name === old.name)),
        ...data.covered,
      ];
      if (data.name === "full") state.owesFullRetro = false;
      break;
    case "retro.answered":
      state.owesFullRetro = data.verdict === "drifted";
      break;
    default:
  }
}

function newGoal({ startedAt, ...terms }: DataOf<"goal.set">, ts: string): StandingGoal {
  return { ...terms, ...freshStart(), lastReason: null, createdAt: startedAt ?? ts, updatedAt: ts, activeSince: ts };
}

function freshStart(): Pick<StandingGoal, "state" | "turnsUsed" | "isTurnCounted" | "continuations" | "judgeFailures"> {
  return { state: "active", turnsUsed: 0, isTurnCounted: false, continuations: [], judgeFailures: 0 };
}

/** Returns whether the event is one that a goal's `updatedAt` shows. */
function applyToGoal(goal: StandingGoal, { type, data, ts }: OwnEvent): boolean {
  switch (type) {
    case "goal.paused":
    case "goal.expired":
      goal.state = type === "goal.paused" ? "paused" : "budget_exhausted";
      goal.lastReason = data.reason || goal.lastReason;
      return true;
    case "goal.resumed":
      if (goal.state !== "active") goal.activeSince = ts;
      Object.assign(goal, freshStart());
      // Otherwise it would run out again at its first stop.
      if (goal.deadline !== undefined && Date.parse(goal.deadline) <= Date.parse(ts)) delete goal.deadline;
      return true;
    case "goal.judged":
      goal.lastReason = data.reason;
      if (data.by === "command") goal.judgeFailures = data.verdict === "failed" ? goal.judgeFailures + 1 : 0;
      if (data.verdict === "done") goal.state = "achieved";
      if (data.verdict === "blocked") goal.state = "blocked";
      if (data.verdict === "not-done" && goal.state === "achieved") {
        goal.state = goal.turnsUsed < goal.maxTurns ? "active" : "budget_exhausted";
        goal.activeSince = ts;
      }
      return true;
    case "turn.counted":
      goal.turnsUsed += 1;
      goal.isTurnCounted = true;
      if (goal.turnsUsed >= goal.maxTurns) goal.state = "budget_exhausted";
      return true;
    case "turn.continued":
      goal.isTurnCounted = false;
      goal.continuations = [...goal.continuations, { ...data, at: ts }].slice(-IDLE_CONTINUATIONS);
      return false;
    case "turn.ended":
      goal.isTurnCounted = false;
      goal.continuations = [];
      return false;
    case "session.closed":
      if (data.outcome === "achieved") goal.state = "achieved";
      else if (goal.state === "active") goal.state = "paused";
      return true;
    default:
      return false;
  }
}
