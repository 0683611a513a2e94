import { deepStrictEqual as same } from "node:assert";
import { freshReport } from "@mission-ledger/core/fresh";
import { holderOf } from "@mission-ledger/core/hold";
import { fold } from "@mission-ledger/core/reduce/fold";
import { hasPassed } from "@mission-ledger/core/state";
import { describe, it } from "vitest";
import { begin, complete, moves, play, prove, setting, stepOf } from "./nights.ts";

const FORK = [setting, moves(25), moves(50), moves(50)];

function fork(chosen, shared, ours, theirs) {
  const base = play(begin(chosen), shared);
  const sides = [play(base.branch(), ours), play(base.branch(), theirs)];
  return {
    sides,
    added: sides.map(({ events }) => events.slice(base.events.length)),
    merged: sides[0].merge(sides[1]),
  };
}

const outdates = ({ type, data }) =>
  type === "state.assessed" || type === "review.rejected" || (type === "sprint.closed" && data.outcome !== "skipped");

describe("any merge", () => {
  it("folds to one state in either direction, and with its lines in any order", () => {
    prove(
      FORK,
      [],
      (chosen, shared, ours, theirs) => {
        const { sides, merged } = fork(chosen, shared, ours, theirs);
        const lines = sides.flatMap(({ events }) => events);
        same(fold(lines), merged.state);
        same(fold(lines.toReversed()), merged.state);
      },
      25,
    );
  });

  it("leaves a report fresh exactly when it saw all the work", () => {
    prove(
      [setting, moves(25), moves(4), moves(12)],
      ["true", "false"],
      (chosen, shared, ours, theirs, met) => {
        const { sides, merged } = fork(chosen, shared, ours, theirs);
        const work = merged.events.filter(outdates);
        const sawAll = sides.some(({ events, state }) => {
          const last = events.findLast(outdates);
          const isLastReport = last?.type === "state.assessed" && last.id === state.report.id;
          return (
            isLastReport && last.data.baseline === merged.state.baseline.id && work.every((one) => events.includes(one))
          );
        });
        if (sides.some(({ state }) => freshReport(state))) met(String(sawAll));
        same(freshReport(merged.state) !== undefined, sawAll);
      },
      100,
    );
  });

  it("keeps every hold and stop that no event lists in its frees", () => {
    prove(FORK, ["a hold outlived a lift", "a stop"], (chosen, shared, ours, theirs, met) => {
      const { events, state } = fork(chosen, shared, ours, theirs).merged;
      const freed = new Set(events.flatMap(({ data }) => data.frees ?? []));
      events.forEach(({ id, type, data }, index) => {
        if (type === "mission.stopped") {
          same(
            state.stops.some((stop) => stop.id === id),
            !freed.has(id),
          );
          if (!freed.has(id)) met("a stop");
        }
        if (type !== "goal.retired" || data.baseline !== state.baseline.id || freed.has(data.goal)) return;
        for (const gap of data.open.filter((one) => !hasPassed(state, one))) {
          same(typeof holderOf(state, gap), "string");
          if (events.slice(index).some((later) => later.data.grant === "GOALS")) met("a hold outlived a lift");
        }
      });
    });
  });

  it("gives steps that the gates accept, and counts no goal twice toward the breaker", () => {
    prove([...FORK, moves(40)], ["both retired one goal"], (chosen, shared, ours, theirs, after, met) => {
      const { merged, added } = fork(chosen, shared, ours, theirs);
      const [one, other] = added.map((events) => events.find(({ type }) => type === "goal.retired")?.data.goal);
      if (one && one === other) met("both retired one goal");
      const folding = merged.branch([]);
      for (const event of merged.events) {
        const { retiredInARow } = folding.replay([event]).state;
        same(retiredInARow, [...new Set(retiredInARow)]);
      }
      play(merged, after, () => {
        const { command } = stepOf(merged);
        if (command) same(merged.ask(complete(merged, command)).events?.length > 0, true);
      });
    });
  });
});
