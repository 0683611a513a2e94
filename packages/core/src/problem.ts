import type { ProblemCode } from "./codes.ts";

/** Why a command was refused. */
export interface Problem {
  /** A stable name to script against, such as `goal-in-flight`. */
  code: ProblemCode;
  /** What happened and why, for a person. */
  message: string;
  /** The command that gets past it, if there is one. */
  hint?: string;
}

/** A command that was not accepted. Nothing was appended. */
export interface Refusal {
  ok: false;
  problems: Problem[];
}

export function problem(code: ProblemCode, message: string, hint?: string): Problem {
  return hint === undefined ? { code, message } : { code, message, hint };
}

export function refuse(...problems: Problem[]): Refusal {
  return { ok: false, problems };
}

/** Thrown where a call has no way to return a refusal, such as reading the state of a damaged ledger. */
export class RefusalError extends Error {
  override readonly name = "RefusalError";
  readonly problems: Problem[];

  constructor(...problems: Problem[]) {
    super(problems.map(({ message }) => message).join("\n"));
    this.problems = problems;
  }
}
