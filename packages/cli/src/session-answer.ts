import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { type Answer, EXIT, type Handler, UsageError } from "./spec.ts";

function refused(problems: Problem[], exit: number): Answer {
  return { json: { ok: false, error: problems.map(({ message }) => message).join("\n"), problems }, exit };
}

/** Gives a refusal's JSON the `ok` and `error` that skills written for other goal helpers look for. */
export function withOk(handler: Handler): Handler {
  return async (call) => {
    try {
      return await handler(call);
    } catch (error) {
      if (call.json && error instanceof RefusalError) return refused(error.problems, EXIT.refused);
      if (call.json && error instanceof UsageError) return refused([problem("usage", error.message)], EXIT.usage);
      throw error;
    }
  };
}
