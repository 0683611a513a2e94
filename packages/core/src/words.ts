export const SHORT_ID_LENGTH = 6;

/** A ULID ends in its random part, so its suffix tells ids apart where its prefix would not. */
export function shortId(id: string): string {
  return id.slice(-SHORT_ID_LENGTH);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function numberText(value: number): string {
  // Rounded to six digits alone, 1000000.5 would seem to meet "<= 1000000".
  const digits = Math.max(6, Math.trunc(Math.abs(value)).toString().length + 2);
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

/** Names the first few, so that a message stays readable with a thousand. `unnamed` counts any beyond `names`. */
export function listed(names: readonly string[], most = 8, unnamed = 0): string {
  const shown = names.slice(0, most).join(", ");
  const rest = Math.max(0, names.length - most) + unnamed;
  return rest > 0 ? `${shown} and ${rest} more` : shown;
}

/** Cuts to at most `length` UTF-16 units, never through a surrogate pair. */
export function cut(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "");
}

/** Cuts text to a length, and shows that it did. */
export function shortened(text: string, length: number): string {
  return text.length <= length ? text : `${cut(text, length - 1)}…`;
}
