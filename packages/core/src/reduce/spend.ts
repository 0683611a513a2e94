import { roundedUsd } from "../budget.ts";
import type { Usage } from "../schema/fields.ts";
import type { MissionState } from "../state.ts";

export function spend({ spent }: MissionState, { usd = 0, tokens = 0 }: Usage = {}): void {
  spent.usd = roundedUsd(spent.usd + usd);
  spent.tokens += tokens;
}
