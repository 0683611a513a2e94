import { parseMissionFile } from "@mission-ledger/project/mission-file/parse";
import { missionText } from "@mission-ledger/project/mission-file/write";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readChecklist } from "../src/plan/checklist.ts";

const items = (text, name = "PRD.md") => readChecklist(text, name)?.items.filter(({ isOpen }) => isOpen);
const texts = (text) => items(text)?.map((item) => item.text);

describe("a checklist", () => {
  it.each([
    "- [ ]",
    "* [ ]",
    "+ [ ]",
    "1. [ ]",
    "12) [ ]",
    "a. [ ]",
    "(iv) [ ]",
    "1.2 [ ]",
    "• [ ]",
    "- []",
    "-[ ]",
    "[ ]",
    "- ☐",
    "    - [ ]",
    "\t* [ ]",
    "> - [ ]",
    "### [ ]",
    "- [\u00a0]",
    "- \\[ \\]",
    "- 1. [ ]",
    "- [~]",
    "- [?]",
    "- [>]",
    "1 [ ]",
    "1: [ ]",
    "· [ ]",
    "o [ ]",
  ])("has an open item after `%s`", (mark) => expect(texts(`${mark} Accept é\r\n`)).toEqual(["Accept é"]));

  it("leaves out what is ticked, fenced, commented out or a link", () => {
    const plan = [
      "- [x] a",
      "- [X] b",
      "- [-] c",
      "- [x](https://example.com) d",
      "````md",
      "```",
      "- [ ] e",
      "````",
      "~~~",
      "- [ ] f",
      "~~~",
      "<!--",
      "- [ ] g",
      "-->",
      "- [ ] h",
    ];
    expect(texts(plan.join("\n"))).toEqual(["h"]);
  });

  it("is none without a box", () => {
    expect(readChecklist("# Plan\n\n- one\n- two\n\n```\n- [ ] an example\n```\n", "PRD.md")).toBeUndefined();
  });

  it("gives each item its acceptance text and its place, and keeps the rest as prose", () => {
    const plan = `---
owner: Ada
---
Importer
========

Use only the standard library.

## Reading

- [ ] Accept semicolons, and
say so
  - in the log

  \`\`\`
  a;b
  - [ ] no item
  \`\`\`
- [x] Commas
  - already there
  - [ ] Quoted commas

Files are small.

## Writing
1. [ ] Quoted commas
`;
    expect(readChecklist(plan, "PRD.md")).toMatchObject({
      title: "Importer",
      prose: "Use only the standard library.\n\n## Reading\n\nFiles are small.",
    });
    expect(items(plan)).toMatchObject([
      {
        text: "Accept semicolons, and say so",
        acceptance: ["- in the log", "```", "a;b", "- [ ] no item", "```"],
        under: ["Reading"],
      },
      { text: "Quoted commas", acceptance: [], under: ["Reading", "Commas"] },
      { text: "Quoted commas", under: ["Writing"] },
    ]);
  });

  it("tells repeated items apart by the plain bullet or label that each stands under", () => {
    const plan =
      "- Backend\n  - [ ] Test\n- Frontend\n  - [ ] Test\n**Phase 2**\n- [ ] Test\nLater:\n\n- [ ] Test\n\nSo.\n\n- [ ] Test";
    expect(items(plan).map(({ text, under }) => [...under, text].join("/"))).toEqual([
      "Backend/Test",
      "Frontend/Test",
      "Phase 2/Test",
      "Later/Test",
      "Test",
    ]);
  });

  it("loses no sign and no example", () => {
    const plan = "```\na;b\n```\n- [ ][api] Coverage is\n  >= 90\n- [ ] It prints\n```\n> go\n  ok\n```\n";
    expect(readChecklist(plan, "PRD.md")).toMatchObject({
      prose: "```\na;b\n```",
      items: [{ text: "[api] Coverage is >= 90" }, { text: "It prints", acceptance: ["```", "> go", "  ok", "```"] }],
    });
  });

  it("is read from a prd.json's stories that don't pass", () => {
    const userStories = [
      { id: "US-1", title: "Old", passes: true },
      { id: "US-2", title: "Filter", description: "By date.", acceptanceCriteria: ["Has a picker"], passes: false },
    ];
    expect(items(JSON.stringify({ userStories }), "prd.json")).toMatchObject([
      { id: "US-2", text: "Filter", acceptance: ["By date.", "- Has a picker"] },
    ]);
    expect(() => readChecklist('{"userStories": [', "prd.json")).toThrow("prd.json is not valid JSON");
  });

  it("stays text in the mission file, whatever it holds", () => {
    const piece = fc.constantFrom(
      "\n",
      "\n\n",
      " ",
      "  ",
      "```",
      "target: >= 9",
      "- { target: > 1 }",
      "#",
      "é",
      "—",
      "|",
      "---",
      '"',
      "\t",
      "a: b",
      "\u00a0",
    );
    const statement = fc.array(piece, { maxLength: 12 }).map((pieces) => `x${pieces.join("")}y`);
    const readsBack = fc.property(statement, (judge) => {
      const read = parseMissionFile(missionText({ mission: judge, criteria: [{ id: "a", judge }] }));
      expect(read).toMatchObject({ written: { mission: judge, criteria: [{ judge }] } });
    });
    fc.assert(readsBack, { seed: 1, numRuns: 150 });
  });
});
