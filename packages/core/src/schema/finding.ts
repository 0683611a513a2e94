import * as z from "zod/mini";
import { count, names, optionalText } from "./fields.ts";

/** Later releases add kinds, and their lines still open, so give a switch a default. */
export type FindingKind =
  | "tampered"
  | "weakened"
  | "judge-refused"
  | "too-large"
  | "regressed"
  | "worse"
  | "no-gain"
  | "conflict"
  | "setup-failed"
  | "carried"
  | "commit-refused"
  | "hook-skipped"
  | "left-out"
  | "denied"
  | "timeout"
  | "agent-error"
  | "bad-result"
  | "no-change"
  | "cut-short"
  // Only earlier releases wrote these.
  | "set-aside"
  | "not-reverted"
  | "branch-moved"
  | "ledger-restored";

export const finding = z.object({
  kind: z.string() as z.ZodMiniType<FindingKind>,
  files: z.optional(names),
  criteria: z.optional(names),
  tests: z.optional(names),
  commands: z.optional(names),
  more: z.optional(count),
  detail: optionalText,
  saved: optionalText,
});

/** Something that the guards saw of a sprint. It is never the agent's own word. */
export type Finding = {
  kind: FindingKind;
  files?: string[] | undefined;
  criteria?: string[] | undefined;
  tests?: string[] | undefined;
  /** The commands that an agent was refused. */
  commands?: string[] | undefined;
  /** How many names the lists leave out, to fit a line. */
  more?: number | undefined;
  /** What a hook, a host or the runner said of it. */
  detail?: string | undefined;
  /** Where the files, or the whole output, are kept. */
  saved?: string | undefined;
};
