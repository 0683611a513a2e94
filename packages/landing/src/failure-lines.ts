import { plain } from "@mission-ledger/core/plain";
import { cut } from "@mission-ledger/core/words";
import { lastWords } from "@mission-ledger/system/output";
import { maskSecrets } from "@mission-ledger/system/secrets";

// A hook that runs several tools ends with a summary, or with the tools that passed. What an agent needs is in between.

const MOST_TOLD = 580;
const LONGEST_LINE = 200;
const NAMES_A_FAILURE =
  /\b(?:fail(?:ed|ure|ures|ing|s)?|\w*error|errors|not ok|panicked|leaks? found|refus\w+|would reformat)\b|[✖✗✘×❌●]|^\S+\.\w+(?::\d+|\(\d+,)|^\s*(?:File|Finding|RuleID):|^\[warn\]/i;
const IS_NO_NEWS =
  /^\s*(?:[✓✔√▶]|ok \d|PASS\b|at \S|# Subtest|npm (?:error|ERR!)|failureType|code: ')|\b(?:Passed|PASSED|Skipped)\b\s*(?:\[.*)?$|\.\.\. ok$|\b(?:0|no) (?:errors?|fail\w*)\b|\bfail\w* 0$/;
/** ESLint and others name the file once, above its findings. */
const HEADING = /^\S*\/\S+\.\w+$/;

/** The lines of a hook's output that name what failed, or else its end. */
export function failureLines(output: string): string {
  const text = plain(maskSecrets(output)).trim();
  if (text.length <= MOST_TOLD) return text;
  const lines = text.split("\n").map((line) => cut(line.trimEnd(), LONGEST_LINE));
  const isFailure = (line = ""): boolean => NAMES_A_FAILURE.test(line) && !IS_NO_NEWS.test(line);
  const named = lines.filter((line, index) => isFailure(line) || (HEADING.test(line) && isFailure(lines[index + 1])));
  let length = 0;
  const told = [...new Set(named.map((line) => line.trim()))].filter((line) => {
    length += line.length + 1;
    return length <= MOST_TOLD;
  });
  return told.length > 0 ? told.join("\n") : lastWords(text);
}
