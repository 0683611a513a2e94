import type { Past } from "./past.ts";
import { type Problem, problem } from "./problem.ts";
import type { MissionState } from "./state.ts";
import { SHORT_ID_LENGTH } from "./words.ts";

const KINDS = ["goal", "eval", "sprint", "intent", "state", "baseline"] as const;
type Kind = (typeof KINDS)[number];

/** The fields of a command that name something by its id. */
export type References = { [Key in Kind]?: string | null | undefined };

/** The ids that a full id, or a suffix of six or more characters in either case, could mean. */
export function idsMatching(reference: string, ids: Iterable<string>): string[] {
  const suffix = reference.toUpperCase();
  return suffix.length < SHORT_ID_LENGTH ? [] : [...new Set(ids)].filter((id) => id.endsWith(suffix));
}

/** The one id that a reference means, if any. */
export function resolveId(reference: string, ids: Iterable<string>): string | Problem | undefined {
  const [id, another] = idsMatching(reference, ids);
  return another ? problem("ambiguous-id", `${reference} ends both ${id} and ${another}. Give more of it.`) : id;
}

function currentIds(state: MissionState, kind: Kind): string[] {
  switch (kind) {
    case "goal":
      return state.goal ? [state.goal.id] : [];
    case "eval":
      return state.eval ? [state.eval.id] : [];
    case "sprint":
      return [
        ...state.sprints.map(({ id }) => id),
        ...[...state.attempts, ...(state.proposals ?? [])].map(({ sprint }) => sprint),
      ];
    case "intent":
      return state.goal?.gaps.flatMap(({ intents }) => intents.map(({ id }) => id)) ?? [];
    case "state":
      return state.report ? [state.report.id] : [];
    case "baseline":
      return state.baseline ? [state.baseline.id] : [];
  }
}

const PAST_IDS: Partial<Record<Kind, "goals" | "evals" | "sprints" | "intents">> = {
  goal: "goals",
  eval: "evals",
  sprint: "sprints",
  intent: "intents",
};

/** Whether a command names a goal, eval, sprint or intent that only the history knows. */
export function needsPast(state: MissionState, references: References): boolean {
  return (
    isPast(state, "goal", references.goal) ||
    isPast(state, "eval", references.eval) ||
    isPast(state, "sprint", references.sprint) ||
    isPast(state, "intent", references.intent)
  );
}

function isPast(state: MissionState, kind: Kind, reference: unknown): boolean {
  if (typeof reference !== "string" || isCurrent(state, kind, reference)) return false;
  return idsMatching(reference, currentIds(state, kind)).length === 0;
}

/** Whether it is a whole id, as a step's command gives, of something that the state holds. */
function isCurrent(state: MissionState, kind: Kind, reference: string): boolean {
  // Most often it is an open sprint's, and listing the ids of all the recent ones is slow.
  if (kind === "sprint" && state.sprints.some(({ id }) => id === reference)) return true;
  return currentIds(state, kind).includes(reference);
}

/** Replaces suffixes with full ids. One that matches nothing is left for the gate to name as unknown. */
export function resolveReferences<Holder extends References>(
  state: MissionState,
  holder: Holder,
  past: Past | undefined,
): { resolved: Holder } | { problem: Problem } {
  let resolved = holder;
  for (const kind of KINDS) {
    const reference = holder[kind];
    if (typeof reference !== "string" || isCurrent(state, kind, reference)) continue;
    const current = idsMatching(reference, currentIds(state, kind));
    const pastKey = PAST_IDS[kind];
    const id = resolveId(reference, current.length === 0 && past && pastKey ? past[pastKey].keys() : current);
    if (typeof id === "object") return { problem: id };
    if (id) resolved = { ...resolved, [kind]: id };
  }
  return { resolved };
}
