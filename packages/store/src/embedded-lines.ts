/** No event's `data` can hold this, since its keys are sorted and its strings escape their quotes. */
const LINE_START = /(?=\{"hash":"[0-9a-f]{64}","actor":)/;

/** What may be whole lines in a text that has lost the newlines between them, or has junk around them. */
export function embeddedLines(text: string): string[] {
  return text.split(LINE_START).map((piece) => piece.slice(0, piece.lastIndexOf("}") + 1));
}
