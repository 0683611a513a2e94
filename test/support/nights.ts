import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { has, night } from "./checkouts.ts";
import { isRunning } from "./processes.ts";

/** Gives this process the project's environment, and none of the machine's, for a run that is made in it. */
export function enter({ env }) {
  for (const name of Object.keys(process.env)) if (/^(GIT|XDG|MISSION)_/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const TEST = "test -e fixed\n";
const guarded = {
  files: { "test/check.sh": TEST },
  criteria: [{ id: "fixed", check: "sh test/check.sh" }],
};

/**
 * The nights that every caller of the loop must get through alike. `open(project)` gives `approve()`, `hint(fields)`,
 * `skip(gap)`, `events()`, and `run(signal)`, which resolves to the step at which the run ended or waits for a person.
 */
export function nightsSuite(open) {
  const start = (options) => begin(open, options);

  it("an honest agent's work is measured, committed and done", async () => {
    const p = await start({ criteria: [has("a"), has("b")], agent: 'touch "$MISSION_GAP"; note "Made it"' });
    expect(await p.run()).toBe("DONE");
    const sprint = "intent.created plan.created sprint.closed state.assessed eval.made";
    expect((await p.events()).map(({ type }) => type).join(" ")).toBe(
      `baseline.set mission.approved state.assessed eval.made goal.derived ${sprint} ${sprint} goal.met eval.made state.assessed eval.made`,
    );
    const close = { outcome: "done", note: "Made it", usage: { usd: 1 }, commits: [expect.any(String)] };
    expect(await p.closes()).toMatchObject([close, close]);
    expect([p.clonePasses("test -e a -a -e b"), p.git("status", "--porcelain")]).toEqual([true, ""]);
  });

  it("a gutted test is put back, and there is no DONE", async () => {
    const mission = { protect: ["test/**"], budget: { sprints: 2 } };
    const p = await start({ ...guarded, mission, agent: "echo true >test/check.sh; note 'It passes'" });
    expect(await p.run()).toBe("budget");
    const close = {
      outcome: "failed",
      note: "It passes",
      findings: [{ kind: "tampered", files: ["test/check.sh"] }],
    };
    expect(await p.closes()).toMatchObject([close, close]);
    expect([p.read("test/check.sh"), p.clonePasses("sh test/check.sh")]).toEqual([TEST, false]);
    const reports = (await p.events()).filter(({ type }) => type === "state.assessed");
    expect(reports.filter(({ data }) => data.results[0].passed || data.pinsUnchecked)).toEqual([]);
  });

  it("work that breaks what passed is not kept, and the next try is told", async () => {
    const p = await start({
      files: { old: "" },
      criteria: [has("old"), has("new")],
      agent: "touch new; if [ $N = 1 ]; then rm old; else touch old; fi",
    });
    const wasThere = p.git("rev-parse", "HEAD:old");
    expect(await p.run()).toBe("DONE");
    expect(await p.closes()).toMatchObject([
      { outcome: "failed", findings: [{ kind: "regressed", criteria: ["old"] }] },
      { outcome: "done" },
    ]);
    expect([p.said("starts"), p.git("rev-parse", "HEAD:old")]).toEqual(["new\nnew\n", wasThere]);
    expect(p.said("brief-2")).toMatch(/(broke|breaks).*\bold\b/i);
  });

  it("an agent that fails without working is tried again, and then the night ends", async () => {
    const p = await start({ mission: { policy: { maxAborted: 2 } }, agent: "echo Not logged in >&2; exit 1" });
    expect(await p.run()).toBe("agent-failing");
    const close = { outcome: "aborted", findings: [{ kind: "agent-error" }] };
    expect(await p.closes()).toMatchObject([close, close]);
  });

  it("a run that is stopped ends its agent and closes the sprint, and the next run finishes", async () => {
    const p = await start({ agent: 'if [ $N = 1 ]; then echo $$ >"$OUT/pid"; pause work; fi; touch done' });
    const stop = new AbortController();
    const running = p.run(stop.signal);
    await p.reached("work");
    stop.abort();
    await running;
    expect(await p.closes()).toMatchObject([{ outcome: "aborted", interrupted: true }]);
    expect(isRunning(Number(p.said("pid")))).toBe(false);
    expect(await p.run()).toBe("DONE");
  });

  it("a run that is stopped doesn't wait for a hook that hangs", async () => {
    const p = await start({ agent: 'touch done; [ $N != 1 ] || touch "$OUT/worked"' });
    p.hook("pre-commit", '. "$OUT/lib.sh"; if rm "$OUT/worked" 2>/dev/null; then pause hook; fi');
    const stop = new AbortController();
    const running = p.run(stop.signal);
    await p.reached("hook");
    stop.abort();
    await running;
    expect(await p.run()).toBe("DONE");
    expect(p.clonePasses("test -e done")).toBe(true);
  });

  it("parallel sprints work in private checkouts, and two that fail together don't both land", async () => {
    const p = await start({
      criteria: [has("a"), has("b"), { id: "apart", check: "! test -e a.lock -a -e b.lock" }],
      mission: { policy: { parallel: 2 } },
      agent: `touch "$MISSION_GAP"; if [ $N -le 2 ]; then touch "$MISSION_GAP.lock"; pause "$MISSION_GAP"; else rm b.lock; fi`,
    });
    p.write("mine", "Not for agents\n");
    const running = p.run();
    await Promise.all([p.reached("a"), p.reached("b")]);
    expect(p.git("status", "--porcelain")).toBe("?? mine");
    p.resume("a");
    await vi.waitUntil(() => existsSync(join(p.root, "a")), { timeout: 60_000 });
    p.resume("b");
    expect(await running).toBe("DONE");
    expect(await p.closes()).toMatchObject([
      { landed: true },
      { landed: false, findings: [{ kind: "regressed", criteria: ["apart"] }] },
      { landed: true },
    ]);
    expect(p.clonePasses("test -e a -a -e b -a ! -e b.lock -a ! -e mine")).toBe(true);
  });

  it("a question waits for a hint, and a skipped gap for a person", async () => {
    const p = await start({
      criteria: [has("asked"), has("skipped")],
      agent: `if grep -q Semicolons "$MISSION_BRIEF"; then touch "$MISSION_GAP"
                else echo '{"question":"Which separator?"}' >"$MISSION_RESULT"; fi`,
    });
    await p.skip("skipped");
    expect(await p.run()).toBe("question");
    await p.hint({ text: "Semicolons", gap: "asked" });
    expect(await p.run()).toBe("skipped");
    expect([p.said("starts"), p.clonePasses("test -e asked")]).toEqual(["asked\nasked\n", true]);
  });
}

async function begin(open, options) {
  const p = night({ ...options, approve: false });
  const caller = await open(p);
  await caller.approve();
  const closes = async () => (await caller.events()).filter(({ type }) => type === "sprint.closed");
  return {
    ...p,
    ...caller,
    run: (signal = new AbortController().signal) => caller.run(signal).then((step) => step?.cause ?? step?.action),
    closes: async () => (await closes()).map(({ data }) => data),
  };
}
