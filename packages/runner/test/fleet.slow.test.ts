import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fileStore, openMission } from "../../../dist/lib/index.js";
import { missionFolder, openFolder } from "../../../dist/lib/runner.js";
import { has } from "../../../test/support/checkouts.ts";
import { withRemote } from "../../../test/support/fleet.ts";
import { enter } from "../../../test/support/nights.ts";
import { project } from "../../../test/support/project.ts";

const by = "Ada";
const codeOf = (call) =>
  call.then(
    () => "accepted",
    ({ problems }) => problems[0].code,
  );

/** Two clones, `one` and `two`, on one ledger that neither holds. */
async function fleet({ remote, criteria = [has("a"), has("b")], policy }) {
  const p = withRemote(project({ mission: { criteria, policy }, approve: false }));
  enter(p);
  const ledger = join(p.out, "ledger.jsonl");
  const [one, two] = await Promise.all(
    [p.root, p.other].map((directory) => openFolder({ directory, remote, store: fileStore(ledger) })),
  );
  await one.approve({ by });
  const paid = [];
  const agent = (_brief, { directory, gap }) => {
    paid.push(gap);
    writeFileSync(join(directory, gap), "");
  };
  /** Runs until a sprint has closed. */
  const oneSprint = (folder, work = agent) => {
    const stop = new AbortController();
    const onUpdate = ({ events = [] }) => events.some(({ type }) => type === "sprint.closed") && stop.abort();
    return folder.run({ agent: work, signal: stop.signal, onUpdate });
  };
  return { p, ledger, one, two, paid, agent, oneSprint };
}

describe("two clones on one ledger, with no remote", () => {
  it("blocks the one that lacks the work until it has pulled, and pushes nothing", async () => {
    const { p, one, two, paid, agent, oneSprint } = await fleet({});
    const refs = p.inRemote("for-each-ref");
    await oneSprint(one);
    const { seq } = await one.status();
    // To have fetched the commit is not to have it on the branch.
    p.inOther("fetch", "--quiet", p.root, "main");
    expect((await two.run({ agent })).cause).toBe("diverged");
    expect([await codeOf(two.assess()), await codeOf(two.approve({ by }))]).toEqual(["diverged", "diverged"]);
    expect(await two.status()).toMatchObject({ seq, step: { cause: "diverged" } });

    p.inOther("merge", "--quiet", "FETCH_HEAD");
    expect((await two.run({ agent })).action).toBe("DONE");
    expect([paid, p.inRemote("for-each-ref"), (await one.tick()).cause]).toEqual([["a", "b"], refs, "diverged"]);
    await one.approve({ by, newBaseline: true });
    expect((await one.tick()).action).toBe("ASSESS");
  });

  it("takes neither the person's squash nor their reset for that, even once git has forgotten the commits", async () => {
    const { p, one, two, agent } = await fleet({});
    const start = p.git("rev-parse", "HEAD");
    await one.run({ agent });
    p.git("reset", "--soft", start);
    p.commit("All of it");
    p.git("reflog", "expire", "--expire=now", "--all");
    p.git("gc", "--quiet", "--prune=now");
    p.inOther("pull", "--quiet", p.root, "main");
    expect([(await one.tick()).action, (await two.tick()).action]).toEqual(["DONE", "DONE"]);
    p.git("reset", "--hard", start);
    expect((await one.tick()).action).toBe("ASSESS");
  });
});

it("takes a ledger that came with the branch at its word, in a clone of squashed work", async () => {
  const p = project({ mission: { criteria: [has("a")], agent: "touch a" } });
  p.mission("run");
  p.git("switch", "--quiet", "--orphan", "squashed");
  p.git("checkout", "main", "--", ".");
  p.write("more", "");
  p.commit("All of it, and more");
  const clone = `git clone -q --no-local --single-branch . "$OUT/clone" && mission tick -C "$OUT/clone"`;
  expect(p.sh(clone).stdout).toMatch(/^ASSESS/);
});

describe("two clones and a remote", () => {
  const remote = "origin";

  it("share landed and kept work, and land on what the person pushes or takes away meanwhile", async () => {
    const { p, one, two, paid, agent, oneSprint } = await fleet({ remote });
    p.inRemote("config", "receive.denyNonFastForwards", "true");
    await oneSprint(one);
    // It breaks `a`, so it is kept aside.
    await oneSprint(two, (_brief, { directory }) => renameSync(join(directory, "a"), join(directory, "half")));
    expect(p.remoteClonePasses("test -e a && test ! -e half")).toBe(true);
    const finishing = (_brief, { directory }) => {
      renameSync(join(directory, "half"), join(directory, "b"));
      writeFileSync(join(directory, "a"), "");
      writeFileSync(join(p.other, "theirs"), "");
      p.inOther("add", "theirs");
      p.inOther("commit", "--quiet", "--message", "Meanwhile");
      p.inOther("push", "--quiet");
    };
    expect((await one.run({ agent: finishing })).action).toBe("DONE");
    expect(p.remoteClonePasses("test -e a && test -e b && test -e theirs")).toBe(true);

    // The other clone never fetched the commit that the person now takes off.
    p.inRemote("update-ref", "refs/heads/main", "main^");
    expect((await two.run({ agent })).action).toBe("DONE");
    expect((await one.run({ agent })).action).toBe("DONE");
    expect([paid, p.git("rev-parse", "HEAD")]).toEqual([["a", "b"], p.inRemote("rev-parse", "main")]);

    p.commit("Only here");
    p.inOther("commit", "--quiet", "--allow-empty", "--message", "Only there");
    p.inOther("push", "--quiet");
    expect(await one.run({ agent })).toMatchObject({ cause: "diverged", hint: "git pull --no-rebase origin main" });
  });

  it("work side by side, and each sprint lands once", async () => {
    const gaps = ["a", "b", "c", "d"];
    const { p, one, two, paid, agent } = await fleet({ remote, criteria: gaps.map(has), policy: { parallel: 4 } });
    const ends = await Promise.all([one, two].map((folder) => folder.run({ agent })));
    expect([ends.map(({ action }) => action), paid.toSorted()]).toEqual([["DONE", "DONE"], gaps]);
    expect([p.remoteClonePasses("ls a b c d"), (await one.audit()).ok]).toEqual([true, true]);
  });

  it("pay once for work whose push is refused, and nothing where the remote or a hook is wrong", async () => {
    const { p, one, two, paid, agent } = await fleet({ remote, criteria: [has("a")] });
    expect(await codeOf((await openFolder({ directory: p.root, remote: "upstream" })).run({ agent }))).toBe(
      "no-remote",
    );
    writeFileSync(join(p.root, ".git/hooks/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    expect(await codeOf(one.run({ agent }))).toBe("commit-refused");
    rmSync(join(p.root, ".git/hooks/pre-commit"));

    p.remoteHook("pre-receive", "! grep -q refs/heads/ || { echo The branch is frozen; exit 1; }");
    expect((await one.run({ agent })).reason).toContain("The branch is frozen");
    expect(p.has("a")).toBe(false);
    rmSync(join(p.remote, "hooks/pre-receive"));
    expect((await two.run({ agent })).action).toBe("DONE");
    expect((await one.run({ agent })).action).toBe("DONE");
    expect([paid, p.remoteClonePasses("test -e a")]).toEqual([["a"], true]);
  });

  it("hold the ledger too, if it is the folder's own", async () => {
    const p = withRemote(project({ mission: { criteria: [has("a")], agent: "touch a" } }));
    enter(p);
    expect((await (await openFolder({ directory: p.root, remote })).run()).action).toBe("DONE");
    const other = await openFolder({ directory: p.other, remote });
    expect((await other.run()).action).toBe("DONE");
    await other.finish();
    expect(p.remoteClonePasses("test -e a && mission audit && test -d .mission/archive/main")).toBe(true);
  });

  it.each(["pre-receive", "post-receive"])(
    "go on from a worker that is killed at %s, once its sprint expires",
    async (hook) => {
      const { p, ledger, paid, agent } = await fleet({ remote });
      const library = new URL("../../../dist/lib/", import.meta.url);
      const program = `
      const [{ fileStore }, { runMission }] = await Promise.all(["index", "runner"].map((one) => import("${library}" + one + ".js")));
      const agent = async (_, { directory, gap }) => (fs.writeFileSync(directory + "/" + gap, "first"), { usd: 2 });
      await runMission({ directory: ".", store: fileStore("${ledger}"), remote: "origin", agent });`;
      const worker = spawn(process.execPath, ["--input-type=module", "--eval", `import fs from "node:fs";${program}`], {
        cwd: p.root,
        env: p.env,
      });
      p.killAtPush(hook, worker.pid);
      expect(await once(worker, "exit")).toEqual([null, "SIGKILL"]);
      expect([p.remoteClonePasses("test -e a"), existsSync(join(p.other, "a"))]).toEqual([
        hook === "post-receive",
        false,
      ]);

      const later = await openMission({ store: fileStore(ledger), now: () => new Date(Date.now() + 3_600_000) });
      expect((await later.run({ workspace: missionFolder(p.other, { remote }), agent })).action).toBe("DONE");
      expect([paid, readFileSync(join(p.other, "a"), "utf8"), (await later.state()).spent.usd]).toEqual([
        ["b"],
        "first",
        2,
      ]);
      expect([p.remoteClonePasses("test -e a && test -e b"), (await later.audit()).ok]).toEqual([true, true]);
    },
  );
});
