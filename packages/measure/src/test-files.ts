import { escapePath } from "tinyglobby";

// What is a test, by the names that projects give them.

const TEST_FOLDER = /^(?:(?:[\w.]+\.\w*)?tests?|specs?|e2e|testdata|__tests__|__snapshots__|__mocks__|__fixtures__)$/i;
const TEST_NAMES: [name: RegExp, pattern: string][] = [
  [/\.test\.\w+$/, "*.test.*"],
  [/\.spec\.\w+$/, "*.spec.*"],
  [/_test\.go$/, "*_test.go"],
  [/^test_.*\.py$/, "test_*.py"],
  [/_test\.py$/, "*_test.py"],
  [/^tests\.py$/, "tests.py"],
  [/^conftest\.py$/, "conftest.py"],
  [/^tests?\.[cm]?[jt]s$|^tests?\.(?:sh|c)$/, "test{,s}.*"],
  [/^tests\.rs$/, "tests.rs"],
];
/** What a runner loads beside the tests. */
const TEST_SUPPORT = /(?:^|\/)(?:setup-?tests?\.|(?:jest|vitest|tests?)[.-]setup\.)[^/]*$|\.snap$|_tests?\.\w+$/i;

const RUNNER =
  /(?<![\w.-])(?:vitest|jest|mocha|ava|tape?|uvu|jasmine|pytest|py\.test|unittest|nose2|tox|rspec|phpunit|pest|ctest|bats|nextest|gotestsum)(?![\w.-])/;
const TEST_COMMAND =
  /\b(?:npm|pnpm|yarn|bun|deno|go|cargo|make|just|rake|rails|mix|dotnet|swift|dart|flutter|playwright|manage\.py|mvnw?|gradlew?)\s(?:[^\n;&|]*\s)?(?:tests?|spec|verify)\b|\b(?:node|tsx)\s[^\n;&|]*--test\b/;
const TEST_SCRIPT =
  /(?:\b(?:node|tsx|bun|python3?|bash|sh|ruby|perl|php)\s+(?:-\S+\s+)*|(?:^|[;&|(])\s*(?=[\w.-]*\/))[\w./-]*(?<![a-z])(?:tests?|specs?|suite)(?![a-z])/m;

/** Patterns that cover the project's tests. Each starts at a top folder, so that checking pins never walks a build's output. */
export function testPatterns(files: string[]): string[] {
  const patterns = files.flatMap((path) => {
    const [name = "", ...above] = path.split("/").reverse();
    const top = above.at(-1);
    // A `specs/` that holds only prose is where plans are kept.
    if (/(?:^|\/)specs?\/.*\.md$/i.test(path)) return [];
    const folder = above.reverse().find((one) => TEST_FOLDER.test(one));
    if (folder !== undefined && folder === top) return `${folder}/**`;
    const pattern = folder === undefined ? TEST_NAMES.find(([named]) => named.test(name))?.[1] : `${folder}/**`;
    if (pattern === undefined) return [];
    return top === undefined ? pattern : `${escapePath(top)}/**/${pattern}`;
  });
  return [...new Set(patterns)];
}

export function isTestFile(path: string): boolean {
  return testPatterns([path]).length > 0 || TEST_SUPPORT.test(path);
}

/** Whether a command starts a test runner, or a script that is named for tests. */
export function runsTests(command: string): boolean {
  return [RUNNER, TEST_COMMAND, TEST_SCRIPT].some((pattern) => pattern.test(command));
}
