import { shortId } from "./words.ts";

/** The command that lifts a block, up to a goal if one is given. */
export function liftHint(goal: string | undefined): string {
  return goal === undefined ? "mission lift --by NAME" : `mission lift ${shortId(goal)} --by NAME`;
}
