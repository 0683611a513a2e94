import * as z from "zod/mini";
import { count, names, optionalText } from "./fields.ts";

/** Later releases add kinds, and their lines still open, so give a switch a default. */
export type CheckChangeKind =
  /** A change to a protected file, other than an edit under `allowEdits`. */
  | "protected"
  /** An edit under `allowEdits`. */
  | "edit"
  /** A test that fails on the tip passes only with the sprint's changes to tests. */
  | "changed-test"
  /** A test is now skipped, a failing one is gone, or there are fewer in all. */
  | "lost-test"
  | "suppression"
  /** Code was taken out of a check's sight. */
  | "out-of-sight";

export const checkChange = z.object({
  kind: z.string() as z.ZodMiniType<CheckChangeKind>,
  files: names,
  criteria: z.optional(names),
  tests: z.optional(names),
  more: z.optional(count),
  detail: optionalText,
});

/** A part of a sprint's work that bears on what the checks can see. */
export type CheckChange = {
  kind: CheckChangeKind;
  /** From the mission's folder. Rejecting a proposal takes back the sprint's changes to these. */
  files: string[];
  criteria?: string[] | undefined;
  tests?: string[] | undefined;
  /** How many names the lists leave out, to fit a line. */
  more?: number | undefined;
  /** What was seen, in a few words, such as "@ts-nocheck on line 1". */
  detail?: string | undefined;
};
