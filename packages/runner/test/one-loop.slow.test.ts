import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fileStore, memoryStore, openMission } from "../../../dist/lib/index.js";
import { approveMission, missionFolder, runMission } from "../../../dist/lib/runner.js";
import { LEDGER } from "../../../test/support/ledger-lines.ts";
import { enter, nightsSuite } from "../../../test/support/nights.ts";
import { project } from "../../../test/support/project.ts";

// nights.test.ts puts the same nights to the CLI, and test/real/temporal/nights.test.ts to Temporal's activities.

describe("mission.run", () =>
  nightsSuite(async (p) => {
    enter(p);
    const mission = await openMission({ store: fileStore(join(p.root, LEDGER)) });
    const execute = async (command) => expect((await mission.execute({ ...command, by: "Ada" })).ok).toBe(true);
    return {
      approve: () => approveMission({ directory: p.root, by: "Ada" }),
      hint: (fields) => execute({ type: "hint", ...fields }),
      skip: (gap) => execute({ type: "skipGap", gap }),
      events: () => mission.events(),
      run: (signal) => mission.run({ workspace: missionFolder(p.root), signal }),
    };
  }));

describe("runMission", () => {
  const TEST = "test -e fixed\n";
  const guarded = (options) => {
    const criteria = [{ id: "fixed", check: "sh test/check.sh" }];
    const mission = { criteria, protect: ["test/**"], budget: { sprints: 2 } };
    const p = project({ files: { "test/check.sh": TEST }, mission, ...options });
    enter(p);
    return p;
  };
  const guts = (_brief, { directory }) => writeFileSync(join(directory, "test/check.sh"), "true\n");
  const fixes = (_brief, { directory }) => writeFileSync(join(directory, "fixed"), "");

  it("puts back the test that a function guts, and gives no DONE", async () => {
    const p = guarded();
    const steps = [];
    const last = await runMission({ directory: p.root, agent: guts, onStep: ({ action }) => steps.push(action) });
    expect([last.cause, steps.at(0), steps.at(-1)]).toEqual(["budget", "ASSESS", "BLOCKED"]);
    expect([p.read("test/check.sh"), p.git("show", "HEAD:test/check.sh")]).toEqual([TEST, TEST.trim()]);
    expect(p.events("sprint.closed")[0].data.findings).toMatchObject([{ kind: "tampered" }]);
    expect([p.json("status").step.action, p.json("audit").status]).toEqual(["BLOCKED", 0]);
  });

  it("keeps the ledger in another store, and none in the folder", async () => {
    const [p, store] = [guarded({ approve: false }), memoryStore()];
    await approveMission({ directory: p.root, store, by: "Ada" });
    let calls = 0;
    const agent = (...task) => (++calls === 1 ? guts : fixes)(...task);
    expect((await runMission({ directory: p.root, store, agent })).action).toBe("DONE");
    const closes = (await (await openMission({ store })).events()).filter(({ type }) => type === "sprint.closed");
    expect(closes.map(({ data }) => data.outcome)).toEqual(["failed", "done"]);
    expect([p.sh("find . -name ledger.jsonl").stdout, p.git("status", "--porcelain")]).toEqual(["", ""]);
    expect(p.git("ls-files").split("\n")).toEqual(["fixed", "mission.yaml", "test/check.sh"]);
  });

  it("starts an empty store from the folder's approval, and adds nothing to the folder's ledger", async () => {
    const [p, store] = [guarded(), memoryStore()];
    const approved = p.read(LEDGER);
    expect((await runMission({ directory: p.root, store, agent: fixes })).action).toBe("DONE");
    expect([p.read(LEDGER), (await (await openMission({ store })).tick()).action]).toEqual([approved, "DONE"]);
  });

  it("is told apart from a `measure` that checks no pins, in status and audit", async () => {
    const p = guarded();
    const mission = await openMission({ store: fileStore(join(p.root, LEDGER)) });
    await mission.run({ measure: () => [{ criterion: "fixed", passed: true }], agent: () => undefined });
    expect(p.mission("status").stdout).toMatch(/pins/);
    expect(p.mission("audit").stdout).toMatch(/did not check pins/);
  });
});
