/** What a person typed after `/mission`. Those without a field of their own are carried out by their name alone. */
export type TypedCommand =
  | { name: "set"; text: string }
  | { name: "resume"; from: string | undefined }
  | { name: "status" | "pause" | "clear" | "continue" | "retro" | "close" | "plan" };

/** Codex's apps write a skill as a link. */
const INVOCATION = /^\s*(?:[/$]mission|\[\$mission\]\([^)]*\))(?:\s+|$)/;
const WORD =
  /^(status|pause|clear|continue|retro|close|plan)[.!]?$|^(close)\s+(?:achieved|partial|missed|superseded|--outcome)\b/i;
const RESUME = /^resume(?:[.!]?|\s+--from[\s=]+(.+))$/i;
/** Nobody means these as a goal. */
const SYNONYMS = new Map([
  ["", "status"],
  ["help", "status"],
  ["stop", "pause"],
]);

/** Undefined for a prompt that is not `/mission` or `$mission`. */
export function commandIn(prompt: string): TypedCommand | undefined {
  const invocation = INVOCATION.exec(prompt);
  return invocation ? readCommand(prompt.slice(invocation[0].length)) : undefined;
}

export function readCommand(typed: string): TypedCommand {
  const text = typed.replace(/\r\n?/g, "\n").trim();
  const word = WORD.exec(SYNONYMS.get(text.toLowerCase()) ?? text);
  if (word) return { name: (word[1] ?? word[2] ?? "").toLowerCase() as "status" };
  const resume = RESUME.exec(text);
  return resume ? { name: "resume", from: resume[1] } : { name: "set", text };
}
