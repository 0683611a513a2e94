import { parseMissionFile } from "@mission-ledger/project/mission-file/parse";
import { missionText } from "@mission-ledger/project/mission-file/write";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { criteriaOf } from "../src/plan/plan.ts";
import { readChecklist } from "../src/plan/read-checklist.ts";

const items = (text, name = "PRD.md", how = undefined) => readChecklist(text, name, how)?.items;
const texts = (text) => items(text)?.map((item) => item.statement);
const criteria = (...plan) => criteriaOf(items(...plan), []);
/** Each id, with those that it waits for. */
const shape = (...plan) => criteria(...plan).map(({ id, after }) => (after ? `${id} < ${after.join(" ")}` : id));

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
        statement: "Accept semicolons, and say so\n- in the log\n```\na;b\n- [ ] no item\n```",
        description: "In the plan, this is under: Reading",
      },
      { statement: "Commas\n- Quoted commas" },
      { statement: "Quoted commas", description: "In the plan, this is under: Writing" },
    ]);
  });

  it("tells repeated items apart by the plain bullet or label that each stands under", () => {
    const plan =
      "- Backend\n  - [ ] Test\n- Frontend\n  - [ ] Test\n**Phase 2**\n- [ ] Test\nLater:\n\n- [ ] Test\n\nSo.\n\n- [ ] Test";
    expect(
      items(plan, "PRD.md", { each: true }).map(({ statement, description = "" }) =>
        [...description.split(": ").slice(1), statement].join("/"),
      ),
    ).toEqual(["Backend/Test", "Frontend/Test", "Phase 2/Test", "Later/Test", "Test"]);
  });

  it("loses no sign and no example", () => {
    const plan = "```\na;b\n```\n- [ ][api] Coverage is\n  >= 90\n- [ ] It prints\n```\n> go\n  ok\n```\n";
    expect(readChecklist(plan, "PRD.md")).toMatchObject({
      prose: "```\na;b\n```",
      items: [{ statement: "[api] Coverage is >= 90" }, { statement: "It prints\n```\n> go\n  ok\n```" }],
    });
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

describe("a plan keeps its shape", () => {
  it("with one criterion for each numbered heading, less the steps that only run the checks", () => {
    const plan = `# Exports
Document each feature in the README.
### Task 1: Write CSV
**Files:** src/csv.js
- [x] pick a separator
- [ ] quote commas
- [ ] run \`make test\` - must pass before task 2
### Task 2: Write JSON
- [ ] escape quotes
- [ ] run \`./export --all\` and compare
- [ ] manual test: open it in a spreadsheet
- [ ] Commit changes
### Task 3: Verify
- [ ] Run full test suite (\`npm test\`)
## Post-Completion
- [ ] Announce it
`;
    expect(criteria(plan)).toEqual([
      { id: "write-csv", judge: "Task 1: Write CSV\n- quote commas", description: "**Files:** src/csv.js" },
      { id: "write-json", judge: "Task 2: Write JSON\n- escape quotes\n- run `./export --all` and compare" },
      expect.objectContaining({ review: "manual test: open it in a spreadsheet", manual: true }),
      expect.objectContaining({ review: "Announce it", manual: true }),
    ]);
    expect(readChecklist(plan, "plan.md")).toMatchObject({ prose: "Document each feature in the README." });
    expect(shape(plan, "plan.md", { each: true }).slice(0, 2)).toEqual(["quote-commas", "escape-quotes"]);
  });

  it.each(["  ", ""])("with one for a box and those under it, indented by %j, and names what is optional", (indent) => {
    const plan = `- [ ] 1. Store albums
${indent}- [ ] 1.1 Add the table
${indent}  - _Requirements: 2.1_
${indent}- [ ]* 1.2 Write a property test
- [ ] 2. Checkpoint - Ensure all tests pass
  - Ensure all tests pass, ask the user if questions arise.
- [x] 3. Share albums
${indent}- [ ] 3.1 Make a link
${indent}  - _Depends: 1.1_
`;
    expect(shape(plan)).toEqual(["store-albums", "share-albums < store-albums"]);
    expect(texts(plan)[0]).toBe("1. Store albums\n- 1.1 Add the table\n  - _Requirements: 2.1_");
    expect(readChecklist(plan, "tasks.md").notes).toContain("Left out as optional: 1.2 Write a property test.");
  });

  it("with the dependencies that it states, and none from its order", () => {
    const plan = `## Phase 1: Setup
- [ ] T001 Make the folders
## Phase 2: Storage (Blocking)
- [ ] T002 [P] Add the table
- [ ] T003 Add the index (depends on T002)
## Phase 3: User Story 1 - Search (Priority: P1)
- [ ] T004 [US1] Find by name
## Phase 4: Export
- [ ] T005 Write results (depends on T003-T004)
## Phase 5: Themes
Dependencies: none, and no dependencies on Phase 1.
- [ ] T006 Dark mode
## Dependencies
- **Storage (Phase 2)**: Depends on Setup completion - BLOCKS all user stories
- **User Story 1 (P1)**: Can start after Storage (Phase 2) - May integrate with Phase 5
`;
    expect(shape(plan)).toEqual([
      "setup",
      "storage-blocking < setup",
      "search < storage-blocking",
      "export < storage-blocking search",
      "themes",
    ]);
    expect(shape("- [ ] Logout (depends on Login form)\n- [ ] Login form")).toEqual([
      "login-form",
      "logout-depends-login < login-form",
    ]);
  });

  it("with a task that Kiro has begun", () => {
    expect(shape("- [-] 1. Store albums\n- [x] 1.1 Add the table\n- [-] 2. ~~Fax~~\n- [ ] 3. Share")).toEqual([
      "store-albums",
      "share",
    ]);
  });

  it.each([
    "(after 1)",
    "(needs 1.1)",
    "_Requires: 1_",
    "**Requires:** Task 1",
    "dependsOn: [1]",
    "deps: 1",
    "**Dependencies:**\n- Task 1 (the table)",
  ])("with a dependency written as %j", (line) => {
    expect(shape(`## 1. Store\n- [ ] 1.1 Table\n## 2. Share\n${line}\n\n- [ ] 2.1 Link`)).toEqual([
      "store",
      "share < store",
    ]);
  });

  it("with dependencies on a list's own numbers, and chains under a heading about them", () => {
    expect(shape("1. [ ] Store\n2. [ ] Share\n   - Depends on 1\n3. [ ] Lock (after 1 failure)")).toEqual([
      "store",
      "share < store",
      "lock-after-1",
    ]);
    const boxes = "- [ ] T1 Store\n- [ ] T2 Share\n- [ ] T3 Print\n- [ ] T4 Mail\n";
    const chains = "- T1 → T2 → T3\n- Storage (T1) before mail (T4)\n- Suggested order: T3 → T4";
    expect(shape(`${boxes}## Dependencies\n${chains}`)).toEqual([
      "store",
      "share < store",
      "print < share",
      "mail < store",
    ]);
    expect(shape(`${boxes}## Schedule\n${chains}`)).toEqual(["store", "share", "print", "mail"]);
  });

  it("with headings that are optional, or numbered in other ways", () => {
    const plan = `## Phase II - Store
- [ ] Table
- [ ] Index
## Step Three: Share
- [ ] Link
## Task 4: Themes (optional)
- [ ] Dark
## Optional
- [ ] Confetti`;
    expect(shape(plan)).toEqual(["store", "share"]);
    expect(readChecklist(plan, "plan.md").notes).toEqual(["Left out as optional: Dark, Confetti."]);
  });

  it.each([
    'Commit with message "feat: login"',
    "Commit (`feat: add login`)",
    'git commit -m "Add login"',
    "Run `node --test`",
    "Final Checkpoint - Make sure all tests are passing",
  ])("and leaves `%s` to the run", (text) => expect(items(`- [ ] ${text}`)).toEqual([]));

  it.each([
    "Verify the layout on a tablet manually",
    "USER ACTION REQUIRED: add the secret",
    "Deploy — manual step",
    "Set the webhook (manual: needs the dashboard)",
    "Get a sign-off (requires human)",
  ])("and leaves `%s` to the person", (text) => {
    expect(criteria(`- [ ] ${text}`)).toMatchObject([{ review: text, manual: true }]);
  });

  it.each([
    "Manual review queue for flagged posts",
    "Manually triggered sync",
    "Ask the user to confirm before deleting a file",
    "Verify that a sync can be started manually",
    "Commit hook: refuse large files",
    "User must be able to log in",
    "Replace the manual check with a test",
    "Run tests in parallel",
    "Fix failing tests",
    "Verify that passwords are hashed",
    "Optional fields are left empty",
    "404 page",
  ])("and takes `%s` for work", (text) => {
    expect(criteria(`- [ ] ${text}`)).toMatchObject([{ judge: text }]);
  });
});

describe("a plan loses no task", () => {
  const CLOSING = "## Definition of done\n- [ ] Docs are written";

  it("that is a heading with no box", () => {
    const plan = `## Phase 1: Setup
### T001: Store
Keep albums.
\`\`\`
status: done
\`\`\`
### T002: Share
- [ ] Make a link
### T003: Show ✓ beside done items
#### Dependencies
- T002
### T004: Print
**Depends**: T001
- [ ] All tests pass
### T005: Fax ✅
### T006: Telex
**Status**: Done
### T007: Scan (completed)
${CLOSING}`;
    expect(shape(plan)).toEqual(["store", "share", "show-beside-done < share", "print < store", "docs-written"]);
    expect(texts(plan)[0]).toBe("T001: Store\nKeep albums.\n```\nstatus: done\n```");
    expect(readChecklist(plan, "tasks.md").notes).toContain("3 ticked items left out.");
  });

  it("nor what a heading further down says of its box", () => {
    const plan = "- [ ] T1 Store\n- [ ] T2 Share\n## Details\n### T1: Store\n### T2: Share\nBy link. Depends on T1";
    expect(shape(plan)).toEqual(["store", "share < store"]);
    expect(texts(plan)[1]).toBe("T2 Share\nBy link. Depends on T1");
  });

  it.each([
    "| T1 | Store | [ ] |\n| T2 | Share | [ ] |",
    "- **T001** Store\n- **T002** Share",
    "## Phase 1: Store\n- Add a table\n## Phase 2: Share\n- Make a link",
  ])("that is written as %j, since the planner gets it", (tasks) => {
    expect(items(`${tasks}\n${CLOSING}`)).toBeUndefined();
  });

  it("and stays a checklist beside phases that only tell of a rollout", () => {
    expect(shape("## Features\n- [ ] Store\n## Phase 1: Beta\nStaff.\n## Phase 2: Launch\nAll.")).toEqual(["store"]);
  });

  it.each([
    "- T001 [ ] Store\n- **T002** [ ] Share\n- T003 [x] Fax",
    "<!-- id: 1 --> - [ ] Store\n- <!-- id: 2 --> [ ] Share\n<!-- - [ ] Fax -->",
    "- [ ] Store\n\n<!-- never closed\n- [ ] Share",
    "- [ ] Store\n\n```\nnever closed\n- [ ] Share",
    "- [ ] Store\n  ```\n  never closed\n- [ ] Share\n  ```\n  a;b\n  ```",
    "### Task 1: Store\n- [ ] Table\n### [ ] Task 2: Share",
  ])("in %j", (plan) => expect(shape(plan)).toEqual(["store", "share"]));

  it("and refuses too many of them before it orders them", () => {
    const tasks = Array.from({ length: 8000 }, (_, id) => ({ id, title: "a", status: "open", dependencies: [id + 1] }));
    expect(() => items(JSON.stringify({ tasks }), "tasks.json")).toThrow("8000 open items, which is past the limit");
  });
});

describe("a tracker's file", () => {
  it("is refused if it nests without end", () => {
    const task = `{"id":1,"title":"a","status":"open","priority":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
    expect(() => items(`{"tasks":[${task}]}`, "tasks.json")).toThrow("tasks.json nests deeper than the limit of 64");
  });

  it("gives a prd.json's stories that don't pass, by priority, and behind what they depend on", () => {
    const userStories = [
      { id: "US-1", title: "Old", passes: true },
      { id: "US-2", title: "Sort", priority: 3, passes: false },
      {
        id: "US-3",
        title: "Filter",
        description: "By date.",
        acceptanceCriteria: ["Has a picker", "Typecheck passes"],
        priority: 2,
      },
      { id: "US-4", title: "Save filters", priority: 1, dependsOn: ["US-1", "us-3", "US-9"] },
    ];
    const plan = [JSON.stringify({ userStories }), "prd.json"];
    expect(shape(...plan)).toEqual(["filter", "save-filters < filter", "sort"]);
    expect(criteria(...plan)[0].judge).toBe("Filter\nBy date.\n- Has a picker");
    expect(readChecklist(...plan).notes).toContain("Items depend on these, which the plan doesn't have: US-9.");
    expect(() => readChecklist('{"userStories": [', "prd.json")).toThrow("prd.json is not valid JSON");
  });

  it("gives task-master's open tasks with their open subtasks, from the current tag", () => {
    const subtasks = [
      { id: 1, title: "Hash", status: "done" },
      {
        id: 2,
        title: "Salt",
        description: "Per user",
        details: "16 bytes",
        status: "pending",
        dependencies: [1, "3.1"],
      },
    ];
    const tasks = [
      { id: 1, title: "Schema", status: "done" },
      { id: 2, title: "Login", status: "in-progress", priority: "high", dependencies: [1], subtasks },
      { id: 3, title: "Keys", status: "pending", priority: "low", dependencies: [4] },
      { id: 4, title: "Themes", status: "deferred" },
      { id: 5, title: "Fax", status: "cancelled" },
    ];
    const text = JSON.stringify({ master: { tasks: [{ id: 1, title: "Other", status: "pending" }] }, auth: { tasks } });
    expect(criteria(text, "tasks.json", { tag: "auth" })).toEqual([
      { id: "keys", judge: "Keys" },
      { id: "login", judge: "Login\n- Salt: Per user", description: "Salt: 16 bytes", after: ["keys"] },
    ]);
    expect(readChecklist(text, "tasks.json", { tag: "auth" }).notes.join()).toContain("will start without it: Keys");
    expect(readChecklist(text, "tasks.json").notes.join()).toContain("Those of auth are left out");
  });

  it("gives beads' open issues, with an epic behind its children, and cuts a cycle", () => {
    const link = (depends_on_id, type = "blocks") => ({ depends_on_id, type });
    const issues = [
      { id: "b-1", title: "Epic", status: "open", dependencies: [link("b-3")] },
      {
        id: "b-2",
        title: "Child",
        status: "open",
        dependencies: [link("b-1", "parent-child"), link("b-4", "related")],
      },
      { id: "b-3", title: "Base", status: "blocked", dependencies: [link("b-4")] },
      { id: "b-4", title: "Loop", status: "open", dependencies: [link("b-3")] },
      { id: "b-5", title: "Gone", status: "tombstone" },
      { _type: "memory", key: "style", value: "Use tabs" },
    ];
    const plan = [`${issues.map((one) => JSON.stringify(one)).join("\r\n")}\r\n\r\n`, "issues.jsonl"];
    expect(shape(...plan)).toEqual(["loop", "base < loop", "child < base", "epic < child base"]);
    expect(readChecklist(...plan).notes.join()).toContain("wait for each other");
    expect(() => readChecklist("{}\n{", "issues.jsonl")).toThrow("not valid JSON on line 2");
  });

  it("gives a feature list's features, and leaves any other JSON to the planner", () => {
    const features = [
      { description: "Chats open", steps: ["Click"], passes: false },
      { description: "Old", passes: true },
    ];
    for (const list of [features, { features }])
      expect(criteria(JSON.stringify(list), "feature_list.json")).toEqual([
        { id: "chats-open", judge: "Chats open\n- Click" },
      ]);
    for (const other of ['[{"label":"Build"}]', '{"tasks":[{"label":"Build"}]}', "3"])
      expect(readChecklist(other, "tasks.json")).toBeUndefined();
  });
});
