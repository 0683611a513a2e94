export const MAX_CRITERIA = 1000;
export const MAX_NOTE_LENGTH = 2000;
export const MAX_EXTRA_INTENTS = 3;
export const MAX_NESTING = 64;
export const MAX_LINE_BYTES = 1024 * 1024;
export const MAX_MISSION_FILE_BYTES = 1024 * 1024;

/** Stops at the limit, so a cycle or a very deep value can't overflow the stack. */
export function nestsTooDeep(value: object, levelsLeft: number = MAX_NESTING): boolean {
  if (levelsLeft === 0) return true;
  const members: unknown[] = Array.isArray(value) ? value : Object.values(value);
  for (const member of members) {
    if (typeof member === "object" && member !== null && nestsTooDeep(member, levelsLeft - 1)) return true;
  }
  return false;
}
