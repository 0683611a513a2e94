/** What a person typed after `/mission`. */
export type TypedCommand =
  | { name: "set"; text: string }
  | { name: "resume"; from: string | undefined }
  | { name: "close"; rest: string }
  | { name: (typeof BARE)[number] };

const BARE = ["status", "pause", "clear", "continue", "retro", "plan"] as const;

/** Codex's apps write a skill as a link. */
const INVOCATION = /^\s*(?:[/$]mission|\[\$mission\]\([^)]*\))(?:\s+|$)/;
const CLOSE = /^close(?:[.!]?$|\s+((?:achieved|partial|missed|superseded|--outcome)\b.*))/is;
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
  const word = text.toLowerCase().replace(/[.!]$/, "");
  const name = BARE.find((bare) => bare === (SYNONYMS.get(word) ?? word));
  if (name) return { name };
  const close = CLOSE.exec(text);
  if (close) return { name: "close", rest: close[1] ?? "" };
  const resume = RESUME.exec(text);
  return resume ? { name: "resume", from: resume[1] } : { name: "set", text };
}
