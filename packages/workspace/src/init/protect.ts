import { escapePath, globSync, isDynamicPattern } from "tinyglobby";
import type { Survey } from "./survey.ts";

const TEST_FOLDER = /^(?:tests?|specs?|e2e|testdata|__tests__|__snapshots__|__mocks__)$/i;
const TEST_NAMES: [name: RegExp, pattern: string][] = [
  [/\.test\.\w+$/, "*.test.*"],
  [/\.spec\.\w+$/, "*.spec.*"],
  [/_test\.go$/, "*_test.go"],
  [/^test_.*\.py$/, "test_*.py"],
  [/_test\.py$/, "*_test.py"],
  [/^tests\.py$/, "tests.py"],
  [/^tests?\.[cm]?[jt]s$|^tests?\.(?:sh|c)$/, "test{,s}.*"],
];

/** Patterns that cover the project's tests. Each starts at a top folder, so that checking pins never walks a build's output. */
export function testPatterns({ files }: Survey): string[] {
  const patterns = files.flatMap((path) => {
    const [name = "", ...above] = path.split("/").reverse();
    const top = above.at(-1);
    const folder = above.reverse().find((one) => TEST_FOLDER.test(one));
    if (folder !== undefined && folder === top) return `${folder}/**`;
    const pattern = folder === undefined ? TEST_NAMES.find(([named]) => named.test(name))?.[1] : `${folder}/**`;
    if (pattern === undefined) return [];
    return top === undefined ? pattern : `${escapePath(top)}/**/${pattern}`;
  });
  return [...new Set(patterns)];
}

/** The settings that exist, as paths, and those that an agent could add, as they were given. */
export function splitSettings(root: string, settings: string[]): { present: string[]; absent: string[] } {
  const found = [...new Set(settings)].map((setting) => ({
    setting,
    paths: globSync(setting.includes("*") ? setting : escapePath(setting), {
      cwd: root,
      dot: true,
      expandDirectories: false,
    }),
  }));
  return {
    present: [...new Set(found.flatMap(({ paths }) => paths.sort()))],
    absent: found
      .filter(({ setting, paths }) => paths.length === 0 || isDynamicPattern(setting))
      .map(({ setting }) => setting),
  };
}
