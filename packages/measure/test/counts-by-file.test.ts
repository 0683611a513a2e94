import { expect, it } from "vitest";
import { countsByFile } from "../src/counts-by-file.ts";

it.each([
  ["tsc", "error TS", "b.ts(1,2): error TS1: x\nsrc/a.ts(3,4): error TS2: see c.ts\r\nsrc/a.ts(5,6): error TS2: y"],
  ["ruff", ": [A-Z]\\d", "b.ts:1:2: F401 x\nsrc/a.ts:3:4: E501 y\nsrc/a.ts:5:6: E501 y\nFound 3 errors."],
  ["ESLint", "  error  ", "b.ts\n  1:2  error  x\n\nsrc/a.ts\n  3:4  error  y.z\n  5:6  error  y\n\n✖ 3 problems"],
  ["rustc", "^warning", "warning: x\n --> b.ts:1:2\nwarning: y\n  --> src/a.ts:3:4\nwarning: y\n  --> src/a.ts:5:6"],
])("counts the findings of %s for each file, the most first", (_, pattern, output) => {
  expect(countsByFile(output, pattern)).toEqual([
    { file: "src/a.ts", count: 2 },
    { file: "b.ts", count: 1 },
  ]);
});

it("gives no counts if most lines name no file, or the pattern never ends", () => {
  expect(countsByFile("TODO one\nTODO two\na.ts:1: TODO three", "TODO")).toBeUndefined();
  expect(countsByFile(`a.ts:1: ${"a".repeat(60)}!`, "(a+)+$")).toBeUndefined();
});
