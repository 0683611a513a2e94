import { expect, it } from "vitest";
import { withAdditions } from "../src/mission-file/add.ts";
import { parseMissionFile } from "../src/mission-file/parse.ts";

const additions = { criteria: [{ id: "b", judge: "Two: lines\n\n# of text" }], protect: ["b.sh"] };

it.each([
  [
    "comments",
    "# top\nmission: M\ncriteria:\n  # one\n  - id: a\n    check: x # why\n  # - id: c\n\nprotect:\n  - a.sh\n# end\n",
  ],
  ["no indent, and no last line end", "mission: M\nprotect:\n- a.sh\ncriteria:\n- id: a\n  check: x"],
  [
    "a block of text last",
    "mission: M\ncriteria:\n    -   id: a\n        check: |\n            x\n\nprotect: [a.sh,] # mine\n",
  ],
  ["CRLF and a BOM", "\uFEFFmission: M\r\ncriteria:\r\n  - { id: a, check: x }\r\nprotect: [a.sh]\r\n"],
  ["JSON", '{"mission":"M","criteria":[{"id":"a","check":"x"}]}'],
  ["an empty key", "mission: M\nprotect: # none yet\ncriteria: [{ id: a, check: x }]\n"],
  ["an empty list", "mission: M\nprotect: []\ncriteria: [{ id: a, check: x }]\n"],
  ["no such key", "mission: M\ncriteria:\n  - id: a\n    check: x\n  # more\n...\n"],
])("adds to a mission file with %s, and takes nothing out", (_, source) => {
  const read = (text) => parseMissionFile(text.replace(/^\uFEFF/, ""));
  const text = withAdditions(source, additions);
  const { written } = read(source);
  expect(read(text).written, text).toEqual({
    ...written,
    criteria: [...written.criteria, ...additions.criteria],
    protect: [...(written.protect ?? []), "b.sh"],
  });
  const inOrder = new RegExp([...source].map((one) => one.replace(/[^\w\s\uFEFF]/, "\\$&")).join("[^]*?"));
  expect(text).toMatch(inOrder);
  expect(/(?<!\r)\n/.test(text)).toBe(/(?<!\r)\n/.test(source));
});
