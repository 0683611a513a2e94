import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { errorCode, ifExists } from "@mission-ledger/system/files";

const MOST_BYTES = 1024 * 1024;
const STDIN = 0;

/** The text of a file or a pipe, or of stdin for `-`, without colour codes. Undefined if there is no such file. */
export function readGivenFile(path: string, code: string): string | undefined {
  const fd = path === "-" ? STDIN : ifExists(() => openSync(path, "r"));
  if (fd === undefined) return undefined;
  const bytes = Buffer.allocUnsafe(MOST_BYTES + 1);
  let length = 0;
  try {
    for (let read = -1; read !== 0 && length < bytes.length; length += read)
      read = readSync(fd, bytes, length, bytes.length - length, null);
  } catch (error) {
    throw errorCode(error) === "EISDIR" ? new RefusalError(problem(code, `${path} is a folder, not a file.`)) : error;
  } finally {
    if (fd !== STDIN) closeSync(fd);
  }
  if (length > MOST_BYTES) throw new RefusalError(problem(code, `${path} is larger than the limit of 1 MiB.`));
  const content = bytes.subarray(0, length);
  if (!isUtf8(content)) throw new RefusalError(problem(code, `${path} is not UTF-8 text. Save it as UTF-8.`));
  return stripVTControlCharacters(new TextDecoder().decode(content));
}

/** Throws a `RefusalError` with `code` unless the text is one JSON object. */
export function jsonObjectIn(text: string, what: string, code: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new RefusalError(problem(code, `${what} is not JSON: ${(error as Error).message}`));
  }
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Record<string, unknown>;
  throw new RefusalError(problem(code, `${what} must be one JSON object.`));
}
