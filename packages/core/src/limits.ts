import { cut } from "./words.ts";

export const MAX_NAME_LENGTH = 300;
export const MAX_NOTE_LENGTH = 2000;
export const MAX_EXTRA_INTENTS = 3;
export const MAX_UNFINISHED = 4;
export const MAX_HINTS = 20;
export const MAX_LESSONS = 20;
export const MAX_LESSON_LENGTH = 300;
export const MAX_NESTING = 64;
export const MAX_LINE_BYTES = 1024 * 1024;
export const MAX_MISSION_FILE_BYTES = 1024 * 1024;

const MAX_LIST_LENGTH = 3000;

/** As many names of files or tests as one field of a line has room for. */
export function firstNames(names: readonly string[]): string[] {
  const kept: string[] = [];
  let length = 0;
  for (const name of names) {
    const short = cut(name, MAX_NAME_LENGTH);
    length += short.length + '"",'.length;
    if (length > MAX_LIST_LENGTH) break;
    kept.push(short);
  }
  return kept;
}

/** Stops at the limit, so a cycle or a very deep value can't overflow the stack. */
export function nestsTooDeep(value: unknown, levelsLeft: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levelsLeft === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item === "object" && nestsTooDeep(item, levelsLeft - 1)) return true;
    return false;
  }
  for (const key in value) {
    const field = value[key as keyof object];
    if (typeof field === "object" && nestsTooDeep(field, levelsLeft - 1)) return true;
  }
  return false;
}
