/**
 * The rules of holds, regressions and the breaker, told a second time from the docs and the events of one branch.
 * It forgets nothing and shares no code with core, so that it can judge core.
 */
export function holdsAccount(events) {
  const passed = new Set();
  let holding = [];
  let inARow = 0;
  let hasWorked = false;
  for (const { type, data } of events) {
    if (type === "baseline.set") passed.clear();
    if (type === "state.assessed" && data.changedPins.length === 0) {
      for (const result of data.results) if (result.passed) passed.add(result.criterion);
    }
    if (type === "goal.retired") {
      holding.push(data);
      if (hasWorked) inARow += 1;
    }
    if (type === "goal.derived") hasWorked = false;
    if (type === "sprint.closed" && ["done", "failed"].includes(data.outcome)) hasWorked = true;
    const isGoalsLift = type === "block.lifted" && data.grant === "GOALS";
    if (isGoalsLift) holding = holding.slice(holding.findIndex(({ goal }) => goal === data.goal) + 1);
    if (type === "mission.approved") holding = [];
    if (isGoalsLift || type === "mission.approved" || type === "goal.met") inARow = 0;
  }
  const failedOn = new Set(holding.flatMap(({ open }) => open));
  return { passed, failedOn, inARow, isHeld: (id) => failedOn.has(id) && !passed.has(id) };
}

/** The patience of one agent, questions and skips, told in the same way. Its values are whole, with the target `== 0`. */
export function patienceAccount(events) {
  const [best, gapOf, skipped, asked] = [new Map(), new Map(), new Set(), new Set()];
  let criteria = [];
  let withoutProgress = 0;
  for (const { id, type, data } of events) {
    if (type === "baseline.set") {
      const changed = data.criteria.filter((one, index) => one.title !== criteria[index]?.title).map((one) => one.id);
      for (const gap of changed) for (const known of [best, skipped, asked]) known.delete(gap);
      if (changed.length === 0) best.clear();
      criteria = data.criteria;
    }
    if (type === "intent.created") gapOf.set(id, data.gap);
    if (type === "plan.created") gapOf.set(id, gapOf.get(data.intent));
    if (type === "sprint.closed" && !data.interrupted) {
      if (["done", "failed"].includes(data.outcome)) withoutProgress += 1;
      if (data.question && !skipped.has(gapOf.get(data.sprint))) asked.add(gapOf.get(data.sprint));
    }
    for (const { criterion, passed, value } of (type === "state.assessed" && !data.changedPins[0] && data.results) ||
      []) {
      const left = value ?? Number(!passed);
      if (left < (best.get(criterion) ?? 1)) withoutProgress = 0;
      best.set(criterion, Math.min(left, best.get(criterion) ?? left));
      if (passed) asked.delete(criterion);
    }
    if (type === "gap.skipped") skipped.add(data.gap) && asked.delete(data.gap);
    const freed = (type === "hint.given" && data.gap && [data.gap]) || (data.grant === "GOALS" && (data.gaps ?? []));
    for (const gap of freed || []) for (const known of [skipped, asked]) known.delete(gap);
    if (freed || type === "mission.approved") withoutProgress = 0;
  }
  return { withoutProgress, gapOf, skipped, asked };
}
