import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { extended, LEDGER, lineAfter, textOf } from "../../../test/support/ledger-lines.ts";
import { project, scratch } from "../../../test/support/project.ts";
import { Home } from "../src/home/home.ts";
import { lostEventsProblem } from "../src/repair/lost-events.ts";
import { repair } from "../src/repair/repair.ts";

const LINES = extended([], ["one", "two", "three", "four", "five"]);
const WHOLE = textOf(LINES);
const without = (index) => textOf(LINES.toSpliced(index, 1));
const holding = (text, options) => project({ files: { [LEDGER]: text }, ...options });
const workspaceAt = (cwd) => new Home({ cwd, now: () => "2027-01-04T00:00:00.000Z", isAgent: false });

describe("verify", () => {
  it("mentions a torn tail, which is no damage, and writes nothing", () => {
    const repo = holding(`${WHOLE}{"hash":"12`, { git: false });
    const heads = [JSON.parse(LINES[4]).hash];
    expect(repo.json("verify")).toEqual({ status: 0, ok: true, events: 5, heads, tornBytes: 11, warnings: [] });
    expect(repo.mission("verify").stdout).toMatch(/intact: 5 events\.\nIt ends in a torn line of 11 bytes/);
    expect(readdirSync(join(repo.root, ".mission"))).toEqual(["ledger.jsonl"]);
  });

  it("exits 2 on damage, and names the line", () => {
    const { status, problems } = holding(without(1), { git: false }).json("verify");
    expect({ status, problems }).toMatchObject({ status: 2, problems: [{ code: "ledger-damaged", line: 2 }] });
  });

  it("doesn't pass in a folder that has no mission, and neither does repair", () => {
    const repo = project({ git: false });
    for (const command of ["verify", "repair"]) {
      expect(repo.json(command)).toMatchObject({ status: 2, problems: [{ code: "no-mission" }] });
    }
    expect(repo.has(".mission")).toBe(false);
  });

  it("says so when git can't be asked", () => {
    const repo = holding(WHOLE);
    const { status, stderr } = repo.exec(join(repo.bin, "mission"), ["verify"], { env: { PATH: repo.bin } });
    expect(status).toBe(0);
    expect(stderr).toMatch(/not compared with git's history.*git is not installed/);
  });
});

describe("events that HEAD holds", () => {
  it.each([
    ["cut back", textOf(LINES.slice(0, 3)), 2],
    ["torn in its last committed line", WHOLE.slice(0, -9), 1],
    ["emptied", "", 5],
    ["cut back and written on", textOf(extended(LINES.slice(0, 4), ["other", "and longer"])), 1],
    ["grown", textOf(extended(LINES, ["six"])), 0],
    ["reordered, with CRLF", LINES.toReversed().join("\r\n"), 0],
  ])("are counted as lost and brought back when the file is %s", async (_, text, lost) => {
    const repo = holding(WHOLE);
    repo.write(LEDGER, text);
    const workspace = workspaceAt(repo.root);
    expect(Number((await lostEventsProblem(workspace))?.message.match(/lost (\d+)/)[1] ?? 0)).toBe(lost);
    expect(await repair(workspace)).toMatchObject({ repaired: lost > 0, restored: lost });
    expect(await lostEventsProblem(workspace)).toBeUndefined();
    for (const line of [...LINES, ...text.split("\n").slice(0, -1)]) expect(repo.read(LEDGER)).toContain(line);
  });

  it("are found for a mission that has moved to a subfolder of a SHA-256 repository", async () => {
    const repo = holding(WHOLE, { git: false });
    repo.git("init", "--quiet", "--object-format=sha256");
    expect(await lostEventsProblem(workspaceAt(repo.root))).toBeUndefined();
    repo.commit();
    rmSync(join(repo.root, ".mission"), { recursive: true });
    repo.write(`an app/${LEDGER}`, without(1));
    repo.commit();
    const workspace = workspaceAt(join(repo.root, "an app"));
    expect(await repair(workspace)).toMatchObject({ events: 5, restored: 1 });
    repo.commit();
    repo.write(`an app/${LEDGER}`, without(4));
    expect((await lostEventsProblem(workspace)).message).toMatch(/lost 1 event/);
  });
});

describe("repair", () => {
  async function repaired(text) {
    const workspace = workspaceAt(scratch());
    mkdirSync(join(workspace.root, ".mission"));
    writeFileSync(workspace.file.path, text);
    const done = await repair(workspace);
    expect(readFileSync(join(workspace.root, done.saved)).equals(Buffer.from(text))).toBe(true);
    return { ...done, text: readFileSync(workspace.file.path, "utf8") };
  }

  it.each([
    ["a torn tail", `${WHOLE}{"hash`, 6],
    ["bytes that are no text", Buffer.concat([Buffer.from([0xff, 0, 0xfe, 10]), Buffer.from(WHOLE)]), 1],
    ["a line over the limit", `${WHOLE}${"x".repeat(3 << 20)}\n${LINES[0]}\n`, 6],
    ["a last event with a wrong seq", textOf([...LINES, lineAfter(LINES[4], { seq: 9 })]), 6],
    ["a torn line joined to a whole one", WHOLE.replace("\n", '\n{"hash":"ab'), 2],
    ["zeros after the last event", `${WHOLE.trimEnd()}\0\0\0`, 5],
    ["lone carriage returns", LINES.join("\r"), 1],
  ])("keeps every event, and saves every byte, of a file with %s", async (_, text, line) => {
    expect(await repaired(text)).toMatchObject({ text: WHOLE, dropped: [{ line }] });
  });

  it("replaces an edited line with the one that git has", () => {
    const repo = holding(WHOLE);
    repo.write(LEDGER, WHOLE.replace("two", "2"));
    repo.commit();
    expect(repo.mission("repair").stdout.replace(/\d+-\w*-/, "")).toBe(
      [
        "Saved the file as it was to .mission/local/saved/ledger.jsonl.",
        "Dropped line 2: its hash does not match its content.",
        "Brought back 1 event from git.",
        "The ledger is intact: 5 events.\n",
      ].join("\n"),
    );
    expect(repo.read(LEDGER)).toBe(WHOLE);
  });

  it("refuses when a parent is gone for good, until a person says to drop what descends from it", () => {
    const repo = holding(without(2));
    const { status, problems } = repo.json("repair");
    expect(status).toBe(2);
    expect(problems).toMatchObject([{ code: "missing-events", lines: [3, 4], hint: "mission repair --drop" }]);
    expect(problems[0].message).toContain("lines 3 to 4 (x.note 000004, x.note 000005)");
    expect(repo.sh("MISSION_AGENT=1 mission repair --drop").stderr).toContain("[human-only]");
    expect(repo.read(LEDGER)).toBe(without(2));

    const { saved, ...done } = repo.json("repair", "--drop");
    expect(done).toMatchObject({ status: 0, events: 2, by: "Ada", dropped: [{ line: 3 }, { line: 4 }] });
    expect(repo.read(saved)).toBe(without(2));
    const record = readdirSync(join(repo.root, ".mission/local/saved")).find((name) => name.endsWith("dropped.json"));
    expect(JSON.parse(repo.read(`.mission/local/saved/${record}`))).toMatchObject({ by: "Ada", saved });
    expect(repo.json("verify")).toMatchObject({ status: 0, events: 2 });
  });

  it("doesn't take a ledger in UTF-16 for junk", async () => {
    const repo = holding(Buffer.from(`\ufeff${WHOLE}`, "utf16le"), { git: false });
    await expect(repair(workspaceAt(repo.root))).rejects.toThrow(/line 1: it is in UTF-16/);
  });

  it("never drops a newer release's events", async () => {
    const text = `junk\n${WHOLE}${lineAfter(LINES[4], { type: "goal.split" })}\n`;
    const repo = holding(text, { git: false });
    await expect(repair(workspaceAt(repo.root), "Ada")).rejects.toMatchObject({
      problems: [{ code: "upgrade", line: 7 }],
    });
    expect(repo.read(LEDGER)).toBe(text);
  });
});
