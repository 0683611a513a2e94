import { closest } from "fastest-levenshtein";
import type * as z from "zod/mini";
import en from "zod/v4/locales/en.js";

/** One thing wrong with some input, and where. */
export interface Fault {
  path: PropertyKey[];
  message: string;
  /** Set if the input is not wrong, but from a later release. */
  code?: "upgrade";
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a set of keys and values",
  record: "a set of keys and values",
};

function pathName(path: readonly PropertyKey[]): string {
  return path
    .map((key, depth) => (typeof key === "number" ? `[${key}]` : `${depth ? "." : ""}${String(key)}`))
    .join("");
}

export function faultText({ path, message }: Fault): string {
  return path.length === 0 ? message : `${pathName(path)} ${message}`;
}

/** Parses input, or says in plain words what is wrong with it. */
export function parseOrExplain<Schema extends z.ZodMiniType>(
  schema: Schema,
  input: unknown,
): { value: z.infer<Schema> } | { faults: Fault[] } {
  const result = schema.safeParse(input, { error: wording });
  return result.success ? { value: result.data } : { faults: result.error.issues.flatMap(faultsOf) };
}

function wording(issue: z.core.$ZodRawIssue): ReturnType<z.core.$ZodErrorMap> {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is missing" : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be ${issue.values.join(" or ")}`;
    case "too_small":
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}`;
    case "unrecognized_keys": {
      // Only here is the schema at hand. One line a key, which `faultsOf` pairs up again.
      const known = Object.keys((issue.inst as z.core.$ZodObject)._zod.def.shape);
      return issue.keys.map((key) => `is not a known key. Did you mean "${nearest(key, known)}"?`).join("\n");
    }
    default:
      return en().localeError(issue);
  }
}

function nearest(key: string, known: string[]): string | undefined {
  // What other tools call it.
  if (known.includes("after") && /^(?:depend|deps$|needs$|requires$|blocked)/i.test(key)) return "after";
  const folded = known.map((name) => name.toLowerCase());
  return known[folded.indexOf(closest(key.slice(0, 100).toLowerCase(), folded))];
}

function faultsOf(issue: z.core.$ZodIssue): Fault[] {
  if (issue.code === "unrecognized_keys") {
    const messages = issue.message.split("\n");
    return issue.keys.map((key, index) => ({ path: [...issue.path, key], message: messages[index] ?? issue.message }));
  }
  if (issue.code === "invalid_union") {
    // Of the branches that got past the type check, the writer meant the one that knows most of their keys.
    const [meant] = issue.errors
      .filter((branch) => branch.some((one) => one.path.length > 0 || one.code !== "invalid_type"))
      .sort((one, other) => unknownKeys(one) - unknownKeys(other));
    if (meant) return meant.flatMap(faultsOf).map((fault) => ({ ...fault, path: [...issue.path, ...fault.path] }));
  }
  return [{ path: issue.path, message: issue.message }];
}

function unknownKeys(issues: z.core.$ZodIssue[]): number {
  return issues.flatMap((issue) => (issue.code === "unrecognized_keys" ? issue.keys : [])).length;
}
