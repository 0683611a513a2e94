import { fileStore, memoryStore, openMission } from "mission-ledger";

// The work: order the stops of a delivery round so that it is short. Nothing here is a file or a shell command.
const stops = Array.from({ length: 24 }, (_, index) => ({ x: (index * 37) % 101, y: (index * 59) % 103 }));
let round = stops;

const lengthOf = (order) =>
  order.reduce(
    (sum, stop, index) => sum + Math.hypot(stop.x - order.at(index - 1).x, stop.y - order.at(index - 1).y),
    0,
  );

function measure() {
  return [
    { criterion: "every-stop", passed: stops.every((stop) => round.includes(stop)) },
    { criterion: "length", value: Math.round(lengthOf(round)) },
  ];
}

/** Stands in for a model, which would be given the brief. It makes the best single reversal of a stretch of the round. */
function agent(_brief, { gap }) {
  const reversals = round.flatMap((_, from) =>
    round
      .slice(from + 1)
      .map((_, span) => round.toSpliced(from, span + 2, ...round.slice(from, from + span + 2).reverse())),
  );
  round = reversals.reduce((best, order) => (lengthOf(order) < lengthOf(best) ? order : best), round);
  return { note: `Reversed one stretch for ${gap}.` };
}

const [ledgerPath] = process.argv.slice(2);
const mission = await openMission({ store: ledgerPath ? fileStore(ledgerPath) : memoryStore() });
const approved = await mission.execute({
  type: "approve",
  by: "dispatcher",
  mission: {
    mission: "Shorten the delivery round",
    criteria: [{ id: "every-stop" }, { id: "length", target: "<= 600" }],
  },
});
if (!approved.ok) throw new Error(approved.problems[0].message);

const last = await mission.run({
  measure,
  agent,
  onStep: ({ action }) => action === "SPRINT" && console.log(`length ${Math.round(lengthOf(round))}`),
});
const { spent } = await mission.state();
console.log(`${last.action} after ${spent.sprints} sprints, at length ${Math.round(lengthOf(round))}: ${last.reason}`);
process.exitCode = last.action === "DONE" ? 0 : 2;
