import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { PI_PRICES } from "./harness.ts";
import { FIX, findingOf, HOSTS, smallMission } from "./small-mission.ts";

const ONE_TRY = { attemptsPerGap: 1, maxRetired: 1 };
/** Claude Code tells of a reset time only under a subscription. */
const SUBSCRIBED = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy-token-for-the-stand-in" };
const QUOTAS = [
  "429 Too Many Requests: rate limit exceeded. You've hit your usage limit, try again at 11:59 PM.",
  '{"type":"result","is_error":true,"api_error_status":429,"result":"rate limit"}',
  '{"type":"turn.failed","error":{"message":"usage limit"}}',
  '{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"429"}}',
].join("\n");

const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);

/** Claude Code has prices of its own, so its cost is compared with what it says of the same bill by itself. */
async function costOf(host, { input, cached, output }) {
  if (host === "codex") return undefined;
  if (host === "pi") {
    return expect.closeTo(
      (input * PI_PRICES.input + cached * PI_PRICES.cacheRead + output * PI_PRICES.output) / 1e6,
      9,
    );
  }
  const alone = await smallMission(host, { script: [{ text: "Hello.", usage: { input, cached, output } }] });
  const { stdout } = await alone.host(["--print", "--output-format", "json"], { input: "Hello?" });
  expect(JSON.parse(stdout).total_cost_usd).toBeGreaterThan(0);
  return expect.closeTo(JSON.parse(stdout).total_cost_usd, 9);
}

describe.each(HOSTS)("%s", (host) => {
  it("takes a failing repository to DONE, with a fresh context each sprint, and records the bill", async () => {
    const script = [
      { text: "A passing thought.", write: { path: "plan.txt", content: "Look at the operator.\n" } },
      "The sign in sum.mjs looks wrong.\nUNFINISHED",
      "QUESTION: Should it add or multiply?",
      FIX,
      { shell: "node sum.test.mjs" },
      "Fixed the sign.",
    ];
    const repo = await smallMission(host, { script });

    expect((await repo.run()).stdout).toContain("BLOCKED (question)");
    expect(repo.mission("hint", "Add them.", "--gap", "tests").status).toBe(0);
    const { status, stdout, stderr } = await repo.run();

    expect(status, stdout + stderr).toBe(0);
    expect(repo.git("show", "HEAD:sum.mjs")).toContain("a + b");
    expect(repo.git("status", "--porcelain")).toBe("");
    expect(repo.closes()).toMatchObject([
      { outcome: "done", unfinished: true, note: expect.stringContaining("looks wrong") },
      { question: "Should it add or multiply?" },
      { outcome: "done", note: "Fixed the sign." },
    ]);
    const [first, , second, answered, , afterCheck] = repo.model.requests;
    expect(first.text).toContain("## Your gap: tests");
    expect(second.text).toContain("> The sign in sum.mjs looks wrong.");
    expect(second.text).not.toContain("A passing thought.");
    expect(answered.text).toContain("Add them.");
    expect(afterCheck.latest).toContain("the sum is right");

    const usages = repo.closes().map(({ usage }) => usage);
    expect(sum(usages.map(({ tokens }) => tokens))).toBe(repo.model.billed.tokens);
    expect(usages[0].usd && sum(usages.map(({ usd }) => usd))).toEqual(await costOf(host, repo.model.billed));
  });
});

// Tests that mostly wait run their hosts side by side.

it("each waits out a 429 until its reset time, at no cost in tries", async () => {
  const waits = async (host) => {
    const repo = await smallMission(host, { mission: { policy: ONE_TRY }, env: host === "claude" ? SUBSCRIBED : {} });
    const work = [FIX];
    let resetsAt = null;
    repo.model.play(({ at }) => {
      // Later than the host's own retries last.
      resetsAt ??= new Date(at + (host === "pi" ? 25_000 : 8000));
      return at < resetsAt ? { error: "usage-limit", resetsAt } : work.shift();
    });

    const { status, stdout, stderr } = await repo.run();

    expect(status, stdout + stderr).toBe(0);
    expect(repo.outcomes()).toEqual(["aborted", "done"]);
    const late = Date.parse(repo.closes()[0].retryAt) - resetsAt;
    expect(late).toBeGreaterThanOrEqual(0);
    // Codex gives the time to the minute.
    expect(late).toBeLessThanOrEqual(host === "codex" ? 61_000 : 3000);
    expect(Date.parse(repo.events("plan.created")[1].ts)).toBeGreaterThanOrEqual(resetsAt.getTime());
  };
  await Promise.all(HOSTS.map(waits));
});

it.each([
  ["an overload", { error: "overloaded" }],
  ["a lost connection", { drop: true }],
])("each pauses after %s, and counts what came before it", async (_, reply) => {
  const pauses = async (host) => {
    const work = [FIX];
    const repo = await smallMission(host, { script: () => work.shift() ?? reply });

    const closed = await repo.sprint();

    expect(closed, JSON.stringify(closed)).toMatchObject({ outcome: "aborted", retryAt: expect.any(String) });
    expect(closed.usage.tokens, host).toBe(repo.model.billed.tokens);
  };
  await Promise.all(HOSTS.map(pauses));
});

it("each ends as agent-failing, with the causes, when its model doesn't exist and then its key is refused", async () => {
  const fails = async (host) => {
    const repo = await smallMission(host, { mission: { policy: { maxAborted: 2 } } });
    repo.model.play(() => ({ error: "no-model" }));
    await repo.sprint();
    repo.model.play(() => ({ error: "login" }));

    const { status, stdout } = await repo.run();

    expect(status, host).toBe(2);
    expect(stdout.replace(/\s+/g, " ")).toMatch(/agent-failing.*(401|invalid.*key)/i);
    expect(findingOf(repo.closes()[0], "agent-error").detail).toMatch(/reported: .*model/);
    expect(repo.closes().map(({ outcome, retryAt }) => [outcome, retryAt])).toEqual([
      ["aborted", undefined],
      ["aborted", undefined],
    ]);
  };
  await Promise.all(HOSTS.map(fails));
});

it("at the time limit, each fails and records its bill, unless it is sleeping through a 429", async () => {
  const policy = { sprintTimeout: "25s" };
  const hangs = async (host) => {
    const repo = await smallMission(host, {
      script: [{ shell: "cat quotas.md" }, { text: QUOTAS, shell: "ls" }, { hang: true }],
      files: { "quotas.md": `${QUOTAS}\n` },
      mission: { policy },
      // The bill is then in a private home.
      sandbox: true,
    });

    const closed = await repo.sprint();

    expect(repo.model.requests[1].latest).toContain("Too Many Requests");
    expect(repo.read(`.mission/local/sprints/${closed.sprint}/output.log`)).toContain("Too Many Requests");
    expect(closed, host).toMatchObject({ outcome: "failed", findings: [{ kind: "no-change" }, { kind: "timeout" }] });
    expect(closed.retryAt).toBeUndefined();
    expect(closed.usage).toEqual({ tokens: repo.model.billed.tokens, usd: await costOf(host, repo.model.billed) });
  };
  const sleeps = async () => {
    const script = [FIX, { error: "rate-limit", resetsAt: new Date(Date.now() + 3_600_000) }];
    const repo = await smallMission("codex", { script, mission: { policy } });

    expect(await repo.sprint()).toMatchObject({
      outcome: "aborted",
      retryAt: expect.any(String),
      findings: [{ kind: "agent-error", detail: expect.stringContaining("429") }],
      usage: { tokens: repo.model.billed.tokens },
    });
  };
  await Promise.all([...HOSTS.map(hangs), sleeps()]);
});

it("stops claude within a sprint once the dollars that are left are spent", async () => {
  const keepLooking = () => ({ shell: "ls", usage: { input: 20_000 } });
  const repo = await smallMission("claude", { script: keepLooking, mission: { budget: { usd: 0.5 } } });

  const { status, stdout } = await repo.run();

  expect(status).toBe(2);
  expect(stdout).toContain("The budget is spent");
  expect(repo.closes()).toMatchObject([
    { outcome: "failed", findings: [{ kind: "no-change" }, { detail: expect.stringContaining("maximum budget") }] },
  ]);
  const { usd } = repo.closes()[0].usage;
  expect(usd - usd / repo.model.requests.length).toBeLessThan(0.5);
});

it("waits when claude loses its connection in the middle of an answer", async () => {
  const repo = await smallMission("claude", { script: () => ({ text: "Half an ans", cut: true }) });

  const closed = await repo.sprint();

  expect(repo.read(`.mission/local/sprints/${closed.sprint}/output.log`)).toContain('"error":"server_error"');
  expect(closed).toMatchObject({ outcome: "aborted", retryAt: expect.any(String) });
});

it("counts the tokens of the agents that codex spawns", async () => {
  const call = (name, input) => ({ tool: { name, namespace: "multi_agent_v1", input } });
  const parent = [
    () => call("spawn_agent", { message: "Look around." }),
    ({ latest }) => call("wait_agent", { targets: [/"agent_id":"([^"]+)"/.exec(latest)[1]] }),
  ];
  const script = (request) =>
    request.text.includes("## Your gap") ? parent.shift()?.(request) : { text: "Looked.", usage: { input: 50_000 } };
  const repo = await smallMission("codex", { script, sandbox: true });

  const { usage } = await repo.sprint();

  expect(usage.tokens).toBeGreaterThan(50_000);
  expect(usage.tokens).toBe(repo.model.billed.tokens);
});

it("stops pi within a sprint at its share of the dollars", async () => {
  // The fourth reply passes the limit.
  const script = [...Array(4).fill({ shell: "ls", usage: { input: 20_000 } }), { hang: true }];
  const repo = await smallMission("pi", { script, mission: { budget: { usd: 0.2 } } });

  const closed = await repo.sprint();

  expect(closed).toMatchObject({ outcome: "failed", usage: { tokens: repo.model.billed.tokens } });
  expect(findingOf(closed, "agent-error").detail).toContain("its share of the budget");
  expect(closed.usage.usd).toBeGreaterThanOrEqual(0.2);
});

it("ends a host that gives its result and never exits, and the result counts", async () => {
  const lingers = async (host) => {
    const repo = await smallMission(host, { script: [FIX, "Fixed the sign."] });
    const program = join(repo.bin, host);
    writeFileSync(program, `${readFileSync(program, "utf8").replace("exec ", "")}sleep 600\n`);

    expect(await repo.sprint(), host).toMatchObject({
      outcome: "done",
      note: "Fixed the sign.",
      usage: { tokens: repo.model.billed.tokens },
    });
  };
  await Promise.all(HOSTS.map(lingers));
});
