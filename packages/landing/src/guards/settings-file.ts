// Reads a JSON, TOML, INI or go.mod file as a list of its values. Text that two tools could read in different ways is refused.
// So is text that some tool couldn't read at all, since mypy and flake8 then go on with their default settings.

import { parse as parseToml } from "smol-toml";

/** A value, as JSON, and the keys that lead to it. A list is one value, and so is an empty table. */
export interface Setting {
  keys: string[];
  value: string;
}

const FORMATS: [name: RegExp, parse: (text: string) => unknown][] = [
  [/\.json$/, readJson],
  [/\.toml$/, readToml],
  [/\.(?:ini|cfg)$/, readIni],
  [/(?:^|\/)go\.mod$/, readGoMod],
];
/** Bytes that were no UTF-8, and characters that only some tools take for the end of a line. */
const DOUBTFUL = /[\ufffd\ufeff\u2028\u2029]|(?![\t\n])\p{Cc}/u;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const TOML_TEXT = /#.*|'''[\s\S]*?'{3,5}|'.*?'|"""(?:[^\\]|\\[\s\S])*?"{3,5}|"(?:[^"\\]|\\.)*"/g;

/** In the file's order. Undefined if it is refused, or of another format. */
export function settingsIn(path: string, text: string): Setting[] | undefined {
  const [, parse] = FORMATS.find(([name]) => name.test(path)) ?? [];
  try {
    const parsed = parse?.(text.replaceAll("\r\n", "\n"));
    return isTable(parsed) ? flattened(parsed, []) : undefined;
  } catch {
    return undefined;
  }
}

function flattened(value: unknown, keys: string[]): Setting[] {
  const entries = isTable(value) ? Object.entries(value) : [];
  if (entries.length > 0 || keys.length === 0)
    return entries.flatMap(([key, inner]) => flattened(inner, [...keys, key]));
  // JSON would write `inf` and `nan` both as null.
  return [
    { keys, value: JSON.stringify(value, (_, one: unknown) => (typeof one === "number" ? { one: `${one}` } : one)) },
  ];
}

function isTable(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Of a key that is there twice, some tools take the first, and others the last. */
function readJson(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  const strings = (json: string): number | undefined => json.match(JSON_STRING)?.length;
  return strings(text) === strings(JSON.stringify(parsed)) ? parsed : undefined;
}

/** The parser takes TOML 1.1 and dates that don't exist. Python's takes neither, and a manifest needs no date. */
function readToml(text: string): unknown {
  const parsed = parseToml(text);
  const hasNewEscape = text
    .match(TOML_TEXT)
    ?.some((part) => part.startsWith('"') && /\\[ex]/.test(part.replaceAll("\\\\", "")));
  const bare = text.replace(TOML_TEXT, (part) => (part.startsWith("#") ? "" : "_"));
  if (DOUBTFUL.test(text) || hasNewEscape || /:|\d{4}-\d\d-|,\s*\}/.test(bare)) return undefined;
  const open: string[] = [];
  for (const [mark] of bare.matchAll(/[[\]{}\n]/g)) {
    if (mark === "\n" && open.at(-1) === "{") return undefined;
    if (mark === "[" || mark === "{") open.push(mark);
    else if (mark !== "\n") open.pop();
  }
  return parsed;
}

/** Only what Python's configparser and pytest's own reader agree on: sections, and keys with indented further lines. */
function readIni(text: string): unknown {
  if (DOUBTFUL.test(text)) return undefined;
  const sections = new Map<string, Map<string, string>>();
  let [section, key]: [Map<string, string> | undefined, string | undefined] = [undefined, undefined];
  for (const line of text.split("\n").filter((one) => !/^(?:[#;]|[ \t]*$)/.test(one))) {
    const [, header] = /^\[([^\][#;]+)\][ \t]*$/.exec(line) ?? [];
    const [, name, value = ""] = /^([\w.-]+)[ \t]*[=:](.*)/.exec(line) ?? [];
    const isNewKey = ![...(section?.keys() ?? [])].some((other) => other.toLowerCase() === name?.toLowerCase());
    if (header !== undefined && !sections.has(header)) {
      [section, key] = [new Map(), undefined];
      sections.set(header, section);
    } else if (section && name !== undefined && isNewKey) {
      key = name;
      section.set(key, value.trim());
    } else if (section && key !== undefined && /^[ \t]/.test(line)) {
      section.set(key, `${section.get(key)}\n${line.trim()}`);
    } else return undefined;
  }
  return Object.fromEntries(Array.from(sections, ([name, values]) => [name, Object.fromEntries(values)]));
}

/** `require` is a table of versions by module. Any other directive is a list of its lines. */
function readGoMod(text: string): unknown {
  if (DOUBTFUL.test(text)) return undefined;
  const [required, others] = [new Map<string, string>(), new Map<string, string[]>()];
  let block: string[] = [];
  for (const line of text.split("\n")) {
    const words = line.replace(/\/\/.*/, "").match(/[()]|[^ \t()]+/g) ?? [];
    const [verb = "", ...rest] = [...block, ...words];
    const [module = "", version = ""] = rest;
    if (words.length === 0) continue;
    if (words.some((word) => /["`]|\/\*/.test(word))) return undefined;
    if (rest.join(" ") === (block.length > 0 ? ")" : "(")) block = block.length > 0 ? [] : [verb];
    else if (verb !== "require") others.set(verb, [...(others.get(verb) ?? []), rest.join(" ")]);
    else if (rest.length === 2 && !required.has(module)) required.set(module, version);
    else return undefined;
  }
  return { ...Object.fromEntries(others), require: Object.fromEntries(required) };
}
