/**
 * The rules of holds, regressions and the breaker, told a second time from the docs and the events of one branch.
 * It forgets nothing and shares no code with core, so that it can judge core.
 */
export function account(events) {
  const passed = new Set();
  let holding = [];
  let inARow = 0;
  for (const { type, data } of events) {
    if (type === "baseline.set") passed.clear();
    if (type === "state.assessed" && data.changedPins.length === 0) {
      for (const result of data.results) if (result.passed) passed.add(result.criterion);
    }
    if (type === "goal.retired") {
      holding.push(data);
      inARow += 1;
    }
    const isGoalsLift = type === "block.lifted" && data.grant === "GOALS";
    if (isGoalsLift) holding = holding.slice(holding.findIndex(({ goal }) => goal === data.goal) + 1);
    if (type === "mission.approved") holding = [];
    if (isGoalsLift || type === "mission.approved" || type === "goal.met") inARow = 0;
  }
  const failedOn = new Set(holding.flatMap(({ open }) => open));
  return { passed, failedOn, inARow, isHeld: (id) => failedOn.has(id) && !passed.has(id) };
}
