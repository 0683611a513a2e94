import { problem, RefusalError } from "@mission-ledger/core/problem";
import { readText } from "@mission-ledger/system/files";

export const LARGEST_FILE_BYTES = 1024 * 1024;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined if there is no such file. An empty one counts as `{}`. Throws a `RefusalError`. */
export function readJsonObject(path: string): { value: JsonObject; text: string } | undefined {
  const read = readText(path, LARGEST_FILE_BYTES);
  if (!read) return undefined;
  const refusal = (fault: string): RefusalError => new RefusalError(problem("invalid-settings", `${path} ${fault}.`));
  if ("error" in read) throw refusal(read.error);
  let value: unknown;
  try {
    value = JSON.parse(read.text.trim() || "{}");
  } catch (error) {
    throw refusal(`is not valid JSON, which has no comments or trailing commas: ${(error as Error).message}`);
  }
  if (!isObject(value)) throw refusal("must hold a JSON object");
  return { value, text: read.text };
}
