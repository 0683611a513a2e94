import { isKnownFormat } from "@mission-ledger/core/event";
import { applyContractEvent } from "./contracts.ts";
import type { ContractEvent, DataOf, OwnEvent, SessionEvent } from "./events.ts";
import { noteForPerson } from "./notices.ts";
import { IDLE_CONTINUATIONS, type SessionState, type StandingGoal } from "./state.ts";

/** Changes the state in place. Each of the reducers passes over the types that are not its own. */
export function applySessionEvent(state: SessionState, event: SessionEvent): void {
  state.seq = event.seq;
  if (!isKnownFormat(event)) return;
  state.updatedAt = event.ts;
  noteForPerson(state, event as OwnEvent);
  applyToSession(state, event as OwnEvent);
  if (state.goal && applyToGoal(state.goal, event as OwnEvent)) state.goal.updatedAt = event.ts;
  applyContractEvent(state.contracts, event as ContractEvent);
}

function applyToSession(state: SessionState, { type, data, ts, v }: OwnEvent): void {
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
      state.leftFor = data.reason;
      break;
    case "session.closed":
      state.closed = { ...data, at: ts };
      break;
    case "goal.set":
      state.goal = newGoal(data, ts, v);
      state.closed = null;
      state.retroAnswer = null;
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
    case "retro.answered": {
      const { tree: _, ...answer } = data;
      state.retroAnswer = { ...answer, at: ts };
      state.owesFullRetro = data.verdict === "drifted";
      break;
    }
    default:
  }
}

const FIRST_FORMAT_WITH_APPROVALS = 3;
const FRESH_START = { turnsUsed: 0, judgeFailures: 0 };

function newGoal({ startedAt, ...terms }: DataOf<"goal.set">, ts: string, format: number): StandingGoal {
  const history = { checksDecide: terms.checks.length > 0, judgedBy: null, lastReason: null, lastTurnAt: null };
  const times = { createdAt: startedAt ?? ts, updatedAt: ts, activeSince: ts, jobsSince: ts };
  const verdicts = { saidNotDone: false, reviewedTree: undefined, hasDrifted: false };
  const predatesApprovals = format < FIRST_FORMAT_WITH_APPROVALS;
  return { ...terms, ...activeAgain(), ...FRESH_START, ...history, ...verdicts, ...times, predatesApprovals };
}

function activeAgain(): Pick<StandingGoal, "state" | "pausedBy" | "waiting" | "isTurnCounted" | "continuations"> {
  return { state: "active", pausedBy: undefined, waiting: undefined, isTurnCounted: false, continuations: [] };
}

/** Returns whether the event is one that a goal's `updatedAt` shows. */
function applyToGoal(goal: StandingGoal, { type, data, ts }: OwnEvent): boolean {
  switch (type) {
    case "checks.inconclusive":
      goal.checksDecide = false;
      return false;
    case "goal.paused":
    case "goal.expired":
      goal.state = type === "goal.paused" ? "paused" : "budget_exhausted";
      goal.pausedBy = type === "goal.paused" ? data.cause : undefined;
      goal.lastReason = data.reason || goal.lastReason;
      return true;
    case "goal.continued":
      if (goal.waiting?.for === "job") goal.jobsSince = ts;
      if (goal.pausedBy) goal.lastReason = null;
      Object.assign(goal, activeAgain());
      return true;
    case "goal.resumed":
      if (goal.state !== "active") goal.activeSince = ts;
      if (goal.waiting?.for === "job") goal.jobsSince = ts;
      Object.assign(goal, activeAgain(), FRESH_START);
      // Otherwise it would run out again at its first stop.
      if (goal.deadline !== undefined && Date.parse(goal.deadline) <= Date.parse(ts)) delete goal.deadline;
      return true;
    case "goal.judged":
      goal.lastReason = data.reason;
      goal.judgedBy = data.by;
      if (data.by === "agent") goal.saidNotDone = data.verdict !== "done";
      if (data.by === "command") goal.judgeFailures = data.verdict === "failed" ? goal.judgeFailures + 1 : 0;
      if (data.verdict === "done") goal.state = "achieved";
      if (data.verdict === "blocked") goal.state = "blocked";
      if (data.verdict === "not-done" && goal.state === "achieved") {
        goal.state = goal.turnsUsed < goal.maxTurns ? "active" : "budget_exhausted";
        goal.activeSince = ts;
      }
      return true;
    case "retro.answered":
      goal.reviewedTree = data.tree;
      if (data.verdict === "done") goal.saidNotDone = false;
      if (data.verdict === "drifted") goal.hasDrifted = true;
      return false;
    case "turn.counted":
      goal.turnsUsed += 1;
      goal.lastTurnAt = ts;
      goal.isTurnCounted = true;
      if (goal.turnsUsed >= goal.maxTurns) goal.state = "budget_exhausted";
      return true;
    case "turn.continued":
      goal.isTurnCounted = false;
      goal.waiting = undefined;
      goal.continuations = [...goal.continuations, { ...data, at: ts }].slice(-IDLE_CONTINUATIONS);
      return false;
    case "turn.ended":
      goal.isTurnCounted = false;
      goal.waiting = data.waiting;
      goal.continuations = [];
      return false;
    case "session.closed":
      goal.pausedBy = undefined;
      if (data.outcome === "achieved") goal.state = "achieved";
      else if (goal.state === "active") goal.state = "paused";
      return true;
    default:
      return false;
  }
}
