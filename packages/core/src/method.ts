import type { Criterion } from "./schema/mission.ts";

// A criterion is written, stored and handed to programs as flat keys. Inside, ask for its method and switch on `kind`:
// a new kind then fails to compile wherever it is not handled.

/** Where a measure's value is in its command's output. */
export type Reader =
  | { from: "last-line" }
  | { from: "count"; pattern: string }
  | { from: "extract"; pattern: string }
  | { from: "json"; path: string };

/** How a criterion is decided. */
export type Method =
  | { kind: "check"; command: string }
  | { kind: "junit"; command: string; report: string }
  | { kind: "measure"; command: string; reader: Reader; invalid: string | undefined }
  | { kind: "judge"; statement: string }
  | { kind: "review"; question: string }
  /** A program measures it, and hands in the result. */
  | { kind: "supplied" };

export function methodOf(criterion: Criterion): Method {
  const { review, judge, check, junit, measure, invalid } = criterion;
  if (review !== undefined) return { kind: "review", question: review };
  if (judge !== undefined) return { kind: "judge", statement: judge };
  if (check !== undefined)
    return junit === undefined ? { kind: "check", command: check } : { kind: "junit", command: check, report: junit };
  if (measure !== undefined) return { kind: "measure", command: measure, reader: readerOf(criterion), invalid };
  return { kind: "supplied" };
}

function readerOf({ count, extract, json }: Criterion): Reader {
  if (count !== undefined) return { from: "count", pattern: count };
  if (extract !== undefined) return { from: "extract", pattern: extract };
  return json === undefined ? { from: "last-line" } : { from: "json", path: json };
}

export function kindOf(criterion: Criterion | undefined): Method["kind"] | undefined {
  return criterion && methodOf(criterion).kind;
}

/** Whether a person or a model decides it, and no measurement. */
export function isOpinion(criterion: Criterion): boolean {
  const kind = kindOf(criterion);
  return kind === "review" || kind === "judge";
}
