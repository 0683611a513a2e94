import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readChecklist } from "../src/plan/read-checklist.ts";

const BOXES = ["Ant", "Bee", "Cat", "Dog", "Elk"].map((name, at) => `- [ ] T00${at + 1} ${name}`).join("\n");
const PHASES = `## Phase 1: Setup
- [ ] T001 Folders
## Phase 2: Foundational
- [ ] T002 Table
- [ ] T003 Index
## Phase 3: User Story 1 - Search (Priority: P1)
- [ ] T004 [US1] Find
## Phase 4: US2 - Export
- [ ] T005 [US2] Write
## Final Phase: Polish
- [ ] T006 Tidy`;
const KIRO = `- [ ] 1. Store
  - [ ] 1.1 Table
  - [ ]* 1.2 Property test
- [ ] 2. Share
  - [ ] 2.1 Link
  - [ ] 2.2 Revoke
- [ ] 3. Checkpoint - Ensure all tests pass
- [ ] 4. Print
  - [ ] 4.1 Layout
- [ ] 5. Mail
  - [ ] 5.1 Send`;

const fenced = (text, language = "") => `\`\`\`${language}\n${text.replace(/^\n/, "")}\n\`\`\``;
const waves = (...lists) => fenced(JSON.stringify({ waves: lists.map((tasks, id) => ({ id, tasks })) }), "json");

/** The items that wait, as `Cat<Ant,Bee`, and the notes about their order. */
function read(boxes, order, { heading = "Dependencies", each = false } = {}) {
  const { items, notes } = readChecklist(`${boxes}\n\n## ${heading}\n\n${order}\n`, "tasks.md", { each });
  const waiting = items.filter(({ after }) => after.length > 0);
  return {
    order: waiting.map(({ name, after }) => `${name}<${after.map((one) => one.name)}`).join(" "),
    notes: notes.filter((note) => !/left out/i.test(note)).join("\n"),
  };
}
const sure = (order) => ({ order, notes: "" });

describe("an order that is drawn", () => {
  it.each([
    ["T001 → T002 → T003", "Bee<Ant Cat<Bee"],
    ["T001->T002", "Bee<Ant"],
    ["T001, T002 ──> T003", "Cat<Ant,Bee"],
    ["T001 --> T002-T004", "Bee<Ant Cat<Ant Dog<Ant"],
    ["T001 → (T002 || T003) → T004", "Bee<Ant Cat<Ant Dog<Bee,Cat"],
    ["Models (T001–T002) → Routes (T003) + Pages (T004)", "Cat<Ant,Bee Dog<Ant,Bee"],
    ["T003 ← T001", "Cat<Ant"],
    ["T001 → [review] → T003", "Cat<Ant"],
    ["T001 → T003 → T002 → T004", "Cat<Ant Bee<Cat Dog<Bee"],
    ["Backend: T001 → T002 (unlike T005)", "Bee<Ant"],
    ["Ant → Cat", "Cat<Ant"],
  ])("is read from `%s`, in a fence or in prose", (line, order) => {
    expect(read(BOXES, fenced(line))).toEqual(sure(order));
    expect(read(BOXES, `- ${line}`)).toEqual(sure(order));
  });

  it.each([
    "T001\n├── T002\n│   └── T004\n└── T003\n    └── T005",
    "T001\n+-- T002\n|   `-- T004\n`-- T003\n    `-- T005",
    "T001 ─┬─► T002 ──► T004\n      └─► T003 ──► T005",
    "T001 ─┬─► T002 ──► T004\n      └─► [wait]\n      │\n      └─► T003 ──► T005",
    "T001 (準備) ─┬─► T002 ──► T004\n             └─► T003 ──► T005",
    "     T001\n       │\n  ┌────┴────┐\n  ▼         ▼\nT002      T003\n(left)    (right)\n  ↓         ↓\nT004      T005",
    "T001 → T002 → T004\nT003 ── depends on T001\nT005 (needs T003)",
    'graph TD\n  A["T001: a (b)"] --> T002 & C[T003 c]\n  T002 -->|then| T004; C -.-> T005\n  T004 -. parallel .-> T005\n  style A fill:#fff',
    '{ "dependencies": { "T002": ["T001"], "T003": ["T001"], "T004": ["T002"], "T005": ["T003"] } }',
  ])("is read from\n%s", (drawing) => {
    for (const text of [fenced(drawing), fenced(drawing).replaceAll("\n", "\r\n").replaceAll(" ", "\u00a0")])
      expect(read(BOXES, text)).toEqual(sure("Bee<Ant Cat<Ant Dog<Bee Elk<Cat"));
  });

  it("joins lines that meet, though a column off", () => {
    const drawing = "T001 ──┐\n        ├──► T004\nT002 ──┘\nT003 (independent)";
    expect(read(BOXES, fenced(drawing))).toEqual(sure("Dog<Ant,Bee"));
  });

  it.each([
    "Setup → Foundation → User stories → Polish",
    "- Phase 1 → Phase 2 → Phases 3–4 → Final",
    fenced("Phase 1\n   |\n   v\nPhase 2 ← BLOCKS the rest\n   ↓\nUS1, US2\n   ↓\nPolish"),
    fenced(
      "flowchart LR\n a[Setup] --> b[Phase 2: Base]\n subgraph s [Both]\n US1\n US2\n end\n b --> s\n s --> Polish",
      "mermaid",
    ),
  ])("has phases and stories for nodes in\n%s", (drawing) => {
    expect(read(PHASES, drawing)).toEqual(
      sure("Foundational<Setup Search<Foundational Export<Foundational Polish<Search,Export"),
    );
  });

  it("knows a phase by its name in other languages", () => {
    for (const word of ["Fase ", "フェーズ ", "阶段"])
      expect(read(PHASES.replaceAll("## Phase ", `## ${word}`), `${word}2 → ${word}3〜4`)).toEqual(
        sure("Search<Foundational Export<Foundational"),
      );
  });

  it("passes through a step that is left out, and ends at one that is done", () => {
    expect(read(KIRO, "2 → 3 → 4")).toEqual(sure("Print<Share"));
    expect(read(BOXES.replace("[ ] T002", "[x] T002"), "T001 → T002 → T003")).toEqual(sure(""));
  });

  it("is not found in advice, or in a drawing of something else", () => {
    for (const [heading, text] of [
      ["Dependencies", "- In parallel, or sequentially: US1 → US2"],
      ["Recommended task order", fenced("US1 → US2")],
      ["Implementation Strategy", fenced("Phase 1 → Phase 2")],
      ["Design", fenced("Search → Export → 2 files")],
      ["Dependencies", "- US1 + US2 → 2-3 hours\n- US2 → 3 files"],
      ["Notes", "**Independent Test**: Search → Export"],
      ["Dependencies", fenced("src/\n├── a.ts\n└── b.ts")],
      ["Dependencies\n### Parallel work", fenced("T004, T005 together")],
    ])
      expect(read(PHASES, text, { heading })).toEqual(sure(""));
    expect(read(PHASES, fenced("T001 → T004"), { heading: "Ablauf" })).toEqual(sure("Search<Setup"));
  });
});

describe("a drawing that can't be read with certainty", () => {
  it.each([
    ["a line that ends nowhere", "T001 ──┐\n\n\nT002    T003 ──► T004", "Bee<Ant Cat<Bee Dog<Cat"],
    ["a slanted arrow", "T001   T002\n   ↘   ↙\n   T003", "Bee<Ant Cat<Bee"],
    ["arrows that point at what comes first", "T003 → T002 → T001", "Bee<Ant Cat<Bee"],
    ["an arrow under a tree", "T001\n├── T002\n└── T003\n     ↓\n    T004", "Bee<Ant Cat<Ant Dog<Bee,Cat"],
    ["an arrow between rows", "T001 → T002\n ↓\nT003 → T004", "Bee<Ant Cat<Ant,Bee Dog<Cat"],
    ["only indents", "T001\n  T002\n  T003", "Bee<Ant Cat<Bee"],
    ["a great size", "T001 → ".repeat(1000), "Bee<Ant Cat<Bee Dog<Cat Elk<Dog"],
    ["waves that are not JSON", '{ "waves": [[1], [2],] }', "Bee<Ant Cat<Bee Dog<Cat Elk<Dog"],
    ["names of its own", "Base → Middle → Top", "Bee<Ant Cat<Bee Dog<Cat Elk<Dog"],
  ])("keeps the file's order, and says so, for %s", (_, drawing, order) => {
    expect(read(BOXES, fenced(drawing))).toEqual({
      order,
      notes: expect.stringContaining("(Dependencies) can't be read with certainty"),
    });
  });

  it("follows the file where tasks wait for each other", () => {
    expect(read(PHASES, "T002 → T004 → T003\n\nT001 → T002")).toEqual({
      order: "Foundational<Setup Search<Foundational",
      notes: expect.stringMatching(/wait for each other.*"Foundational", "Search"/),
    });
  });

  it("never loses an item, or makes a cycle", () => {
    const piece = fc.constantFrom(..."T001,T002,T003,T004,T005, , ,\n,\n,→,←,↓,│,─,├,└,┐,┘,┬,(,),-->,+".split(","));
    const holds = fc.property(fc.array(piece, { maxLength: 60, size: "max" }), (pieces) => {
      const { items } = readChecklist(`${BOXES}\n## Dependencies\n${fenced(pieces.join(" "))}`, "tasks.md");
      expect(items).toHaveLength(5);
      for (const [at, { after }] of items.entries()) expect(items.slice(0, at)).toEqual(expect.arrayContaining(after));
    });
    fc.assert(holds, { seed: 1, numRuns: 100 });
  });
});

describe("waves", () => {
  it.each([
    waves(["1.1"], ["1.2"], ["2.1", "4.1"], ["5.1"]),
    fenced('{ "waves": [[1], [2, 4], [3], [5]] }', "json"),
    "- Wave 1: 1.1\n- Wave 2: 2.1 (links), 4.1\n\n**Wave 3**: Task 5",
  ])("each wait for those before, in %s", (text) => {
    expect(read(KIRO, text, { heading: "Task Dependency Graph" })).toEqual(
      sure("Share<Store Print<Store Mail<Share,Print"),
    );
  });

  it("that alternate between two tasks give the file's order, or with --each their own", () => {
    const text = waves(["1.1"], ["2.1"], ["4.1"], ["2.2"], ["5.1"]);
    expect(read(KIRO, text)).toEqual({
      order: "Share<Store Print<Share Mail<Print",
      notes: expect.stringContaining('"Share", "Print"'),
    });
    expect(read(KIRO, text, { each: true }).order).toContain("Revoke<Link,Layout");
  });

  it("leave a task that they don't name in its place, and hold nothing for a person", () => {
    expect(read(KIRO, waves(["1.1"], ["4.1", "5.1"]))).toEqual({
      order: "Share<Store Print<Store,Share Mail<Store,Share",
      notes: expect.stringMatching(/in no wave.*"Share"/),
    });
    expect(read(KIRO.replace("2. Share", "2. Share (manual)"), waves([1], [2], [4, 5])).order).toBe(
      "Share (manual)<Store Print<Store Mail<Store",
    );
  });
});

describe("an order in words", () => {
  it.each([
    ["T001 is a prerequisite for T002 (bees) and T003", "Bee<Ant Cat<Ant"],
    ["2. After T001: T003 and T004 can start", "Cat<Ant Dog<Ant"],
    ["T002 depends on T001. T004 waits on T003; T005 cannot start until T001 is done", "Bee<Ant Dog<Cat Elk<Ant"],
    ["- **T003**: Can start after T001, independent of T002", "Cat<Ant"],
    ["- T004: Depends on T001 - blocks everything else", "Dog<Ant Elk<Dog"],
    ["1. **T003** → must complete first\n2. T004: tests must be done first", "Dog<Cat Elk<Cat"],
    ["- T003 (docs) runs last", "Cat<Ant,Bee"],
    ["| Task | Depends on |\n|---|---|\n| T001 | - |\n| T003 | T001, T002 |", "Cat<Ant,Bee"],
  ])("is read from %j", (text, order) => expect(read(BOXES, text)).toEqual(sure(order)));

  it("names no task by a folder, or by a step that every task has", () => {
    expect(read(PHASES.replace("Folders", "Install dependencies: in phase2/api"), "")).toEqual(sure(""));
    const task = (n) => `## Task ${n}: Part ${n}\n- [ ] Step 1: Write\n- [ ] Step 2: Wire (after Step 1)`;
    expect(read(`${task(1)}\n${task(2)}`, "")).toEqual(sure(""));
  });
});

describe("an order in words", () => {
  it("goes on past the end of a line", () => {
    expect(read(BOXES, "- T004 depends on T001,\n  T002 and\n  T003\n- T002 depends\n  on T001")).toEqual(
      sure("Bee<Ant Dog<Ant,Bee,Cat"),
    );
  });

  it("is not stated by a task about a project's dependencies", () => {
    expect(read("- [ ] Search\n- [ ] Add dependency injection to Search", "")).toEqual(sure(""));
  });

  it.each(["Phase 4 → Final Phase", "Phase 4 → Polish", "- **Final Phase**: Depends on Phase 4"])(
    "names a last phase with no number, which is one item, in `%s`",
    (order) => expect(read(`${PHASES}\n- [ ] T007 Document`, order)).toEqual(sure("Polish<Export")),
  );
});
