import { MAX_NESTING, nestsTooDeep } from "@mission-ledger/core/limits";
import { type ReadMission, readMission } from "@mission-ledger/core/read-mission";
import { type Fault, faultText } from "@mission-ledger/core/schema/explain";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { type Document, isCollection, isMap, isNode, isScalar, parseDocument, type YAMLError } from "yaml";
import { excessOf } from "./excess.ts";
import { normalize, quoteTargets, withPlainSpaces } from "./normalize.ts";

const MOST_ERRORS = 10;
const QUOTE_IT = " If the value is a command or other text, put it in quotes.";
const HINTS: Partial<Record<YAMLError["code"], string>> = {
  BLOCK_AS_IMPLICIT_KEY: QUOTE_IT,
  UNEXPECTED_TOKEN: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
};

interface Located {
  offset: number;
  message: string;
}

/** The mission in a file's text, or its mistakes, each with its line. */
export function parseMissionFile(source: string): ReadMission | { errors: string[]; code?: Fault["code"] } {
  const text = quoteTargets(withPlainSpaces(source.replace(/\r\n?/g, "\n")));
  const located = (errors: Located[]): { errors: string[] } => ({
    errors: errors
      .sort((one, other) => one.offset - other.offset)
      .slice(0, MOST_ERRORS)
      .map(
        ({ offset, message }) =>
          `${MISSION_FILE} line ${text.slice(0, offset).split("\n").length}: ${message.replace(/(?<![.?])$/, ".")}`,
      ),
  });
  const fence = text.search(/^```/m);
  if (fence >= 0)
    return located([{ offset: fence, message: "This is a Markdown fence. Remove the lines of backticks" }]);
  const excess = excessOf(text);
  if (excess) return located([excess]);

  const document = parseDocument(text, { prettyErrors: false, merge: true, uniqueKeys: false, logLevel: "silent" });
  // An unknown tag is only a warning to YAML, which would turn `check: ! grep x` into its opposite.
  const [error] = [...document.errors, ...document.warnings];
  if (error) return located([{ offset: error.pos[0], message: `${error.message}.${HINTS[error.code] ?? ""}` }]);
  const ambiguous = normalize(document);
  if (ambiguous) return located([ambiguous]);

  const content = contentOf(document);
  if ("message" in content) return located([{ offset: 0, message: content.message }]);
  const read = readMission(content.value);
  const faults = "faults" in read ? read.faults : read.written.criteria.flatMap(unmeasurable);
  if (!("faults" in read) && faults.length === 0) return read;
  // A misspelt key also shows up as a missing one, which would point at the wrong line.
  const telling = faults.filter((fault) => fault.message !== "is missing" || !isMisspelt(fault, faults));
  const errors = telling
    .slice(0, MOST_ERRORS)
    .map((fault) => ({ offset: offsetOf(document, fault.path), message: faultText(fault) }));
  return { ...located(errors), code: faults[0]?.code };
}

function contentOf(document: Document): { value: object } | { message: string } {
  if (!isMap(document.contents))
    return { message: "A mission file holds keys and values, at least `mission` and `criteria`" };
  try {
    const value: object = document.toJS({ maxAliasCount: 2000 });
    return nestsTooDeep(value) ? { message: `It nests deeper than the limit of ${MAX_NESTING} levels` } : { value };
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    return { message: cause.startsWith("Excessive alias") ? "Its aliases multiply past the limit" : cause };
  }
}

/** A program that embeds the library brings its own measuring. A file has to say how. */
function unmeasurable({ check, measure, judge, review }: Criterion, index: number): Fault[] {
  return (check ?? measure ?? judge ?? review) === undefined
    ? [{ path: ["criteria", index], message: "needs one of check, measure, judge and review" }]
    : [];
}

function isMisspelt({ path }: Fault, faults: Fault[]): boolean {
  return faults.some(({ message }) => message.endsWith(`"${String(path.at(-1))}"?`));
}

/** Where a path's key is written, or else the nearest thing that holds it. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const holder = document.getIn(path.slice(0, -1), true);
  const last = path.at(-1);
  const node = isMap(holder)
    ? holder.items.find(({ key }) => isScalar(key) && String(key.value) === last)?.key
    : isCollection(holder) && holder.get(last, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
