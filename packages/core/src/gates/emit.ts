import { isUsersOwn } from "../event.ts";
import { problem, refuse } from "../problem.ts";
import type { CommandOf } from "../schema/commands.ts";
import { accept, type Decision, type GateContext, personOr, SUPERVISOR } from "./gate.ts";

export function emit({ event, data = {}, by }: CommandOf<"emit">, { write }: GateContext): Decision {
  if (isUsersOwn(event)) return accept(write(personOr(SUPERVISOR, by), event, data));
  return refuse(
    problem("gate-owned", `Only a gate may write ${event}. Your own types start with "x.", as in x.deploy.`),
  );
}
