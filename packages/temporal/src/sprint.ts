import { decide } from "@mission-ledger/core/decide";
import { accept } from "@mission-ledger/core/gates/gate";
import type { Command, CommandOf } from "@mission-ledger/core/schema/commands";
import { brief } from "@mission-ledger/engine/brief";
import { type Executed, execute, maskCommand } from "@mission-ledger/engine/execute";
import type { Driven } from "@mission-ledger/engine/take-step";
import { idMaker } from "@mission-ledger/store/ids";
import { tick } from "@mission-ledger/tick/tick";
import { type Attempt, now } from "./attempt.ts";

/** A mission whose sprints belong to this activity, so that a later try can tell them from anyone else's. */
export function sprintDriver(attempt: Attempt): Driven {
  const { ledger } = attempt;
  return {
    now,
    state: () => ledger.state(),
    brief: async () => brief(await ledger.state(), { now: now() }),
    execute(command: Command): Promise<Executed> {
      if (command.type === "startSprint") return start(attempt, command);
      if (command.type === "closeSprint" && command.sprint === attempt.sprint) {
        attempt.sprint = undefined;
        attempt.remember(maskCommand(command) as typeof command);
      }
      return execute(ledger, command, { now });
    },
  };
}

/** An earlier try opened it, and its agent may have run, so it is closed rather than taken up. */
export async function closeLeftSprint({ ledger, key, closing }: Attempt): Promise<void> {
  const read = await ledger.read();
  const sprint = "code" in read ? undefined : read.value.sprints.find(({ owner }) => owner === key)?.id;
  if (sprint === undefined) return;
  const lost: Command = { type: "closeSprint", sprint, outcome: "aborted", note: "Its worker was lost." };
  await execute(ledger, closing?.sprint === sprint ? closing : lost, { now });
}

/** The gate takes a sprint on a stale report. So that a try that stalled can't start one late, `tick` is asked again. */
async function start(attempt: Attempt, command: CommandOf<"startSprint">): Promise<Executed> {
  const started = await attempt.ledger.transact((state) => {
    const time = now();
    if (tick(state, { now: time }).action !== "SPRINT") return accept();
    return decide(state, { ...command, owner: attempt.key }, { now: time, newId: idMaker(time, state.seq) });
  });
  attempt.sprint = started.ok ? started.events.find(({ type }) => type === "plan.created")?.id : undefined;
  return started;
}
