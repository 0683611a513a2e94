import stringify from "fast-json-stable-stringify";

/** Whether two values are the same JSON, whatever the order of their keys. */
export function isSame(one: unknown, other: unknown): boolean {
  // Sorting keys is slow, and what is read from a ledger has them sorted already.
  return JSON.stringify(one) === JSON.stringify(other) || stringify(one) === stringify(other);
}
