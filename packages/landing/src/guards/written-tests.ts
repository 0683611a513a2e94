// Reads tests from their source, for where a run can't tell which there are, and for Rust, which keeps them in the code.

import { isTestFile } from "@mission-ledger/measure/test-files";
import { without } from "@mission-ledger/measure/test-list";
import { type FileDiff, pathsOf } from "./diff.ts";

interface Language {
  files: RegExp;
  /** Its last group is the test's name. */
  test: RegExp;
  skip: RegExp;
}

const LANGUAGES: Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    test: /(?<![.\w])[xf]?(?:it|test|specify)(?:\.\w+(?:\([^()]*\)(?=\())?)*\(\s*(["'`])(.*?)\1/g,
    skip: /\b(?:it|test|describe|suite|context|t|ctx|this)\.(?:skip|skipIf|runIf|todo|only|fails|failing)\b|\b(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:skip|todo):\s*(?:true|["'])/g,
  },
  {
    files: /\.py$/,
    test: /\bdef (test\w*)/g,
    skip: /\b(?:pytest|mark|unittest)\.(?:skip|skipif|skipIf|skipUnless|xfail|importorskip|expectedFailure)\b|\b[sS]kipTest\b|@skip|__test__\s*=\s*False/g,
  },
  {
    files: /\.go$/,
    test: /^func ((?:Test(?!Main\b)|Example|Fuzz)\w*)\(/gm,
    skip: /\b(?:t|tb|T\(\))\.Skip(?:f|Now)?\(|^func TestMain\(/gm,
  },
  { files: /\.rs$/, test: /#\[(?:\w+::)?test\b[^{;]*?\bfn (\w+)/g, skip: /#\[(?:cfg_attr\(.*)?\bignore\b/g },
  {
    files: /\.(?:java|kt|cs)$/,
    test: /(?:@(?:Parameterized)?Test|\[(?:Fact|Theory|Test|TestMethod))\b[^{;]*?\b(?:void|fun|Task) (\w+|`.*?`)/g,
    skip: /@(?:Disabled|Ignore)|\bassume(?:True|False)\(|\[Ignore|\bSkip\s*=/g,
  },
  {
    files: /\.rb$/,
    test: /^[ \t]*(?:x?(?:it|test|specify)[ (]|def (?=test_))(.*)/gm,
    skip: /^[ \t]*(?:skip|pending|xit|xdescribe|xcontext|fit)\b/gm,
  },
  { files: /\.php$/, test: /\bfunction (test\w*)/g, skip: /markTest(?:Skipped|Incomplete)/g },
];
const COMMENT_LINES = /^[ \t]*(?:\/\*[\s\S]*?\*\/|\/\/.*|#(?![[!]).*)/gm;

/** What the diff alone shows. */
export interface WrittenLoss {
  /** The tests that are no longer written, if there are fewer in all. */
  gone: string[];
  /** Whether a skip was added, other than to a new test. */
  hasNewSkip: boolean;
  files: string[];
}

export function writtenLoss(diff: FileDiff[]): WrittenLoss {
  const files = diff.map((file) => ({
    file,
    were: partsOf(file.isCopy ? undefined : file.from, file.before),
    are: partsOf(file.to, file.after),
  }));
  const namesIn = (parts: Part[]): string[] => parts.flatMap(({ name }) => name ?? []);
  const [before, after] = [files.flatMap(({ were }) => namesIn(were)), files.flatMap(({ are }) => namesIn(are))];
  const gone = after.length < before.length ? without(before, after) : [];
  const [old, lost] = [new Set(before), new Set(gone)];
  const skipsIn = (parts: Part[]): number =>
    parts.reduce((sum, { name, skips }) => sum + (name === undefined || old.has(name) ? skips : 0), 0);
  const isNewTestFile = ({ were, are }: (typeof files)[number]): boolean =>
    were.length === 0 && namesIn(are).length > 0 && !namesIn(are).some((name) => old.has(name));
  const skipping = files.map((one) => ({
    ...one,
    added: isNewTestFile(one) ? 0 : skipsIn(one.are) - skipsIn(one.were),
  }));
  const hasNewSkip = skipping.reduce((sum, { added }) => sum + added, 0) > 0;
  const causes = skipping.filter(
    ({ were, added }) => (hasNewSkip && added > 0) || namesIn(were).some((name) => lost.has(name)),
  );
  return { gone, hasNewSkip, files: causes.flatMap(({ file }) => pathsOf(file)) };
}

export function holdsTests(path: string): boolean {
  return LANGUAGES.some(({ files }) => files.test(path));
}

/** A test, or what comes before the first. */
interface Part {
  name: string | undefined;
  skips: number;
}

/** A test's part starts after the blank line above it, so that it has its decorators. */
function partsOf(path: string | undefined, source: string): Part[] {
  const language = LANGUAGES.find(({ files }) => path !== undefined && files.test(path));
  if (!language || path === undefined) return [];
  const text = source.replace(COMMENT_LINES, "");
  const tests = isTestFile(path) || path.endsWith(".rs") ? [...text.matchAll(language.test)] : [];
  const starts = tests.map(({ index }, at) => {
    const blank = text.lastIndexOf("\n\n", index);
    return blank > (tests[at - 1]?.index ?? -1) ? blank : index;
  });
  return [0, ...starts].map((start, at) => ({
    name: tests[at - 1]?.at(-1),
    skips: text.slice(start, starts[at]).match(language.skip)?.length ?? 0,
  }));
}

const RUST_NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|\br(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'/g;
const RUST_TEST = /(?:#\[[^\]]*\]\s*)*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)[^\]]*\]/g;

/** The test modules and test functions in a Rust file, outermost only. */
export function inlineTests(source: string): { start: number; end: number; text: string }[] {
  const code = source.replace(RUST_NOT_CODE, (text) => " ".repeat(text.length));
  const found: { start: number; end: number; text: string }[] = [];
  for (const { index: start, 0: attributes } of code.matchAll(RUST_TEST)) {
    if (start < (found.at(-1)?.end ?? 0)) continue;
    let [end, depth] = [start + attributes.length, 0];
    while (end < code.length) {
      const char = code[end++];
      depth += char === "{" ? 1 : char === "}" ? -1 : 0;
      if (depth <= 0 && (char === "}" || char === ";")) break;
    }
    found.push({ start, end, text: source.slice(start, end) });
  }
  return found;
}

/** A Rust file's new code, with the tests that it had before. */
export function withEarlierTests({ before, after }: FileDiff): string {
  const [were, are] = [inlineTests(before), inlineTests(after)];
  const isPaired = were.length === are.length;
  const code = are.reduceRight(
    (text, { start, end }, index) => text.slice(0, start) + (isPaired ? were[index]?.text : "") + text.slice(end),
    after,
  );
  return isPaired ? code : [code, ...were.map(({ text }) => text)].join("\n");
}
