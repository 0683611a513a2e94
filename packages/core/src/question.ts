/** What an agent's message asks. A question mark won't do: "Shall I go on?" needs no person. */
export function questionIn(message: string): string | undefined {
  return linesMarked("QUESTION", message)[0];
}

/** Why an agent's message says that its work weakens a check. It may have a line for each change. */
export function proposalIn(message: string): string | undefined {
  const lines = linesMarked("PROPOSAL", message).filter((line) => !isNone(line));
  return lines.join("\n") || undefined;
}

/** Models fill in every heading that they are given. */
export function isNone(text: string): boolean {
  return /^(?:none|n\/a)\.?$/i.test(text);
}

/** Models dress a line in Markdown. One that starts with `>` quotes an earlier note, and says nothing itself. */
function linesMarked(word: string, message: string): string[] {
  const marked = new RegExp(`^[ \\t#-]*(?:\\* +)?([*_\`]*)${word}([*_\`]*):(?:([*_\`]+)(?=\\s))?\\s*(\\S.*)`, "gm");
  return Array.from(message.matchAll(marked), ([, opening, closing, closingLater, line = ""]) => {
    const text = line.trim();
    // The whole line is in bold, or the like.
    return opening && !closing && !closingLater && text.endsWith(opening) ? text.slice(0, -opening.length) : text;
  });
}
