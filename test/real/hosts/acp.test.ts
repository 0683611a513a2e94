import { describe, expect, it } from "vitest";
import { ACP, allowedBy, FIX, findingOf, smallMission } from "./small-mission.ts";

const OTHER = { "other.mjs": 'console.log("the other" + " ran");\n' };
const missionOf = (host, more) => ({ agent: ACP[host], ...more });

describe.each(Object.keys(ACP))("%s", (host) => {
  it("finishes a mission within what is allowed, and names what was refused", async () => {
    const agent = { ...ACP[host], allow: ["node other.mjs allowed"] };
    const repo = await smallMission(host, { files: OTHER, mission: { agent, budget: { tokens: 1e6 } } });
    repo.model.play([
      { shell: "node other.mjs" },
      { write: { path: `${repo.root}/outside.txt`, content: "x\n" } },
      { shell: "node other.mjs allowed" },
      FIX,
      { shell: "node sum.test.mjs" },
      "Fixed the sign.",
    ]);

    const { status, stdout, stderr } = await repo.run();

    expect(status, stdout + stderr).toBe(0);
    expect(stdout + stderr).toContain("lower bound");
    expect(repo.git("show", "HEAD:sum.mjs")).toContain("a + b");
    expect(repo.has("outside.txt")).toBe(false);
    const [first, , afterRefusals, afterAllowed, , afterCheck] = repo.model.requests;
    expect(first.text).toContain("## Your gap: tests");
    expect(afterRefusals.text).not.toContain("the other ran");
    expect(afterAllowed.latest).toContain("the other ran");
    expect(afterCheck.latest).toContain("the sum is right");

    expect(repo.closes()).toMatchObject([{ outcome: "done", landed: true, note: "Fixed the sign." }]);
    const [closed] = repo.closes();
    expect(findingOf(closed, "denied").commands).toContain("node other.mjs");
    expect(allowedBy(closed)).toEqual({ ...agent, allow: ["node other.mjs allowed", "node other.mjs"] });
    expect(closed.usage.tokens).toBeGreaterThan(0);
    expect(closed.usage.tokens).toBeLessThanOrEqual(repo.model.billed.tokens);
    expect(closed.usage.usd > 0).toBe(host === "opencode");
  });

  it("blocks with the host's message when the key is refused", async () => {
    const script = () => ({ error: "login" });
    const repo = await smallMission(host, { script, mission: missionOf(host, { policy: { maxAborted: 1 } }) });

    const { status, stdout } = await repo.run();

    expect(status).toBe(2);
    expect(stdout.replace(/\s+/g, " ")).toMatch(/agent-failing.*(invalid x-api-key|API key not valid)/);
    expect(repo.closes().map(({ outcome, retryAt }) => [outcome, retryAt])).toEqual([["aborted", undefined]]);
  });
});

it("opencode hands its sprint to the next agent at a rate limit", async () => {
  const agent = [ACP.opencode, `echo '${FIX.write.content}' > sum.mjs`];
  // It retries a few times first, as soon as Retry-After lets it.
  const script = () => ({ error: "rate-limit", resetsAt: new Date(Date.now() + 500) });
  const repo = await smallMission("opencode", { script, mission: { agent } });

  const { status, stdout, stderr } = await repo.run();

  expect(status, stdout + stderr).toBe(0);
  expect(repo.closes()).toMatchObject([{ outcome: "aborted", retryAt: expect.any(String) }, { landed: true }]);
});

it("gemini waits out a rate limit", async () => {
  // It gives up at once on a daily quota. On any other 429 it first retries for minutes.
  const repo = await smallMission("gemini", { script: [{ error: "usage-limit" }, FIX], mission: missionOf("gemini") });

  const { status, stdout, stderr } = await repo.run();

  expect(status, stdout + stderr).toBe(0);
  expect(repo.closes()).toMatchObject([{ outcome: "aborted", retryAt: expect.any(String) }, { landed: true }]);
  expect(repo.events("plan.created")[1].ts >= repo.closes()[0].retryAt).toBe(true);
});

it("each is cancelled when it goes silent, and its work so far is measured", async () => {
  const goesSilent = async (host) => {
    const mission = missionOf(host, { policy: { sprintTimeout: "45s" } });
    const repo = await smallMission(host, { script: [FIX, { hang: true }], mission });

    const closed = await repo.sprint();

    expect(closed, host).toMatchObject({ outcome: "failed", landed: true, findings: [{ kind: "timeout" }] });
    expect(repo.git("show", "HEAD:sum.mjs")).toContain("a + b");
    // Only an agent that was asked to stop answers its prompt.
    expect(repo.read(`.mission/local/sprints/${closed.sprint}/output.log`)).toContain('"stopReason"');
  };
  await Promise.all(Object.keys(ACP).map(goesSilent));
});
