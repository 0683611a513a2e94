import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileStore, fold, openMission } from "@mission-ledger/engine";
import { Home } from "@mission-ledger/project/home/home";
import { verify } from "@mission-ledger/project/repair/verify";
import { expect, it } from "vitest";
import { LEDGER } from "./support/ledger-lines.ts";
import { project } from "./support/project.ts";

const MISSION = { mission: "Get it right", criteria: [{ id: "tests" }] };

/** A repository with an approved mission on main, and a branch `side` from there. */
async function repository() {
  const repo = project();
  const open = (root = repo.root) => openMission({ store: fileStore(join(root, LEDGER)) });
  const verified = () => {
    const workspace = new Home({ cwd: repo.root, now: () => new Date().toISOString(), isAgent: false });
    return verify(workspace.file, workspace);
  };
  const self = {
    ...repo,
    open,
    /** One commit for each note. */
    async note(...notes) {
      for (const data of notes) {
        expect((await (await open()).execute({ type: "emit", event: "x.note", data })).ok).toBe(true);
        repo.commit(data);
      }
    },
    on: (branch) => repo.git("switch", "--quiet", branch),
    /** The notes of a ledger that verifies, whose state is a fresh fold's, and that takes another event. */
    async notes() {
      expect(await verified()).toMatchObject({ tornBytes: 0, warnings: [] });
      const mission = await open();
      const events = await mission.events();
      expect(await mission.state()).toEqual(fold(events));
      expect((await mission.execute({ type: "emit", event: "x.after" })).ok).toBe(true);
      return events.flatMap(({ type, data }) => (type === "x.note" ? data : [])).sort();
    },
    async damage() {
      const { problems } = await verified().catch((error) => error);
      expect(problems).toMatchObject([{ code: "ledger-damaged", hint: "mission repair" }]);
      return problems[0].message;
    },
  };
  await (await open()).execute({ type: "approve", by: "Ada", mission: MISSION });
  repo.commit("Approve");
  repo.git("branch", "side");
  return self;
}

/** Both branches have moved on. It is on main. */
async function diverged() {
  const repo = await repository();
  repo.on("side");
  await repo.note("side 1", "side 2");
  repo.on("main");
  await repo.note("main 1");
  return repo;
}

const ALL = ["main 1", "side 1", "side 2"];

it("keeps both sides of a merge, in the same state either way round, and joins them with the next event", async () => {
  const repo = await diverged();
  repo.git("merge", "--no-edit", "side");
  const [text, state] = [repo.read(LEDGER), await (await repo.open()).state()];
  repo.on("side");
  repo.git("merge", "--no-edit", "main~");
  expect(repo.read(LEDGER)).not.toBe(text);
  expect(await (await repo.open()).state()).toEqual(state);
  const { heads } = repo.json("verify");
  expect(heads).toHaveLength(2);
  expect(await repo.notes()).toEqual(ALL);
  expect(repo.events().at(-1)).toMatchObject({ prev: heads, seq: 5 });
});

it.each([
  ["a rebase", "git rebase main side"],
  ["a squash", "git merge --squash side && git commit -m Squash"],
  ["a cherry-pick of every commit", "git cherry-pick main..side"],
  ["a stash popped after a merge", "git reset --soft HEAD~ && git stash && git merge side && git stash pop"],
])("keeps both sides through %s", async (_, script) => {
  const repo = await diverged();
  expect(repo.sh(script).status).toBe(0);
  expect(await repo.notes()).toEqual(ALL);
});

it("merges two branches that each began a ledger", async () => {
  const repo = await repository();
  repo.git("switch", "--quiet", "--create", "other", "main~");
  await repo.note("other");
  repo.git("merge", "--no-edit", "main");
  expect(repo.events().filter(({ prev }) => prev.length === 0)).toHaveLength(2);
  expect(await repo.notes()).toEqual(["other"]);
});

it("brings an event's ancestors along when only its commit is cherry-picked", async () => {
  const repo = await diverged();
  repo.git("cherry-pick", "side");
  expect(await repo.notes()).toEqual(ALL);
});

it("finds a parent that was left behind in a cherry-pick's conflict, even once its branch is deleted", async () => {
  const repo = await diverged();
  repo.write(".git/info/attributes", "ledger.jsonl merge=text\n");
  expect(repo.sh("git cherry-pick side").status).toBe(1);
  repo.write(LEDGER, repo.read(LEDGER).replace(/^([<=>]|.*"side 1").*\n/gm, ""));
  repo.commit("Pick");
  repo.git("branch", "-D", "side");
  expect(await repo.damage()).toMatch(/line 4: a parent of its event is missing/);
  expect(repo.json("repair")).toMatchObject({ status: 0, restored: 1, dropped: [] });
  expect(await repo.notes()).toEqual(ALL);
});

it("goes back to the earlier state when the newest ledger commit is reverted", async () => {
  const repo = await repository();
  await repo.note("kept", "undone");
  repo.git("revert", "--no-edit", "HEAD");
  expect(await repo.notes()).toEqual(["kept"]);
});

it("takes nothing out when an older ledger commit is reverted", async () => {
  const repo = await repository();
  await repo.note("1", "2", "3");
  expect(repo.sh("git revert --no-edit HEAD~2").stdout).toContain("nothing to commit");
  expect(await repo.notes()).toEqual(["1", "2", "3"]);
});

it("takes in another branch's ledger that is simply appended, after a merge that left it out", async () => {
  const repo = await diverged();
  expect(repo.sh(`git merge --no-edit -s ours side && git show side:${LEDGER} >> ${LEDGER}`).status).toBe(0);
  expect(await repo.notes()).toEqual(ALL);
});

it("gives a second worktree a ledger of its own, which merges back", async () => {
  const repo = await repository();
  const second = join(repo.home, "second");
  repo.git("worktree", "add", "--quiet", second, "side");
  expect(repo.json("-C", second, "events", "emit", "x.note", "--data", '"second"').status).toBe(0);
  await repo.note("first");
  repo.git("-C", second, "commit", "--all", "--message", "Second");
  expect(repo.git("-C", second, "status", "--porcelain")).toBe("");
  rmSync(join(second, LEDGER));
  expect(repo.json("-C", second, "repair")).toMatchObject({ status: 0, restored: 3 });
  repo.git("merge", "--no-edit", "side");
  expect(await repo.notes()).toEqual(["first", "second"]);
});

it("follows a switch between branches whose ledgers are equally long, with a warm cache", async () => {
  const repo = await repository();
  const running = await repo.open();
  for (const branch of ["side", "main"]) {
    repo.on(branch);
    repo.mission("stop", "--reason", branch);
    repo.commit();
  }
  const sizes = [];
  for (const branch of ["side", "main"]) {
    repo.on(branch);
    sizes.push(repo.read(LEDGER).length);
    expect((await running.state()).stops).toMatchObject([{ reason: branch }]);
    expect(repo.json("resume").events[0].data.frees).toEqual([repo.events("mission.stopped")[0].id]);
    repo.git("restore", ".");
  }
  expect(sizes[0]).toBe(sizes[1]);
});

it.each([true, false])("works under core.autocrlf (with its .gitattributes: %s)", async (hasAttributes) => {
  const repo = await repository();
  if (!hasAttributes) repo.git("rm", "--quiet", ".mission/.gitattributes");
  await repo.note("before");
  repo.git("config", "core.autocrlf", "true");
  rmSync(join(repo.root, LEDGER));
  repo.git("restore", ".");
  expect(repo.read(LEDGER).includes("\r\n")).toBe(!hasAttributes);
  await repo.note("after");
  expect(await repo.notes()).toEqual(["after", "before"]);
});

it.each(["merge", "diff3"])("mends a merge that ignored merge=union (conflict style %s)", async (style) => {
  const repo = await diverged();
  repo.write(".git/info/attributes", "ledger.jsonl merge=text\n");
  expect(repo.sh(`git -c merge.conflictStyle=${style} merge side`).status).toBe(1);
  const conflicted = repo.read(LEDGER);
  expect(await repo.damage()).toMatch(/line 3: it is a git conflict marker/);
  const { saved, dropped } = repo.json("repair");
  expect(dropped).toHaveLength(style === "merge" ? 3 : 4);
  expect(repo.read(saved)).toBe(conflicted);
  repo.commit("Merge");
  expect(await repo.notes()).toEqual(ALL);
});

it("notices a conflict that was settled by taking their side", async () => {
  const repo = await diverged();
  repo.write(".git/info/attributes", "ledger.jsonl merge=text\n");
  repo.sh(`git merge side; git checkout --theirs ${LEDGER}`);
  expect(await repo.damage()).toMatch(/lost 1 event that git's HEAD holds \(x.note \w{6}\)/);
  expect(repo.json("repair").restored).toBe(1);
  expect(await repo.notes()).toEqual(ALL);
});

it("mends a torn line that was committed and then merged", async () => {
  const repo = await diverged();
  appendFileSync(join(repo.root, LEDGER), '{"hash":"0123');
  repo.commit("After a crash");
  repo.git("merge", "--no-edit", "side");
  expect(await repo.damage()).toMatch(/line 4: it is not JSON/);
  expect(repo.json("repair").dropped).toEqual([{ line: 4, cause: "it is not JSON" }]);
  expect(await repo.notes()).toEqual(ALL);
});
