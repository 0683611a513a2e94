import { expect, it } from "vitest";
import { failureLines } from "../src/failure-lines.ts";

const passing = (line) => `${line}\n`.repeat(40);

it("tells a long refusal by the lines that name the failure", () => {
  const output = [
    passing("✔ reports an error for bad input (1ms)"),
    "✖ adds two numbers (2ms)\n  AssertionError: 3 !== 4\n      at Test.run (node:internal/error.js:1:2)\n",
    "/repo/src/add.js\n  3:7  error  'x' is never used  no-unused-vars\n",
    passing("check for failed merges....Passed"),
  ].join("");
  expect(failureLines(output).split("\n")).toEqual([
    "✖ adds two numbers (2ms)",
    "AssertionError: 3 !== 4",
    "/repo/src/add.js",
    "3:7  error  'x' is never used  no-unused-vars",
  ]);
});

it("tells a short one whole, and one that names nothing by its end", () => {
  expect(failureLines("Checking\nName a ticket\n")).toBe("Checking\nName a ticket");
  expect(failureLines(`${passing("Looking at one more file")}Name a ticket`)).toMatch(/^….*Name a ticket$/s);
});
