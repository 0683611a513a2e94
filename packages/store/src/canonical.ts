import { MAX_NESTING } from "@mission-ledger/core/limits";
import stringify from "fast-json-stable-stringify";

export const TOO_DEEP = `it nests deeper than the limit of ${MAX_NESTING} levels`;

/** `sort` takes longer to start than to finish a list of this many keys. */
const FEW_KEYS = 20;

/** JavaScript lists keys that are numbers first and by their value, in whatever order they were added. */
type Findings = { hasNumberKey: boolean };

/**
 * A value's canonical text, and what parsing that would give, which is quicker to make first than to parse.
 * Throws a `TypeError` if it can't be stored, as with a BigInt or a cycle.
 */
export function canonical(value: object): { text: string; parsed: object } {
  const findings = { hasNumberKey: false };
  const parsed = sortedCopy(value, MAX_NESTING, findings) as object;
  return { text: findings.hasNumberKey ? stringify(parsed) : JSON.stringify(parsed), parsed };
}

/** Undefined for what JSON leaves out. */
function sortedCopy(given: unknown, levelsLeft: number, findings: Findings): unknown {
  if (typeof given === "string" || typeof given === "boolean") return given;
  const value = typeof given !== "number" && hasToJson(given) ? given.toJSON() : given;
  // Adding zero turns -0 into 0.
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (typeof value !== "object" || value === null) return value;
  if (levelsLeft === 0) throw new TypeError(TOO_DEEP);
  if (Array.isArray(value)) {
    const items: unknown[] = [];
    for (const item of value) items.push(sortedCopy(item, levelsLeft - 1, findings) ?? null);
    return items;
  }
  let fields: Record<string, unknown> = {};
  for (const key of sortedKeys(value)) {
    const member = sortedCopy(value[key as keyof object], levelsLeft - 1, findings);
    if (member === undefined) continue;
    findings.hasNumberKey ||= isDigit(key.charAt(0));
    // To assign that key would set the prototype.
    if (key === "__proto__") fields = { ...fields, [key]: member };
    else fields[key] = member;
  }
  return fields;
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
