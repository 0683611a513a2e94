import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { memoryStore, openMission } from "../../../dist/lib/index.js";
import { openFolder } from "../../../dist/lib/runner.js";
import { has, night } from "../../../test/support/checkouts.ts";
import { enter } from "../../../test/support/nights.ts";
import { project, until } from "../../../test/support/project.ts";

const by = "Ada";
const makesItsGap = (_brief, { directory, gap }) => writeFileSync(join(directory, gap), "");
const codeOf = (call) =>
  call.then(
    () => "accepted",
    ({ problems }) => problems[0].code,
  );

async function opened(mission, options = {}) {
  const p = project({ mission, approve: false, files: { "test/check.sh": "true\n" } });
  enter(p);
  return { p, folder: await openFolder({ directory: p.root, ...options }) };
}

describe("openFolder", () => {
  it("takes a mission through a question, a finish and a second night, and shows what the CLI shows", async () => {
    const { p, folder } = await opened({ criteria: [has("a")], protect: ["test/**"] });
    const cli = (...args) => JSON.parse(p.mission(...args, "--json").stdout);
    await folder.approve({ by });
    p.write("draft.txt", "");
    const updates = [];
    const asked = await folder.run({ agent: () => ({ question: "Where?" }), onUpdate: (one) => updates.push(one) });
    expect(asked.cause).toBe("question");
    expect(updates).toContainEqual({ type: "measuring", criterion: "a" });
    expect(updates).toContainEqual({ type: "warning", text: expect.stringContaining("draft.txt") });
    const first = updates.find(({ type }) => type === "appended").events[0];
    expect(updates.flatMap(({ events = [] }) => events)).toEqual(await folder.events({ after: first.seq - 1 }));
    expect(await folder.status()).toStrictEqual(cli("status"));
    expect(await folder.why("a")).toStrictEqual(cli("why", "a"));
    expect(await codeOf(folder.finish())).toBe("unmet");

    await folder.hint({ by, gap: "a", text: "At the top" });
    expect((await folder.run({ agent: makesItsGap })).action).toBe("DONE");
    p.git("remote", "add", "origin", "git@example.com:ada/parser.git");
    p.git("remote", "add", "upstream", "https://example.com/team/parser");
    expect((await folder.finish()).commands[1]).toContain("--head ada:get-it-right ");
    expect(await folder.audit()).toEqual({ ...cli("audit"), ok: true });
    expect(await folder.report()).toMatch(/^<!doctype html>.*Get it right/s);

    p.write("test/check.sh", "true # from main\n");
    p.commit();
    expect(p.mission("reopen").stdout).toMatch(/Reopened main.*\n {2}test\/check.sh\n.*`mission baseline new`/s);
    expect([p.git("status", "--porcelain"), p.has(".mission/archive/main")]).toEqual(["", false]);
    expect(await codeOf(folder.reopen())).toBe("no-mission");
    p.writeMission({ criteria: [has("a"), has("b")], protect: ["test/**"] });
    expect(await codeOf(folder.approve({ by }))).toBe("pins-changed");
    await folder.approve({ by, newBaseline: true });
    expect((await folder.run({ agent: makesItsGap })).action).toBe("DONE");
    expect(await folder.status()).toMatchObject({ spent: { sprints: 3 }, hints: [{ text: "At the top" }] });

    const { name, codeBranch } = await folder.finish({ codeOnly: true });
    expect(
      p.git("log", "--format=", "--name-only", `${p.git("rev-list", "--max-parents=0", "HEAD")}..${codeBranch}`),
    ).not.toContain("mission");
    p.writeMission({ criteria: [has("c")] });
    expect(await codeOf(folder.reopen({ name }))).toBe("mission-exists");
  });

  it("pins a changed file again in another store, and archives that store's ledger", async () => {
    const { p, folder } = await opened({ criteria: [has("test")], protect: ["test/**"] }, { store: memoryStore() });
    await folder.approve({ by });
    p.write("test/check.sh", "true # changed\n");
    p.commit();
    expect((await folder.run()).cause).toBe("pins-changed");
    expect((await folder.approve({ by, newBaseline: true })).changes).toEqual(["test/check.sh: accepted as it is now"]);
    expect((await folder.run()).action).toBe("DONE");
    await folder.finish();
    expect(p.json("audit")).toMatchObject({ status: 0, events: (await folder.events()).length });
  });

  it("ends a working agent at `until`, and the next run starts from its work", async () => {
    const { folder } = await opened({ criteria: [has("a")] });
    await folder.approve({ by });
    // The time is up as soon as the agent has written something, however slow the machine is.
    const agent = (_brief, { directory, signal }) => {
      writeFileSync(join(directory, "half"), "done");
      vi.setSystemTime(Date.now() + 61_000);
      return new Promise((resolve) => signal.addEventListener("abort", () => resolve()));
    };
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    expect((await folder.run({ agent, until: new Date(Date.now() + 60_000) })).cause).toBe("until");
    const goesOn = (_brief, { directory }) =>
      writeFileSync(join(directory, "a"), readFileSync(join(directory, "half")));
    expect((await folder.run({ agent: goesOn })).action).toBe("DONE");
  });
});

describe("a mission with no files", () => {
  const mission = { mission: "Count down", criteria: [{ id: "left", target: "== 0" }] };
  const note = (writer, n) => writer.execute({ type: "emit", event: "x.note", data: { n } });

  it("has the views", async () => {
    const counted = await openMission({ store: memoryStore() });
    await counted.execute({ type: "approve", by, mission });
    let left = 2;
    await counted.run({ measure: () => [{ criterion: "left", value: left }], agent: () => ({ usd: left-- }) });
    expect(await counted.status()).toMatchObject({ step: { action: "DONE" }, spent: { usd: 3 } });
    expect([(await counted.why("left")).kind, (await counted.audit()).ok]).toEqual(["gap", true]);
    expect(await counted.report({ format: "md" })).toContain("Count down");
    expect(await codeOf(counted.why("right"))).toBe("unknown-id");
  });

  it("reads only what is new, and follows another writer", async () => {
    const [store, stop, followed] = [memoryStore(), new AbortController(), []];
    let linesRead = 0;
    const read = (cursor, onLine) => store.read(cursor, (line) => onLine(line, linesRead++));
    const [writer, reader] = [await openMission({ store }), await openMission({ store: { ...store, read } })];
    for (let n = 0; n < 100; n++) await note(writer, n);
    const { seq: after } = await reader.status();
    await note(writer, 100);
    linesRead = 0;
    expect((await reader.events({ after })).map(({ data }) => data.n)).toEqual([100]);
    const following = (async () => {
      for await (const { data } of reader.follow({ after, signal: stop.signal })) followed.push(data.n);
    })();
    await until(() => followed.length === 1);
    await note(writer, 101);
    await until(() => followed.length === 2);
    stop.abort();
    await following;
    expect(followed).toEqual([100, 101]);
    expect(linesRead).toBeLessThan(10);
    expect(await reader.events({ after: 50 })).toEqual((await writer.events()).slice(50));
  });
});

it("runs the shell loop through a rate limit to DONE, and leaves the ledger committed", () => {
  const limited = `node -p 'JSON.stringify({ retryAt: new Date(Date.now() + 2000) })' >"$MISSION_RESULT"`;
  // The limit lasts until the loop has had to wait for it.
  const p = night({ agent: `if grep -q WAIT "$OUT/said"; then touch done; else ${limited}; exit 1; fi` });
  const script = fileURLToPath(new URL("../../../examples/shell-loop/loop.sh", import.meta.url));
  const loop = () => p.sh(`sh "${script}" 2>"$OUT/said"`);
  expect(loop()).toMatchObject({ status: 0, stdout: expect.stringContaining("DONE") });
  expect([new Set(p.outcomes()), p.git("status", "--porcelain")]).toEqual([new Set(["aborted", "done"]), ""]);
  p.mission("stop");
  expect([loop().status, p.git("status", "--porcelain")]).toEqual([2, ""]);
});
