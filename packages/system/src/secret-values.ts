// Tells secrets from ordinary settings. A value is a secret if its name says so, if it is the password of a URL, if it has
// the shape of a well-known token, or if it looks random. Files are not parsed by format: one pattern finds the names
// and values of dotenv, INI, TOML, YAML and JSON alike, so a file with a mistake in it still gives up its secrets.

/** A secret is one line. A longer one, such as a private key, is one for each of its lines. */
export interface Secret {
  value: string;
  /** The variable or setting that has it. Empty if it has none. */
  name: string;
}

/** Masking a shorter value, such as `true`, would garble ordinary words. */
export const SHORTEST_SECRET = 6;
export const MASK = "[masked]";
const SHORTEST_RANDOM = 16;
/** A file with more such values than this holds data, such as ids, checksums or made-up users. */
const MOST_IN_SETTINGS = 100;

const SECRET_WORD =
  /(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|PASSCODE|MNEMONIC|CREDENTIAL|COOKIE|WEBHOOK)S?\d*_|(?<!BY|COM)PASS_|_(?:PWD?|PAT|DSN|SALT|CREDS|AUTH|AUTHORIZATION|PRIVATE)_|_(?:JWT|BEARER|PIN)_$/;
/** As in `TOKEN_FILE` and `SORT_KEY`. */
const ABOUT_A_SECRET =
  /_(?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|EMAIL|HOST|PORT|DOMAIN|REGION|TYPE|MODE|METHOD|PROVIDER|BACKEND|STORE|DRIVER|STRATEGY|ALGORITHM|PREFIX|TTL|EXPIRY|ISSUER|AUDIENCE|SCOPES?|ENABLED|SAME_?SITE|HASHER|NAMESPACE|REALM|SCHEME|SUBNET|BUCKET|ENCODING|FORMAT|POLICY|LOCATION|MANAGER|EVENTS)_$|_(?:SORT|PARTITION|PRIMARY|FOREIGN|CACHE|CONFIG)_KEY_/;
const PLACEHOLDER =
  /^(?:false|enabled|disabled|required|optional|default|undefined|(?:my)?(?:password|secret)|postgres|example|testing|development|production|localhost|change[-_ ]?(?:me|it)|placeholder|authorization|x(?:-[a-z]+)*-(?:api-?key|token)|(?:your|replace)[-_ ][a-z_ -]+|x+|\*+|<[\w -]+>|\$\{[^}]*\}|\{\{[^}]*\}\}|\$[A-Z_]+|\$\(.*\)|process\.env\.\w+;?|-----[A-Z ]+-----)$/i;
const QUANTITY = /^[\d.]{1,11} ?(?:ms|[smhd]|[a-z]+s)?$/;
const PATH = /^(?:~|\.{1,2}|[A-Z]:)?[/\\][\w./\\ @-]*$/;
const URL_START = /^[a-z][\w+.:-]*:\/\//i;
/** Up to the last `@`, since people leave `@` and `/` in a password as they are. A port and a path are no password. */
const URL_PASSWORD = /:\/\/[^/:@\s]{0,200}:(?!\d+\/)([^\s"'`]{1,200})@/g;
/** As Go's MySQL driver and Oracle's take a login, with no `://`. */
const DRIVER_PASSWORD = /\w:([^\s"'`]{1,200})@(?:tcp|unix)\(|:thin:\w+\/([^\s"'`]{1,200})@/g;
/** Inside a connection string, a URL's query, a program's options, a line of `.npmrc` or YAML's braces. */
const INNER_PAIR = /(?:^|[;?&:{ ])([\w.-]{1,60})(?:=|: )["']?([^;&\s]*[^;&\s,}"'])/g;

export const TOKEN_SHAPE =
  /\b(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[oprsu]_|github_pat_|glpat-|xox[a-z]-|npm_(?![a-z]+_)|pypi-|hf_|AKIA|ASIA|AIza)(?=[\w-]{0,80}\d)[\w-]{16,400}|\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{0,2000}/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----([\s\S]*?)-----END/g;

const QUOTED = String.raw`"""[^]*?"""|'''[^]*?'''|"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'|\x60[^\x60]*\x60`;
const YAML_BLOCK = String.raw`[|>][+-]?(?=\n(?<indent>[ \t]+))(?:\n\k<indent>.*)+`;
/** To the end of its line, unless more pairs follow there, as they do in JSON. */
const BARE = String.raw`(?![{[][\s"'{[]|//|[\w.-]+[}\]]*,\s*["{])\S.*`;
const PAIR = new RegExp(
  String.raw`(?<![\w.-])(?<name>[\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?<value>(?:${QUOTED})(?=[\s,;#}\])]|$)|${YAML_BLOCK}|\[\s*["'][^[\]]*\]|${BARE})`,
  "g",
);
/** What is listed under a name such as `secrets`, in JSON, YAML or TOML. */
const GROUP =
  /(?<![\w-])(?:(?<=^( *))|(?<=["[]))([\w-]{0,60}(?:secret|key|token|password)s)("\s*:\s*\{[^{}]*|\](?:\n[^[\n].*)+|:(?:\n\1[ -].*)+)/gim;
const MEMBER = /(?:([\w-]{1,100})"? ?[=:]|^ *-) *("[^"\n]*"|(?![{[])\S.*)/gm;
const NAME = String.raw`(?<![\w.-])([\w.-]{1,100})["']?`;
const OTHER_PAIRS = [
  // `.netrc`, Redis, `.yarnrc`, and an option of a command.
  /(?:^|\s|--|:_)(password|requirepass|authToken)"?\s+("[^"\n]*"|[^\s=:]\S*)/g,
  /<([\w.-]{1,100})>([^<\n]+)</g,
  // Settings in PHP, Ruby and Python; fish and csh; and a value on the line below its name.
  new RegExp(String.raw`${NAME}(?: *=>|\] *=|: str =) *(${QUOTED})`, "g"),
  new RegExp(String.raw`(?:define\(["']|set -\w+ |setenv )${NAME},? *(${QUOTED}|\S+)`, "g"),
  new RegExp(String.raw`${NAME}:\n[ \t]+("[^"\n]*"(?!:)|[^\s:]+$)`, "gm"),
  // A record with a name and a value, as Kubernetes, Postman and .NET have.
  /\b(?:name|key)"? ?[=:] ?["']?([\w.:-]{1,100})["']?[,\s]+"?value"? ?[=:] ?("[^"\n]*"|\S.*)/gi,
];

/** In capitals, with a `_` before and after each word. */
function wordsOf(name: string): string {
  return `_${name.replace(/([a-z])([A-Z])/g, "$1_$2")}_`.toUpperCase().replace(/[^A-Z\d]+/g, "_");
}

export function isNamedSecret(name: string, value: string): boolean {
  if (!mayBeSecret(value)) return false;
  const words = wordsOf(name);
  if (!SECRET_WORD.test(words) || ABOUT_A_SECRET.test(words)) return false;
  // As in `{ "key": "welcome_title" }`.
  if (/^key\b/.test(name) && /^[a-z_.]+$/i.test(value) && !isRandom(value)) return false;
  // The shell's own, and not a connection string's.
  if (words === "_PWD_" && /^(?:[A-Z]:)?[/\\]/.test(value)) return false;
  if (/(?:PASSW(?:OR)?D|PASS|PASSCODE|SECRET)_$/.test(words)) return true;
  if (words.endsWith("_PIN_")) return /^\d+$/.test(value);
  if (/(?:KEY|TOKEN)_$/.test(words) && /^\d{8,}$/.test(value)) return true;
  if (URL_START.test(value)) return /WEBHOOK|_DSN_/.test(words) && !/\/\/(?:localhost|127\.0\.0\.1)/.test(value);
  return !QUANTITY.test(value) && (!PATH.test(value) || isRandom(value));
}

function mayBeSecret(value: string): boolean {
  return value.length >= SHORTEST_SECRET && !PLACEHOLDER.test(value) && !value.includes(MASK) && !MASK.includes(value);
}

/** Names change between letters, digits and capitals once or twice, as in `gpt-4o-mini`. Generated text does all the time. */
export function isRandom(text: string): boolean {
  if (text.length < SHORTEST_RANDOM) return false;
  if (/(?=[a-f]{0,15}\d)(?=\d{0,15}[a-f])[\da-f]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.test(text)) return true;
  const changes = text.match(/\d(?=[a-zA-Z])|[a-zA-Z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))|[!#$%^&*+]/g)?.length ?? 0;
  if (changes >= Math.max(4, text.length / 8)) return true;
  return (text.match(/[a-z\d]{16,}/gi) ?? []).some((run) => /[b-df-hj-np-tv-xz]{6}|[a-z]\d+[a-z]+\d/i.test(run));
}

/** Many variables hold an id or a checksum, so one with an innocent name must be a token and nothing else. */
export function secretsInVariable(name: string, value: string): Secret[] {
  const isToken =
    /^(?=.*[a-z])(?=.*[A-Z])[\w+=.-]{24,}$/.test(value) && !/_(?:ID|SESSION|BRANCH|REF|NAME)_/.test(wordsOf(name));
  const held = /^\s*\{/.test(value) ? pairsIn(value).flatMap((pair) => namedSecrets(...pair)) : [];
  const values = [...namedSecrets(name, value), ...held, ...evidentSecrets(value)];
  return usable([...values, ...(isToken && isRandom(value) ? [value] : [])].map((one) => ({ name, value: one })));
}

/** `file` is its name, which stands for that of a value that has none. */
export function secretsInFile(file: string, content: string): Secret[] {
  const text = content.replace(/\r\n?/g, "\n").trim();
  const pairs = pairsIn(text);
  if (/pgpass/.test(file))
    for (const line of text.split("\n")) pairs.push(["password", line.split(":").slice(4).join(":")]);
  if (/^[^\s=:]+=*$/.test(text)) {
    const isToken = /^(?=.*\d)(?=.*[a-z]).{12,}$/i.test(text) && !/version|nvmrc/.test(file);
    pairs.push([isToken ? "token" : file.replace(/\.txt$/, ""), text]);
  }
  const nameOf = (value: string): Secret => ({ value, name: pairs.find(([, one]) => one.includes(value))?.[0] ?? "" });
  const words = text.replaceAll("\\n", "\n").match(/[\w+/~.-]{16,}=*(?![\w=])/g) ?? [];
  const random = [
    ...pairs.map(([, value]) => value).filter((value) => !/\s|:\/\//.test(value) && !PATH.test(value)),
    // Of a URL or a path, only the part that is random.
    ...words.flatMap((word) =>
      /^\/\/|\./.test(word) ? word.split("/").filter((part) => !/\.[a-z]{2,6}$/.test(part)) : word,
    ),
  ].filter(isRandom);
  const named = usable(
    pairs.flatMap(([name, value]) => namedSecrets(name, value).map((one) => ({ name, value: one }))),
  );
  const unlessData = <Item>(items: Item[]): Item[] =>
    items.length > MOST_IN_SETTINGS && !/env|secret|credential|\.(?:pem|key)$/.test(file) ? [] : items;
  return usable([...unlessData(named), ...[...evidentSecrets(text), ...unlessData([...new Set(random)])].map(nameOf)]);
}

/** Whether most of a file's lines give a name a value. */
export function isSettings(lines: string[]): boolean {
  return lines.filter((line) => /^(?:export )?\S+ ?[=:]/.test(line)).length * 2 > lines.length;
}

function pairsIn(text: string): [name: string, value: string][] {
  const grouped = [...text.matchAll(GROUP)].flatMap(([, , name, body = ""]) =>
    Array.from(body.matchAll(MEMBER), ([, key = "", value]) => ["", `${name}_${key}`, value]),
  );
  const found = [...[PAIR, ...OTHER_PAIRS].flatMap((pattern) => [...text.matchAll(pattern)]), ...grouped];
  return found.flatMap(([, name = "", written = ""]) =>
    readings(written.trim()).flatMap((value): [string, string][] => [
      [name, value],
      ...(/^\{\s*"/.test(value) ? pairsIn(value) : []),
    ]),
  );
}

/** Programs disagree on escapes, and on where a comment starts, so each reading counts. */
function readings(written: string): string[] {
  if (/^\[\s*["']/.test(written)) return (written.match(new RegExp(QUOTED, "g")) ?? []).flatMap(readings);
  const inner = /^("""|'''|["'`])(.*)\1$/s.exec(written)?.[2];
  const fallback = /^\$\{\w+:?[-=](.+)\}$/.exec(inner ?? written)?.[1];
  if (fallback !== undefined) return readings(fallback);
  if (inner !== undefined) return [inner, unescaped(inner), inner.replaceAll("''", "'")];
  if (/^[|>][+-]?\n/.test(written)) return [written.replace(/.*\n/, "")];
  const bare = written.replace(/\s[#;].*/, "").trim();
  // A comment, the end of a list, the rest of a shell's line, and YAML's anchor.
  return [
    bare,
    ...[/#.*/, /["',;]+$|(?<=^\d+)[}\]]+$/, /(?:; | &&| \w+=).*/, /^&\w+ +/].map((part) => bare.replace(part, "")),
  ];
}

function unescaped(text: string): string {
  return text.replace(/\\(u[\da-f]{4}|.)/gi, (_, code: string) =>
    code.length > 1
      ? String.fromCharCode(Number.parseInt(code.slice(1), 16))
      : ({ n: "\n", r: "\n", t: "\t" }[code] ?? code),
  );
}

function namedSecrets(name: string, value: string): string[] {
  const inner = Array.from(value.matchAll(INNER_PAIR), ([, key = "", one = ""]) =>
    isNamedSecret(key, one) ? [one] : [],
  );
  if (!isNamedSecret(name, value) || value.includes("PRIVATE KEY-----")) return inner.flat();
  // Of a whole document, such as a key file in JSON, the lines would be mostly ordinary.
  const lines = /^\s*\{\s*"/.test(value) ? [] : value.split(/[\r\n]+/).map((line) => line.trim());
  const parts = value.split(/[\s,;:"]+/).filter((part) => !part.startsWith("//") && isRandom(part));
  // Docker and npm keep a login as base64.
  const login = /auth$/i.test(name)
    ? /^[!-~]+?:([ -~]+)$/.exec(Buffer.from(value, "base64").toString())?.[1]
    : undefined;
  const afterUser = /^(?:(?:Bearer|Basic|token) |(?!env:|file:)[\w.@-]+:(?!\/\/))(\S+)$/i.exec(value)?.[1];
  return [...lines, ...parts, ...inner.flat(), login ?? "", afterUser ?? ""];
}

/** Those that need no name. */
function evidentSecrets(text: string): string[] {
  const passwords = Array.from(text.matchAll(URL_PASSWORD), ([, password = ""]) => password)
    // In a list of URLs, the last `@` is another's.
    .flatMap((password) => (password.includes("://") ? password.split(/@[^@]*?:\/\/[^/:@]*:/) : password))
    .flatMap((password) => [password, percentDecoded(password)]);
  passwords.push(...Array.from(text.matchAll(DRIVER_PASSWORD), ([, go, oracle]) => go ?? oracle ?? ""));
  const keys = Array.from(text.matchAll(PRIVATE_KEY), ([, body = ""]) => body.split(/\s+|\\+[nr]/));
  return [...passwords, ...(text.match(TOKEN_SHAPE) ?? []), ...keys.flat().filter((line) => /^[\w+/=]+$/.test(line))];
}

function percentDecoded(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (codes) => Buffer.from(codes.replaceAll("%", ""), "hex").toString());
}

function usable(secrets: Secret[]): Secret[] {
  const kept = secrets.filter(({ value }) => mayBeSecret(value) && !value.includes("\n"));
  return [...new Map(kept.toReversed().map((secret) => [secret.value, secret])).values()];
}

/** The ways in which a program may print a value: as it is, in JSON, in a URL, in HTML, and anywhere inside base64. */
export function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64 = [0, 1, 2].map((shift) => {
    const encoded = Buffer.concat([Buffer.alloc(shift), bytes]).toString("base64");
    // The characters at each end depend on what is next to the value.
    return encoded.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3));
  });
  const json = JSON.stringify(value).slice(1, -1);
  const spellings = [
    value,
    json,
    JSON.stringify(json).slice(1, -1),
    json.replaceAll("/", "\\/"),
    value.replace(/['\\]/g, "\\$&"),
    encodeURIComponent(bytes.toString()),
    value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
    Buffer.from(value).toString("base64"),
    ...base64,
    ...base64.map((one) => one.replaceAll("+", "-").replaceAll("/", "_")),
  ];
  return [...new Set(spellings)];
}
