/** Models dress a line in Markdown. One that starts with `>` quotes an earlier note, and asks nothing. */
const QUESTION = /^[ \t#-]*(?:\* +)?([*_`]*)QUESTION([*_`]*):(?:([*_`]+)(?=\s))?\s*(\S.*)/m;

/** What an agent's message asks. A question mark won't do: "Shall I go on?" needs no person. */
export function questionIn(message: string): string | undefined {
  const [, opening, closing, closingLater, line] = QUESTION.exec(message) ?? [];
  const text = line?.trim();
  // The whole line is in bold, or the like.
  return opening && !closing && !closingLater && text?.endsWith(opening) ? text.slice(0, -opening.length) : text;
}
