// The one place that knows the secrets: those in the environment, and those in the files of every project that this
// process has opened. None is forgotten, so a key that was replaced stays masked, and so does one mission's in another's
// output. Text is masked where it leaves: a command for the ledger, a commit message, a log, the terminal, a report.
// Every stretch that is a known value, or has a secret's shape, is found in the text as it came, and stretches that
// overlap become one mask. So mask before cutting: half a secret is no longer found.

import { basename } from "node:path";
import { plain } from "@mission-ledger/core/plain";
import { carriedFiles, type FileSecret, newSecretsIn, usualFiles } from "./secret-files.ts";
import { unreadProjects, watchSecrets } from "./secret-projects.ts";
import {
  isNamedSecret,
  isRandom,
  MASK,
  SHORTEST_SECRET,
  secretsInFile,
  secretsInVariable,
  spellingsOf,
  TOKEN_SHAPE,
} from "./secret-values.ts";

/** A secret that this process knows of. */
export interface KnownSecret {
  /** The value comes first. */
  spellings: string[];
  /** Such as "`API_KEY` in .env". */
  origin: string;
  /** The files that have it. None if only the environment does. */
  files: FileSecret[];
}

type Span = [start: number, end: number];

/** The last group of each is masked. Every repeat is bounded, since the text may be anything. */
const SHAPES: [shape: RegExp, isSecret?: (value: string, name: string) => boolean][] = [
  [new RegExp(`(${TOKEN_SHAPE.source})`, "g")],
  [/-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[\s\w+/=]|\\{1,2}[nr]){1,8000})/g],
  [/:\/\/[^/:@\s"]{0,200}:([^/\s"\\]{1,200})(?=@)/g, (value) => !/^\$[{A-Z]/.test(value)],
  [/\bBearer ([\w.~+/=-]{16,8000})/g],
  [/\bAuthorization: (?:Basic|token) ([\w+/=-]{8,8000})/gi],
  [
    /--((?:[a-z]{1,20}-)?(?:password|token|secret)|api-key) ([^\s"'$\\-][^\s"'\\]{5,400})/g,
    (value) => /\d/.test(value),
  ],
  [
    /(?<![\w-])(?=[\w-]{0,60}(?:key|token|secret|pass|pwd|auth))([\w-]{1,70}(?:=|\\?["']?: ?| = ))\\?["']?([^\s"'$\\]{6,400})/gi,
    // In source code, `token=self.token` is no secret.
    (value, name) => isNamedSecret(name, value) && (/^(?:[A-Z\d_]+|--.*)=$/.test(name) || isRandom(value)),
  ],
];

/** Fields that hold an id, a hash, or the mission as a person approved it. A mask there would change what they mean. */
const EXACT_FIELDS = new Set(
  [
    "type kind action event outcome owner retryAt until file saved",
    "criterion criteria gap pick goal sprint intent eval state baseline",
    "tree commit commits candidate mission pins ignoreRules",
  ].flatMap((names) => names.split(" ")),
);

const known = new Map<string, KnownSecret>();
const variables = new Map<string, string | undefined>();

/** Makes known the secrets in a project's `.env` and the like, and in the files that its mission carries. */
export async function learnSecrets(root: string, carry: readonly string[] = []): Promise<void> {
  watchSecrets(root);
  if (carry.length > 0) for (const path of await carriedFiles(root, carry)) learnFile(path);
}

/** The same for the text of a file from elsewhere, such as an agent host's login. */
export function learnSecretsIn(path: string, text: string): void {
  for (const { value } of secretsInFile(basename(path), text)) learn(value, `a secret in ${basename(path)}`);
}

/** The same for what has a secret's shape in a command, which may print it bare. */
export function learnSecretsInCommand(command: string): void {
  for (const [start, end] of spansIn(command, [], SHAPES))
    if (end - start >= SHORTEST_SECRET) learn(command.slice(start, end), "a secret in a command");
}

function learnFile(path: string): void {
  for (const secret of newSecretsIn(path))
    learn(secret.value, secret.name ? `\`${secret.name}\` in ${secret.file}` : secret.file).files.push(secret);
}

function learn(value: string, origin: string): KnownSecret {
  const secret = known.get(value) ?? { spellings: spellingsOf(value), origin, files: [] };
  known.set(value, secret);
  return secret;
}

/** Some may be only an example's values: see `isPrivate`. */
export function knownSecrets(): KnownSecret[] {
  for (const root of unreadProjects) usualFiles(root).forEach(learnFile);
  unreadProjects.clear();
  // Every note passes through here, and Object.entries takes twice as long to read the environment.
  const { env } = process;
  for (const name of Object.getOwnPropertyNames(env)) {
    const value = env[name];
    if (variables.get(name) === value) continue;
    variables.set(name, value);
    for (const secret of secretsInVariable(name, value ?? "")) learn(secret.value, `\`${name}\` in the environment`);
  }
  return [...known.values()];
}

/** A `.env` often began as a copy of a committed example, and what the two share is no secret. */
export function isPrivate({ files }: KnownSecret): boolean {
  return files.length === 0 || !files.every((one) => one.isExample());
}

/** Masks the known secrets, and whatever has the shape of one. Masking again changes nothing. */
export function maskSecrets(text: string): string {
  return text.length < SHORTEST_SECRET ? text : masked(text, knownSecrets(), SHAPES);
}

/** For text that holds a person's own commands and settings, where a guess by shape would get in the way. */
export function maskKnownSecrets(text: string): string {
  return masked(text, knownSecrets(), []);
}

/** A copy of a command or a record with every text in it masked, but for ids and hashes. */
export function maskFields<Value>(record: Value): Value {
  let secrets: KnownSecret[] | undefined;
  const mask = (text: string): string => {
    if (text.length < SHORTEST_SECRET) return text;
    secrets ??= knownSecrets();
    return masked(text, secrets, SHAPES);
  };
  const within: unknown[] = [];
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return mask(value);
    if (typeof value !== "object" || value === null || value instanceof Date || within.includes(value)) return value;
    within.push(value);
    const copy = Array.isArray(value) ? value.map(visit) : visitFields({ ...value });
    within.pop();
    return copy;
  };
  const visitFields = (copy: Record<string, unknown>): object => {
    for (const key of Object.keys(copy))
      if (!EXACT_FIELDS.has(key)) copy[key] = key === "data" ? maskData(copy[key], mask) : visit(copy[key]);
    return copy;
  };
  return visit(record) as Value;
}

/** A program's own data has no ids of ours, and is masked as it will be stored: as JSON, names included. */
function maskData(data: unknown, mask: (text: string) => string): unknown {
  if (typeof data !== "string" && typeof data !== "object") return data;
  try {
    const json = JSON.stringify(data);
    const safe = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (literal) => JSON.stringify(mask(JSON.parse(literal))));
    return safe === json ? data : JSON.parse(safe);
  } catch {
    // The gate says why it can't be stored.
    return data;
  }
}

/** The last place, up to `index`, at which plain text can be cut without cutting a secret. */
export function safeCut(text: string, index: number): number {
  return spansIn(text, knownSecrets(), SHAPES).find(([start, end]) => start < index && index < end)?.[0] ?? index;
}

/** A colour code may fall inside a secret, as when a diff marks part of it. Text with no secret keeps its colours. */
function masked(text: string, secrets: KnownSecret[], shapes: typeof SHAPES): string {
  for (const reading of new Set([plain(text), text])) {
    const spans = spansIn(reading, secrets, shapes);
    if (spans.length === 0) continue;
    const kept = spans.map(([start], index) => reading.slice(spans[index - 1]?.[1] ?? 0, start));
    return [...kept, reading.slice(spans.at(-1)?.[1])].join(MASK);
  }
  return text;
}

/** In order, and apart from each other. */
function spansIn(text: string, secrets: KnownSecret[], shapes: typeof SHAPES): Span[] {
  const spans: Span[] = [];
  for (const secret of secrets)
    for (const spelling of secret.spellings)
      for (let at = text.indexOf(spelling); at >= 0 && isPrivate(secret); at = text.indexOf(spelling, at + 1))
        spans.push([at, at + spelling.length]);
  for (const [shape, isSecret] of shapes)
    for (let match = shape.exec(text); match; match = shape.exec(text)) {
      const value = match.at(-1) ?? "";
      const isExample = (): boolean => known.has(value) && !isPrivate(known.get(value) as KnownSecret);
      if (value !== MASK && (isSecret?.(value, match[1] ?? "") ?? true) && !isExample())
        spans.push([shape.lastIndex - value.length, shape.lastIndex]);
    }
  const merged: Span[] = [];
  for (const [start, end] of spans.sort(([one], [other]) => one - other)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}
