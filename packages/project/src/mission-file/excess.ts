import { MAX_NESTING } from "@mission-ledger/core/limits";
import { CST, Lexer } from "yaml";

/** Twice what a mission of 1,000 criteria with every key takes. */
const MAX_TOKENS = 200_000;
const MAX_ALIASES = 2000;

/** The parser's time and memory grow faster than its input, so what is past a limit is found in the tokens first. */
export function excessOf(text: string): { offset: number; message: string } | undefined {
  let offset = 0;
  let tokens = 0;
  let aliases = 0;
  let brackets = 0;
  let markersOnLine = 0;
  let lineStart = 0;
  /** The columns of the keys that hold the present line. */
  let indents: number[] = [];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type === "flow-map-start" || type === "flow-seq-start") brackets += 1;
    else if (type === "flow-map-end" || type === "flow-seq-end") brackets -= 1;
    else if (type === "seq-item-ind" || type === "explicit-key-ind") markersOnLine += 1;
    else if (type === "newline") [markersOnLine, lineStart] = [0, offset + token.length];
    else if (type === "map-value-ind" && brackets === 0) {
      const indent = text.slice(lineStart, offset).search(/[^ -]|$/);
      indents = [...indents.filter((outer) => outer < indent), indent];
    } else if (type === "alias") aliases += 1;
    if (type !== "newline" && type !== "space" && type !== "comment") tokens += 1;

    if (brackets + markersOnLine + indents.length > MAX_NESTING)
      return { offset, message: `It nests deeper than the limit of ${MAX_NESTING} levels` };
    if (aliases > MAX_ALIASES) return { offset, message: `It has more than the limit of ${MAX_ALIASES} aliases` };
    if (tokens > MAX_TOKENS)
      return { offset, message: "It has more keys and values than a mission at the limit of 1000 criteria needs" };
    // These three are the lexer's own signals, and are not in the text.
    if (type !== "scalar" && type !== "doc-mode" && type !== "flow-error-end") offset += token.length;
  }
  return undefined;
}
