// One night of twelve independent gaps, with real git and an agent that only waits, in one slot and in four.
import { stringify } from "yaml";
import { repository } from "./support/project.mjs";
import { ratioRow } from "./support/table.mjs";

const GAPS = 12;
const SPRINT_SECONDS = 5;

export default async function parallel() {
  const [serial, four] = [1, 4].map(night);
  const rows = [ratioRow("`parallel: 1`", serial, serial), ratioRow("`parallel: 4`", four, serial, 1 / 3)];
  return [{ title: `A night of ${GAPS} gaps, with sprints of ${SPRINT_SECONDS} s`, floor: "serial", rows }];
}

function night(parallel) {
  const criteria = Array.from({ length: GAPS }, (_, index) => ({ id: `gap-${index}`, check: `test -e gap-${index}` }));
  const agent = `sleep ${SPRINT_SECONDS}; touch $MISSION_GAP`;
  const written = { mission: "Close every gap", criteria, agent, policy: { parallel } };
  const { mission } = repository({ "mission.yaml": stringify(written) });
  mission(["approve"]);
  const began = performance.now();
  mission(["run"]);
  return performance.now() - began;
}
