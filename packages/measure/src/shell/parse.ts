// Reads as much of the shell's grammar as it takes to see which commands a script runs, and whose exit status counts.
// It never refuses a script and expands nothing: a variable stays in its word, as text.

export interface Command {
  kind: "command";
  /** Without their quotes, and without redirections. */
  words: string[];
  text: string;
}

export type Syntax =
  | Command
  | { kind: "pipe" | "list"; parts: Syntax[] }
  | { kind: "and" | "or"; parts: [left: Syntax, right: Syntax] }
  /** An `if` or a loop. Its status is that of the branch that ran. */
  | { kind: "branches"; conditions: Syntax[]; parts: Syntax[] }
  /** A `case`, a function, a negation or a job in the background. */
  | { kind: "other"; parts: Syntax[] };

const HERE_DOCUMENT = /<<-?\s*(["']?)(\w+)\1([^\n]*)\n(?:[^\n]*\n)*?\s*\2(?=\n|$)/g;
const SUBSTITUTION = String.raw`\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\$\{[^}]*\}|\x60[^\x60]*\x60`;
const WORD = String.raw`(?:[<>]&|&>|${SUBSTITUTION}|'[^']*'|"(?:\\.|\$\([^()]*\)|[^"\\])*?"|\\.|[^\s;&|()])+`;
const TOKEN = new RegExp(String.raw`#[^\n]*|&&|\|[|&]?|;;?|[()\n]|${WORD}|&`, "gs");
const OPERATOR = /^(?:&&?|\|[|&]?|;;?|[()\n])$/;
const REDIRECTION = /^(?:\d*|&)[<>]+&?/;
const CLOSERS = new Set([")", "}", "then", "elif", "else", "fi", "do", "done", "esac"]);
const DEEPEST = 100;

export function parseShell(script: string): Syntax {
  const text = script.replaceAll("\r\n", "\n").replace(HERE_DOCUMENT, "$3").replaceAll("\\\n", " ");
  const parser = new Parser((text.match(TOKEN) ?? []).filter((token) => !token.startsWith("#")));
  const parts = [parser.list()];
  // A closing word with nothing to close is a part of the grammar that isn't read here.
  while (parser.next() !== undefined) parts.push({ kind: "other", parts: [parser.list()] });
  return parts.length === 1 ? (parts[0] as Syntax) : { kind: "other", parts };
}

/** Every command in it, in the order that they are written. */
export function commandsIn(syntax: Syntax): Command[] {
  if (syntax.kind === "command") return [syntax];
  return [...(syntax.kind === "branches" ? syntax.conditions : []), ...syntax.parts].flatMap(commandsIn);
}

class Parser {
  readonly #tokens: string[];
  #at = 0;
  #depth = 0;

  constructor(tokens: string[]) {
    this.#tokens = tokens;
  }

  next(): string | undefined {
    return this.#tokens[this.#at++];
  }

  list(): Syntax {
    const parts: Syntax[] = [];
    if (++this.#depth > DEEPEST) this.#at = this.#tokens.length;
    for (;;) {
      while (this.#take("\n", ";", ";;"));
      if (this.#peek === undefined || CLOSERS.has(this.#peek)) break;
      const part = this.#andOr();
      parts.push(this.#take("&") ? { kind: "other", parts: [part] } : part);
    }
    this.#depth--;
    return { kind: "list", parts };
  }

  get #peek(): string | undefined {
    return this.#tokens[this.#at];
  }

  #take(...wanted: string[]): string | undefined {
    return wanted.includes(this.#peek ?? "") ? this.next() : undefined;
  }

  #andOr(): Syntax {
    let left = this.#pipe();
    for (let operator = this.#take("&&", "||"); operator; operator = this.#take("&&", "||"))
      left = { kind: operator === "&&" ? "and" : "or", parts: [left, this.#pipe()] };
    return left;
  }

  #pipe(): Syntax {
    while (this.#take("\n"));
    const isNegated = this.#take("!");
    const parts = [this.#stage()];
    while (this.#take("|", "|&")) parts.push(this.#stage());
    if (isNegated) return { kind: "other", parts };
    return parts.length === 1 ? (parts[0] as Syntax) : { kind: "pipe", parts };
  }

  #stage(): Syntax {
    while (this.#take("\n"));
    const compound = this.#compound();
    // After a compound, these are its redirections.
    const command = this.#command();
    if (compound) return compound;
    if (command.words.length === 0 || !this.#take("(")) return command;
    // A function, or an array.
    const parts = [this.list()];
    this.#take(")");
    return { kind: "other", parts: [...parts, this.#compound() ?? command] };
  }

  #compound(): Syntax | undefined {
    const opener = this.#take("(", "{", "if", "for", "while", "until", "case", "function");
    if (opener === undefined) return undefined;
    const upTo = (...closers: string[]): Syntax => {
      const list = this.list();
      this.#take(...closers);
      return list;
    };
    if (opener === "(" || opener === "{") return upTo(")", "}");
    if (opener === "function") return this.next() ? { kind: "other", parts: [this.#stage()] } : undefined;
    if (opener === "case") {
      const parts = [upTo(")")];
      while (this.#peek !== undefined && !this.#take("esac")) parts.push(upTo(...CLOSERS_IN_CASE));
      return { kind: "other", parts };
    }
    const [conditions, parts]: [Syntax[], Syntax[]] = [[], []];
    do {
      const condition = upTo("then", "do");
      if (opener !== "for") conditions.push(condition);
      parts.push(this.list());
    } while (this.#take("elif"));
    if (this.#take("else")) parts.push(this.list());
    this.#take("fi", "done");
    return { kind: "branches", conditions, parts };
  }

  #command(): Command {
    const tokens: string[] = [];
    while (this.#peek !== undefined && !OPERATOR.test(this.#peek) && !(tokens.length === 0 && CLOSERS.has(this.#peek)))
      tokens.push(this.next() ?? "");
    const isTarget = (index: number): boolean => tokens[index - 1]?.replace(REDIRECTION, "") === "";
    const words = tokens.filter((token, index) => !REDIRECTION.test(token) && !isTarget(index));
    return { kind: "command", words: words.map(unquoted), text: tokens.join(" ") };
  }
}

const CLOSERS_IN_CASE = [...CLOSERS].filter((closer) => closer !== "esac");

function unquoted(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\(["\\$])/g, "$1") ?? escaped ?? "",
  );
}
