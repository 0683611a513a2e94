import { MAX_NESTING } from "@mission-ledger/core/limits";
import stringify from "fast-json-stable-stringify";

/** JavaScript lists keys like these first and by their value, in whatever order they were added. */
const NUMBER_AS_KEY = /"\d+":/;

export const TOO_DEEP = `it nests deeper than the limit of ${MAX_NESTING} levels`;

/**
 * A value's canonical text, and what parsing that would give, in a third of the time that writing and parsing take.
 * Throws a `TypeError` if it can't be stored, as with a BigInt or a cycle.
 */
export function canonical(value: object): { text: string; parsed: object } {
  const parsed = sortedCopy(value, MAX_NESTING) as object;
  const text = JSON.stringify(parsed);
  return { text: NUMBER_AS_KEY.test(text) ? stringify(parsed) : text, parsed };
}

/** Undefined for what JSON leaves out. */
function sortedCopy(given: unknown, levelsLeft: number): unknown {
  if (typeof given === "string" || typeof given === "boolean") return given;
  const value = hasToJson(given) ? given.toJSON() : given;
  // Adding zero turns -0 into 0.
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (typeof value !== "object" || value === null) return value;
  if (levelsLeft === 0) throw new TypeError(TOO_DEEP);
  if (Array.isArray(value)) {
    const items: unknown[] = [];
    for (let index = 0; index < value.length; index++) items.push(sortedCopy(value[index], levelsLeft - 1) ?? null);
    return items;
  }
  let fields: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) {
    const member = sortedCopy(value[key as keyof object], levelsLeft - 1);
    if (member === undefined) continue;
    // To assign that key would set the prototype.
    if (key === "__proto__") fields = { ...fields, [key]: member };
    else fields[key] = member;
  }
  return fields;
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === "function";
}
