import stringify from "fast-json-stable-stringify";

/** Whether two values are the same JSON, whatever the order of their keys. */
export function isSame(one: unknown, other: unknown): boolean {
  return stringify(one) === stringify(other);
}
