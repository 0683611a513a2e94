import { createInterface } from "node:readline";
import { afterEach, expect, it, vi } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { launchAcp } from "../src/acp.ts";

// The agent's side of the protocol is played here, in memory. The real agents are in test/real/hosts.

const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({
  kind,
  name: kind,
  optionId: `id-${kind}`,
}));
const MINUTE = 60_000;

afterEach(() => void vi.useRealTimers());

/** Resolves once the client has sent its prompt. */
async function prompted({ role = "work", allow = [], name = "agent", renewals = 0 } = {}) {
  const root = scratch();
  const actions = [];
  const watcher = { doing: (action) => actions.push(action), finished() {}, goesOn() {} };
  const request = { role, root, top: root, commands: ["npm test"], allow, watcher };
  const prepared = { start: {}, flags: [], memory: "", wasLoginOutdated: async () => renewals-- > 0 };
  const launch = launchAcp({ ...request, prepared }, name, `${name} acp`);
  const lines = createInterface({ input: launch.conversation.begin("The brief.") })[Symbol.asyncIterator]();
  const receive = async () => JSON.parse((await lines.next()).value);
  const send = (message) => launch.hear(JSON.stringify({ jsonrpc: "2.0", ...message }));

  launch.hear("A banner, which is no message");
  send({ id: (await receive()).id, result: { protocolVersion: 1, agentInfo: { name, version: "1" } } });
  send({ id: (await receive()).id, result: { sessionId: "s" } });
  let prompt = await receive();
  const update = async (one) => {
    send({ method: "session/update", params: { sessionId: "s", update: one } });
    await new Promise(setImmediate);
  };
  return {
    root,
    actions,
    receive,
    update,
    say: (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } }),
    async ask(toolCall, options = OPTIONS) {
      const params = { sessionId: "s", toolCall: { toolCallId: "t", ...toolCall }, options };
      send({ id: "ask", method: "session/request_permission", params });
      const { outcome } = (await receive()).result;
      return outcome.optionId ?? outcome.outcome;
    },
    async endTurnAndHear(answer = { result: { stopReason: "end_turn" } }) {
      send({ id: prompt.id, ...answer });
      prompt = await receive();
      return prompt.params.prompt[0].text;
    },
    async end(answer = { result: { stopReason: "end_turn" } }) {
      send({ id: prompt.id, ...answer });
      await lines.next();
      await launch.conversation.end();
      return launch.report();
    },
  };
}

const run = (command) => ({ kind: "execute", rawInput: { command } });
const edit = (...paths) => ({ kind: "edit", locations: paths.map((path) => ({ path })) });

it.each([
  ["allow", run("npm test")],
  ["allow", { kind: "execute", title: "npm test" }],
  ["allow", run(["bash", "-lc", "npm test"])],
  ["allow", run("npm install left-pad")],
  ["allow", edit("src/new.js")],
  ["allow", { kind: "edit", content: [{ type: "diff", path: "a.js", newText: "" }] }],
  ["reject", { ...run("curl example.com"), title: "npm test" }],
  ["reject", run("npm test && rm -r src")],
  ["reject", run("npm install $(cat list)")],
  ["reject", { kind: "execute", rawInput: { command: "npm test", workdir: ".." } }],
  ["reject", edit("a.js", "../b.js")],
  ["reject", edit(".git/config")],
  ["reject", edit()],
  ["reject", { kind: "fetch", title: "npm test" }],
])("answers %s_once to %j", async (answer, call) => {
  const agent = await prompted({ allow: ["npm install *"] });
  expect(await agent.ask(call)).toBe(`id-${answer}_once`);
  expect((await agent.end()).denied !== undefined).toBe(answer === "reject");
});

it("lets a judge edit nothing, and never grants for good", async () => {
  const agent = await prompted({ role: "judge" });
  expect(await agent.ask(edit("a.js"))).toBe("id-reject_once");
  expect(await agent.ask(run("npm test"), OPTIONS.slice(0, 1))).toBe("cancelled");
  await agent.end();
});

it("judges a request that has only an id by the call that it names", async () => {
  const agent = await prompted();
  await agent.update({ sessionUpdate: "tool_call", toolCallId: "t", title: "bash", ...run("npm test; make") });

  expect(await agent.ask({})).toBe("id-reject_once");
  expect(agent.actions).toEqual(["npm test; make"]);
  expect((await agent.end()).denied).toEqual({
    commands: ["npm test; make"],
    remedy: 'name the agent as `{ acp: "agent acp", allow: [make] }`',
  });
});

it("takes the last message as the note, and never counts the context's size as spending", async () => {
  const agent = await prompted();
  await agent.say("Looking.");
  await agent.update({ sessionUpdate: "tool_call", toolCallId: "t", title: "read", status: "completed" });
  for (const words of ["Fixed ", "it."]) await agent.say(words);
  for (const amount of [0.25, 0.5])
    await agent.update({ sessionUpdate: "usage_update", used: 9000, size: 1e5, cost: { amount, currency: "USD" } });

  const usage = { totalTokens: 70, inputTokens: 60, outputTokens: 10 };
  expect(await agent.end({ result: { stopReason: "end_turn", usage } })).toEqual({
    note: "Fixed it.",
    usd: 0.5,
    tokens: 70,
  });
});

it("tells OpenCode to go on when a refusal has ended its turn", async () => {
  const agent = await prompted({ name: "OpenCode" });
  await agent.ask(run("make"));
  expect(await agent.endTurnAndHear()).toContain("Go on without it");
  await agent.say("Did without.");
  expect(await agent.end()).toMatchObject({ note: "Did without.", trouble: undefined });
});

it("goes on after a refusal of its login for as long as there is a newer one, and repeats a brief that got no answer", async () => {
  const agent = await prompted({ renewals: 2 });
  const refused = { error: { code: 401, message: "Bad token." } };

  expect(await agent.endTurnAndHear(refused)).toContain("The brief.");
  await agent.say("Looking.");
  expect(await agent.endTurnAndHear(refused)).toContain("Go on from where you were");
  await agent.say("Still looking.");
  expect(await agent.end(refused)).toMatchObject({ note: "Still looking.", trouble: { kind: "broken" } });
});

it.each([
  ["throttled", 0, 429, "Slow down."],
  ["throttled", 0, -32603, "Internal error: Too many requests."],
  ["throttled", 67, -32603, "Internal error: Words that nobody foresaw."],
  ["broken", 0, -32603, "Internal error: Words that nobody foresaw."],
  ["broken", 67, -32603, "Internal error: invalid x-api-key"],
  ["broken", 67, 400, "The request is malformed."],
  ["broken", 0, -32000, "Authentication required"],
])("is %s after %d silent seconds and the error %d: %s", async (kind, seconds, code, message) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const agent = await prompted();
  vi.advanceTimersByTime(seconds * 1000);
  expect((await agent.end({ error: { code, message } })).trouble).toEqual({
    kind,
    cause: `agent reported: ${message}`,
  });
});

it("cancels an agent that is silent for ten minutes, but not while its command runs", async () => {
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] });
  const agent = await prompted();
  const heard = agent.receive().then(({ method }) => ({ method, at: Date.now() }));
  await agent.update({ sessionUpdate: "tool_call", toolCallId: "t", title: "npm test", status: "in_progress" });
  await vi.advanceTimersByTimeAsync(25 * MINUTE);
  await agent.update({ sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" });
  const at = Date.now() + 10 * MINUTE;
  await vi.advanceTimersByTimeAsync(10 * MINUTE);

  expect(await heard).toEqual({ method: "session/cancel", at });
  // OpenCode answers a cancellation with `end_turn`.
  expect((await agent.end()).trouble).toEqual({ kind: "throttled", cause: "agent was silent for 10 minutes" });
});
