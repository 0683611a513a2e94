import type { OptionSpec } from "../spec.ts";

export const by: OptionSpec = { value: "NAME", help: "who is deciding (default: git's user.name)" };
export const reason: OptionSpec = { value: "TEXT", help: "why, for the ledger" };
