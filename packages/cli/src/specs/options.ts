import type { OptionSpec } from "../spec.ts";

export const by: OptionSpec = { value: "NAME", help: "who is deciding (default: git's user.name)" };
export const reason: OptionSpec = { value: "TEXT", help: "why, for the ledger" };

export const runOptions: Record<string, OptionSpec> = {
  notify: { value: "CMD", help: "run this at the end, with the last step as JSON on stdin" },
  until: { value: "WHEN", help: "end by then, keeping the agent's work: 7am, 18:30, 8h or 2027-01-31 08:00" },
  verbose: { help: "print each of tick's steps too" },
};
