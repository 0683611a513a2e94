import { runInNewContext } from "node:vm";
import type { CheckOutput } from "@mission-ledger/engine/brief/page";

// Tools say which file a finding is in at the start of its line (tsc, ruff, go vet), on a line below it (rustc), or in a
// heading above (ESLint).

const PATH = String.raw`(?:[A-Za-z]:)?[\w@~./\\+\[\]$-]{0,300}\.[A-Za-z]\w{0,9}`;
const WITH_POSITION = new RegExp(String.raw`(?:^|[\s"'(])(${PATH})(?::\[?\d|\(\d|",? line \d)`);
const AT_START = new RegExp(String.raw`^(?:\[\w+\] |FAIL(?:ED)? +|Would reformat: )?(${PATH})(?::| |$)`);
const BELOW = new RegExp(String.raw`^\s*(?:-->|╭─\[|┌─) ?(${PATH}):\d`);
const HEADING = new RegExp(String.raw`^(${PATH}):?\s*$`);
const LINES_BELOW = 2;
/** Longer lines are minified code, where a search is slow. */
const LONGEST_LINE = 1000;
const SEARCH_MS = 500;

/** How many of the lines that match are about each file. Undefined unless most of them name one. */
export function countsByFile(text: string, pattern: string): CheckOutput["counts"] {
  const whole = text.split(/\r?\n/);
  const isCounted = matching(whole, pattern);
  const lines = whole.map((line) => line.slice(0, LONGEST_LINE));
  const counts = new Map<string, number>();
  let [heading, placed, unplaced]: [string | undefined, number, number] = [undefined, 0, 0];
  lines.forEach((line, index) => {
    heading = HEADING.exec(line)?.[1] ?? (/^\s+\S/.test(line) ? heading : undefined);
    if (!isCounted[index]) return;
    const below = lines.slice(index + 1, index + 1 + LINES_BELOW).flatMap((next) => BELOW.exec(next)?.[1] ?? []);
    const file = heading ?? AT_START.exec(line)?.[1] ?? WITH_POSITION.exec(line)?.[1] ?? below[0];
    if (file === undefined) unplaced += 1;
    else {
      placed += 1;
      counts.set(file, (counts.get(file) ?? 0) + 1);
    }
  });
  if (placed <= unplaced) return undefined;
  return Array.from(counts, ([file, count]) => ({ file, count })).sort((one, other) => other.count - one.count);
}

/** A pattern that backtracks without end matches nothing. */
function matching(lines: string[], source: string): boolean[] {
  try {
    const context = { lines, pattern: new RegExp(source) };
    return runInNewContext("lines.map((line) => pattern.test(line))", context, { timeout: SEARCH_MS });
  } catch {
    return [];
  }
}
