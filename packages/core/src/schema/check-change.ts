import * as z from "zod/mini";
import { count, id, names, optionalText } from "./fields.ts";

/** Later releases add kinds, and their lines still open, so give a switch a default. */
export type CheckChangeKind =
  /** A change to a protected file, other than an edit under `allowEdits` or `allowKeys`. */
  | "protected"
  /** An edit under `allowEdits`. */
  | "edit"
  /** An edit under `allowKeys`. */
  | "open-keys"
  /** A test that fails on the tip passes only with the sprint's changes to tests. */
  | "changed-test"
  /** A test is now skipped, a failing one is gone, or there are fewer in all. */
  | "lost-test"
  | "suppression"
  /** Code was taken out of a check's sight. */
  | "out-of-sight"
  /** A lock file takes a package from a new place. */
  | "new-source";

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
  /** How many files the list leaves out, to fit a line. */
  more?: number | undefined;
  /** What was seen, in a few words, such as "@ts-nocheck on line 1". */
  detail?: string | undefined;
};

export const checkReview = z.object({
  weakenings: z.optional(z.array(checkChange)),
  edits: z.optional(z.array(checkChange)),
  listed: z.optional(z.array(checkChange)),
  verdict: z.optional(z.object({ agrees: z.nullable(z.boolean()), reason: z.string() })),
  takesBack: z.optional(id),
  standing: z.optional(z.enum(["waiting", "agreed"])),
});

/** What a sprint's work does to the checks, and what the judge said of that. */
export type CheckReview = {
  /** These land only as a proposal. */
  weakenings?: CheckChange[] | undefined;
  /** Ordinary edits, to tests or to open keys, which land if the judge agrees. */
  edits?: CheckChange[] | undefined;
  /** These land, and the person is told of them. */
  listed?: CheckChange[] | undefined;
  /** `agrees` is null if the judge's answer couldn't be read. */
  verdict?: { agrees: boolean | null; reason: string } | undefined;
  /** The sprint whose rejected proposal this work takes back. */
  takesBack?: string | undefined;
  /** Set by the gate, if it landed as a proposal: whether that waits for a person. */
  standing?: "waiting" | "agreed" | undefined;
};

const pin = z.nullable(z.string());
export const movedPins = z.object({ baseline: id, files: z.record(z.string(), z.object({ from: pin, to: pin })) });

/** The pins that a commit moves, by path. Null stands for no file. */
export type MovedPins = {
  baseline: string;
  files: Record<string, { from: string | null; to: string | null }>;
};
