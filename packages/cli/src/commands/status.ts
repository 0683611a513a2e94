import { status as statusOf, statusText } from "@mission-ledger/report/status";
import { nextStep } from "@mission-ledger/runner/next-step";
import type { Call } from "../call.ts";
import type { Answer } from "../spec.ts";
import { workspaceOf } from "../workspace.ts";

export async function status(call: Call): Promise<Answer> {
  const { state, step } = await nextStep(workspaceOf(call), { peek: true });
  const standing = statusOf(state, step);
  return { json: standing, text: statusText(standing) };
}
