/** What a person typed after `/mission`. */
export type TypedCommand =
  | { name: "set"; text: string }
  | { name: "resume"; from: string | undefined }
  | { name: "close"; rest: string }
  | { name: "unclear"; question: string }
  | { name: (typeof BARE)[number] };

const BARE = ["status", "pause", "clear", "continue", "retro", "plan", "approve"] as const;

/** Codex's apps write a skill as a link. */
const INVOCATION = /^\s*(?:[/$]mission|\[\$mission\]\([^)]*\))(?:\s+|$)/;
const CLOSE = /^close\s+((?:achieved|partial|missed|superseded|--outcome)\b.*)/is;
const RESUME = /^resume\s+--from[\s=]+(.+)$/i;
const SYNONYMS = new Map([
  ...["", "help", "--help", "-h", "?", "show"].map((word) => [word, "status"] as const),
  ...["cancel", "abort", "off", "delete", "remove", "unset"].map((word) => [word, "clear"] as const),
  ["stop", "pause"],
]);
const COMMAND_WORDS = [...BARE, "resume", "close", "cancel", "stop", "help"];
/** Nobody means one of these as a goal, and it is not plain which command they do mean. */
const NO_GOAL =
  "done end exit finish go info judge list log new next no none ok on quit reset restart run score set start state stats undo unpause verdict yes".split(
    " ",
  );
const FILLER = /^please | (?:(?:the|this|my) )?(?:goal|mission)$| (?:it|this|that|all|now|please)$/g;
/** What follows a command, and is in no goal's second place: a flag, an outcome or a session's id. */
const ARGUMENT = /^(?:--?[a-z]|(?:achieved|partial|missed|superseded)$|(?:from )?(?=.*\d)[\da-f-]{4,36}$)/;

/** Undefined for a prompt that is not `/mission` or `$mission`. */
export function commandIn(prompt: string): TypedCommand | undefined {
  const invocation = INVOCATION.exec(prompt);
  return invocation ? readCommand(prompt.slice(invocation[0].length)) : undefined;
}

export function readCommand(typed: string): TypedCommand {
  const text = typed.replace(/\r\n?/g, "\n").trim();
  const words = text
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/(?<=\w)[.!?]+$/, "")
    .replace(FILLER, "");
  const name = BARE.find((bare) => bare === (SYNONYMS.get(words) ?? words));
  if (name) return { name };
  const close = words === "close" ? [] : CLOSE.exec(text);
  if (close) return { name: "close", rest: close[1] ?? "" };
  const resume = words === "resume" ? [] : RESUME.exec(text);
  if (resume) return { name: "resume", from: resume[1] };
  const question = questionAbout(words);
  return question ? { name: "unclear", question } : { name: "set", text };
}

/** A slip of the hand must not replace the goal, and set the agent working on the slip. */
function questionAbout(words: string): string | undefined {
  const [first = "", ...others] = words.split(" ");
  if (others.length > 0 && !ARGUMENT.test(others.join(" "))) return undefined;
  const word = first.replace(/^[-/]+/, "");
  const near = COMMAND_WORDS.find((command) => isSlipFor(word, command));
  if (!near && !NO_GOAL.includes(word) && /^[\p{L}\p{N}]/u.test(first)) return undefined;
  const guess = near && near !== first ? `Did you mean ${near}? ` : "";
  return `"${first}" was not taken as a goal, and nothing changed. ${guess}Type a goal in a few words, or one of: ${BARE.join(", ")}, resume [--from ID], close [OUTCOME].`;
}

/** It is cut short, or has one letter wrong, missing, added or swapped with the next. */
function isSlipFor(typed: string, command: string): boolean {
  if (typed.length >= 3 && command.startsWith(typed)) return true;
  const at = [...command, ""].findIndex((letter, index) => letter !== typed[index]);
  const [left, right] = [typed.slice(at), command.slice(at)];
  const isSwap = left === `${right[1]}${right[0]}${right.slice(2)}`;
  return isSwap || left.slice(1) === right.slice(1) || left.slice(1) === right || left === right.slice(1);
}
