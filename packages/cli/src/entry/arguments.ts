import { parseArgs } from "node:util";
import { closest } from "fastest-levenshtein";
import { Call, UsageError } from "../call.ts";
import { type CommandSpec, GLOBAL_OPTIONS, type OptionSpec } from "../spec.ts";

type Token = NonNullable<ReturnType<typeof parseArgs>["tokens"]>[number];

const TEXT_WITH_A_DASH = /^-(?:-[^\s=]*)?\s/;
const URL_WITH_PASSWORD = /^\s*\S{0,40}postgres[\w+]{0,20}:\/\/([^\s/:]*:.*@|\S*password=)/i;

/** Not strict, since strict parsing refuses a value that starts with a dash, as a note in Markdown does. */
function tokensOf(argv: string[], specs: Record<string, OptionSpec>): Token[] {
  // Every hook passes through here. The parser is slow to load, and checks each option that it is told of.
  if (!argv.some((arg) => arg.startsWith("-")))
    return argv.map((value, index) => ({ kind: "positional", index, value }));
  const typed = Object.entries(specs).filter(([name, { short }]) => short || argv.includes(`--${name}`));
  const options = typed.map(([name, { value, short }]) => [
    name,
    { type: value ? "string" : "boolean", ...(short && { short }) },
  ]);
  // No option's name holds a space. A NUL, which no argument can hold, hides the dash of such a text from the parser.
  const args = argv.map((arg) => (TEXT_WITH_A_DASH.test(arg) ? `\0${arg}` : arg));
  const { tokens = [] } = parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true });
  return tokens.map((token) =>
    "value" in token && token.value?.startsWith("\0") ? ({ ...token, value: token.value.slice(1) } as Token) : token,
  );
}

/** The words that name a command, however many global options come first. */
export function leadingWords(argv: string[], commands: CommandSpec[]): string[] {
  const everyOption = Object.assign({}, ...commands.map(({ options }) => options), GLOBAL_OPTIONS);
  return tokensOf(argv, everyOption).flatMap((token) => (token.kind === "positional" ? [token.value] : []));
}

export function findCommand(words: string[], commands: CommandSpec[]): CommandSpec | undefined {
  const named = (name: string | undefined): CommandSpec | undefined =>
    commands.find((command) => command.name === name);
  return named(words.slice(0, 2).join(" ")) ?? named(words[0]);
}

/** Undefined if help was asked for. */
export function parseCall(argv: string[], command: CommandSpec): Call | undefined {
  const options = { ...GLOBAL_OPTIONS, ...command.options };
  const tokens = tokensOf(argv, options);
  if (tokens.some((token) => token.kind === "option" && token.name === "help")) return undefined;
  const expected = (command.args ?? []).filter((arg) => !arg.startsWith("[--"));
  const takesRest = expected.length !== (command.args ?? []).length;
  const values = new Map<string, string[]>();
  const words: string[] = [];
  let rest: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") words.push(token.value);
    else if (token.kind === "option")
      values.set(token.name, [...(values.get(token.name) ?? []), optionValue(token, options)]);
    else if (takesRest) {
      rest = argv.slice(token.index + 1);
      break;
    }
  }
  refuseMisplacedUrl([...words, ...[...values].flatMap(([name, given]) => (name === "store" ? [] : given))]);
  const args = words.slice(command.name.split(" ").length);
  const missing = expected[args.length];
  if (missing !== undefined && !missing.startsWith("[")) throw new UsageError(`${missing} is missing.`);
  if (args.length > expected.length)
    throw new UsageError(`"${args[expected.length]}" is one argument too many. Put text with spaces in quotes.`);
  return new Call(values, args, rest);
}

/** Taken for an id or a path, a URL would show its password in a message or a file's name. */
function refuseMisplacedUrl(given: string[]): void {
  if (given.some((text) => text.includes("://") && URL_WITH_PASSWORD.test(text)))
    throw new UsageError("A database's URL is only taken as --store URL, with --mission NAME.");
}

function optionValue(
  { name, rawName, value, inlineValue }: Extract<Token, { kind: "option" }>,
  options: Record<string, OptionSpec>,
): string {
  const spec = Object.hasOwn(options, name) ? options[name] : undefined;
  if (!spec)
    throw new UsageError(`${rawName} is not an option here. Did you mean --${closest(name, Object.keys(options))}?`);
  if (!spec.value && value !== undefined) throw new UsageError(`${rawName} takes no value.`);
  const tookAnOption = !inlineValue && value?.startsWith("--") && Object.hasOwn(options, value.slice(2));
  if (spec.value && (value === undefined || tookAnOption))
    throw new UsageError(`${rawName} needs a value: ${rawName} ${spec.value}.`);
  return value ?? "";
}
