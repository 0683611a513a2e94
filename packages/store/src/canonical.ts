import { MAX_NESTING } from "@mission-ledger/core/limits";
import stringify from "fast-json-stable-stringify";

// To write canonical text and parse it back is slow. So a writer makes the parsed value first, with its keys in order,
// and `JSON.stringify` then gives the canonical text.

export const TOO_DEEP = `it nests deeper than the limit of ${MAX_NESTING} levels`;

/** `sort` takes longer to start than a plain loop takes to order this many keys. */
const FEW_KEYS = 20;

/** Makes the fields of one line. */
export class Canonical {
  /** JavaScript lists keys that are numbers first and by their value, in whatever order they were added. */
  #hasNumberKey = false;

  /** A field as a reader will parse it. Throws a `TypeError` if it nests too deep, as a cycle does. */
  field(given: unknown, levelsLeft: number = MAX_NESTING - 1): unknown {
    if (typeof given === "string" || typeof given === "boolean") return given;
    const value = typeof given !== "number" && hasToJson(given) ? given.toJSON() : given;
    // Adding zero turns -0 into 0.
    if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
    if (typeof value === "function" || typeof value === "symbol") return undefined;
    if (typeof value !== "object" || value === null) return value;
    if (levelsLeft === 0) throw new TypeError(TOO_DEEP);
    return Array.isArray(value) ? this.#list(value, levelsLeft - 1) : this.#object(value, levelsLeft - 1);
  }

  /** The text of such fields, given in order. Throws a `TypeError` if JSON can't hold one, such as a BigInt. */
  text(fields: object): string {
    return this.#hasNumberKey ? stringify(fields) : JSON.stringify(fields);
  }

  #list(given: unknown[], levelsLeft: number): unknown[] {
    const items: unknown[] = [];
    for (const item of given) items.push(this.field(item, levelsLeft) ?? null);
    return items;
  }

  #object(given: object, levelsLeft: number): object {
    let fields: Record<string, unknown> = {};
    for (const key of sortedKeys(given)) {
      const value = this.field(given[key as keyof object], levelsLeft);
      if (value === undefined) continue;
      this.#hasNumberKey ||= isDigit(key.charAt(0));
      // To assign that key would set the prototype.
      if (key === "__proto__") fields = { ...fields, [key]: value };
      else fields[key] = value;
    }
    return fields;
  }
}

function sortedKeys(value: object): string[] {
  const keys = Object.keys(value);
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let place = next;
    for (; place > 0 && (keys[place - 1] as string) > key; place--) keys[place] = keys[place - 1] as string;
    keys[place] = key;
  }
  return keys;
}

function isDigit(character: string): boolean {
  return character <= "9" && character >= "0";
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === "function";
}
