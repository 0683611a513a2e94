import { readNumber } from "@mission-ledger/core/schema/target";
import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Pair,
  type Scalar,
  visit,
  type YAMLMap,
  YAMLSeq,
} from "yaml";

// Where YAML reads a value otherwise than the person who typed it meant.

const TEXT_KEYS = [
  ...["mission", "id", "title", "description", "check", "measure", "count", "review", "agent", "path"],
  ...["setup", "commitMessage", "extract", "json", "invalid", "junit", "judge", "acp"],
];
const LIST_KEYS = [
  "protect",
  "constraints",
  "context",
  "args",
  "carry",
  "allow",
  "network",
  "read",
  "env",
  "after",
  "allowKeys",
];
const WORD_KEYS = ["mode", "use", "commit", "rollback", "allowNew", "allowEdits", "proposals", "sandbox", "manual"];
const NUMBER_KEYS = [
  "version",
  "parallel",
  "patience",
  "step",
  "retries",
  "confirm",
  "confirmRuns",
  "sprints",
  "usd",
  "tokens",
  ...["gapsPerGoal", "attemptsPerGap", "rounds", "maxRetired", "maxAborted", "maxHandouts"],
];
/** Inside braces. Quoted text is matched only to be passed over. */
const QUOTED_OR_TARGET = /: +(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|([{,] *target: +)(>=? *[+-]?\.?\d[\w.+-]*)/g;
const YES_OR_NO: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };

/** Text copied from a web page has no-break spaces where YAML needs plain ones: in the indent and after the key. */
export function withPlainSpaces(text: string): string {
  return text.replace(/^[ \u00a0-]*(?:\w+:[ \u00a0]+)?/gm, (lead) => lead.replaceAll("\u00a0", " "));
}

/** To YAML, the `>` of `target: >= 90` opens a block of text. */
export function quoteTargets(text: string): string {
  let blockIndent = Number.POSITIVE_INFINITY;
  const lines = text.split("\n").map((line) => {
    if (line.trim() === "" || line.search(/\S/) > blockIndent) return line;
    blockIndent = /^([ -]*)(?:[\w-]+:|-) +[|>][+-]?\s*(#.*)?$/.exec(line)?.[1]?.length ?? Number.POSITIVE_INFINITY;
    return line
      .replace(/^([ -]*target: +)(>=?\s*[+-]?\.?\d\S*(?: +[^\s#]\S*)*)/, '$1"$2"')
      .replace(/^((?:[ -]*|criteria: *\[ *)\{.*)/, (flow) =>
        flow.replace(QUOTED_OR_TARGET, (all, key?: string, target?: string) => (key ? `${key}"${target}"` : all)),
      );
  });
  return lines.join("\n");
}

/** Mends the document in place. Returns the first place that can't be mended, because YAML would drop part of it. */
export function normalize(document: Document): { offset: number; message: string } | undefined {
  let ambiguous: { offset: number; message: string } | undefined;
  const anchors = new Set<string | undefined>();
  visit(document, {
    Pair(_, pair) {
      const key = isScalar(pair.key) ? String(pair.key.value) : "";
      const { value } = pair;
      // A key with nothing after it is a key left out.
      if (isScalar(value) && value.value === null && value.source === "" && key !== "mission" && key !== "criteria")
        return visit.REMOVE;
      if (key === "after" && isScalar(value) && /^all$/i.test(String(value.value))) value.value = "all";
      else if (LIST_KEYS.includes(key)) asList(pair);
      else if (isScalar(value) && TEXT_KEYS.includes(key)) asText(value);
      if (isScalar(value) && NUMBER_KEYS.includes(key)) value.value = readNumber(String(value.value)) ?? value.value;
      if (isScalar(value) && WORD_KEYS.includes(key) && typeof value.value === "string") {
        const word = value.value.toLowerCase();
        value.value = Object.hasOwn(YES_OR_NO, word) ? YES_OR_NO[word] : word;
      }
      return undefined;
    },
    Node(_, node) {
      const offset = node.range?.[0] ?? 0;
      if (node.tag === "!")
        ambiguous ??= { offset, message: "YAML drops the ! that starts this value. Put the value in quotes" };
      if (!isAlias(node)) anchors.add(node.anchor);
      // The parser's own search for these takes minutes on a large map.
      const repeated = isMap(node) ? repeatedKey(node) : undefined;
      if (repeated)
        ambiguous ??= {
          offset: repeated.range?.[0] ?? 0,
          message: `${repeated.source} is set twice, and keys must be unique`,
        };
      if (isAlias(node) && !anchors.has(node.source)) {
        ambiguous ??= { offset, message: "YAML reads a value that starts with * as an alias. Put the value in quotes" };
      }
    },
  });
  return ambiguous;
}

function repeatedKey(map: YAMLMap): Scalar | undefined {
  const seen = new Set<unknown>();
  const keys = map.items.map(({ key }) => key).filter(isScalar);
  return keys.find(({ value }) => seen.size === seen.add(value).size);
}

/** `check: true` names a command, and `id: 007` is not seven. */
function asText(scalar: Scalar): void {
  if (typeof scalar.value === "number" || typeof scalar.value === "boolean") scalar.value = scalar.source;
}

function asList(pair: Pair): void {
  if (isScalar(pair.value)) pair.value = Object.assign(new YAMLSeq(), { items: [pair.value], range: pair.value.range });
  if (isSeq(pair.value)) pair.value.items.filter(isScalar).forEach(asText);
}
