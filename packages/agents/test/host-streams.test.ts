import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { claude as claudePreset } from "../src/claude.ts";
import { codex as codexPreset } from "../src/codex.ts";
import { troubleOf } from "../src/host-output.ts";
import { pi as piPreset } from "../src/pi.ts";

// The events have the shapes that the pinned hosts printed against the stand-in model, less the fields that are not read.

const NOW = new Date(2027, 0, 5, 14, 0);
const later = (seconds) => new Date(NOW.getTime() + seconds * 1000).toISOString();
const QUOTA_WORDS = "429 rate limit: you have hit your usage limit, try again at 3:00 PM";
const NOISE = ["", "Warning: 429 rate limit", "null", "[]", '{"type":"news"}', '{"type":"result","is_err'];

let home = "";
beforeEach(() => {
  home = scratch();
  vi.useFakeTimers({ now: NOW, toFake: ["Date"] });
  for (const name of ["CLAUDE_CONFIG_DIR", "CODEX_HOME"]) vi.stubEnv(name, home);
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** What the watcher was last told. */
let told = {};

function reportOf(preset, events, args = []) {
  told = {};
  const watcher = {
    doing: (action) => (told.action = action),
    finished: (isFinished) => (told.isFinished = isFinished),
    goesOn: (usd) => (told.usd = usd),
  };
  const commands = ["npm test"];
  const request = { role: "work", root: "/repo", top: "/repo", exchange: home, commands, allow: [], watcher };
  const listener = preset.launch({ ...request, prepared: { start: { args } } });
  for (const event of events) for (const line of [`${JSON.stringify(event)}\r`, ...NOISE]) listener.hear(line);
  return listener.report();
}

function saveSession(path, records) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}

describe("claude", () => {
  const claude = (...events) =>
    reportOf(claudePreset, [{ type: "system", subtype: "init", session_id: "s1" }, ...events]);
  const usage = { input_tokens: 1000, cache_read_input_tokens: 200, cache_creation_input_tokens: 9, output_tokens: 1 };
  const says = (id, text, more) => ({
    type: "assistant",
    parent_tool_use_id: null,
    message: { id, content: [{ type: "text", text }], usage },
    ...more,
  });
  const modelUsage = {
    large: {
      inputTokens: 2000,
      outputTokens: 100,
      cacheReadInputTokens: 400,
      cacheCreationInputTokens: 30,
      costUSD: 1,
    },
    small: { inputTokens: 5, outputTokens: 2, contextWindow: 200_000 },
  };
  const result = (more) => ({
    type: "result",
    subtype: "success",
    is_error: false,
    api_error_status: null,
    total_cost_usd: 0.25,
    modelUsage,
    usage,
    ...more,
  });
  const limit = (status) => ({
    type: "rate_limit_event",
    rate_limit_info: { status, resetsAt: NOW.getTime() / 1000 + 3600, rateLimitType: "five_hour" },
  });
  const retry = {
    type: "system",
    subtype: "api_retry",
    retry_delay_ms: 30_000,
    error_status: 429,
    error: "rate_limit",
  };
  const refused = result({ is_error: true, api_error_status: 429, result: "Request rejected" });

  it("takes the note, the cost and every model's tokens from the result", () => {
    expect(claude(says("m1", "Looking."), retry, result({ result: QUOTA_WORDS }))).toEqual({
      note: QUOTA_WORDS,
      usd: 0.25,
      tokens: 2537,
    });
  });

  it("keeps the rest of a result that has a field of an unknown shape", () => {
    expect(claude(result({ result: "Done.", modelUsage: 7 }))).toEqual({ note: "Done.", usd: 0.25, tokens: 1210 });
  });

  it("takes a reset time only from a limit that was hit", () => {
    expect(claude(limit("rejected"), refused).trouble).toMatchObject({ kind: "throttled", resetsAt: later(3600) });
    expect(claude(limit("allowed_warning"), refused).trouble).toMatchObject({ kind: "throttled", resetsAt: undefined });
    expect(claude(limit("rejected"), result({ result: "Done on overage." })).trouble).toBeUndefined();
  });

  it("hands on the model's last words, not the error's or a subagent's", () => {
    const words = "Not logged in · Please run /login";
    const report = claude(
      says("m1", "Half done."),
      says("m2", "Found it.", { parent_tool_use_id: "toolu_1" }),
      says("m3", words, { error: "authentication_failed" }),
      result({ is_error: true, result: words }),
    );
    expect(report).toMatchObject({
      note: "Half done.",
      trouble: { kind: "broken", cause: `claude reported: ${words}` },
    });
  });

  it.each([
    ["server_error", "Connection lost mid-response", "throttled"],
    ["overloaded", "Try later", "throttled"],
    ["billing_error", "Your usage limit needs a payment", "broken"],
    ["cloud_credential_error", "The credential process timed out", "broken"],
    ["max_output_tokens", "The response was too long", "failed"],
    ["unknown", "Connection refused", "throttled"],
    ["a_new_kind", "Something else", "broken"],
  ])("goes by the error's kind: %s", (error, words, kind) => {
    expect(claude(says("m1", words, { error }), result({ is_error: true, result: words })).trouble.kind).toBe(kind);
  });

  it("names what was refused, with the arguments that would allow the parts that need it", () => {
    const denials = [
      { tool_name: "Bash", tool_input: { command: "npm install x && npm test | tail -5" } },
      { tool_name: "Bash", tool_input: { command: 'node -e "f(1)"' } },
      { tool_name: "WebFetch", tool_input: { url: "https://example.com" } },
      { tool_name: "Write", tool_input: { file_path: "/srv/data/x", content: "" } },
    ];
    expect(reportOf(claudePreset, [result({ permission_denials: denials })], ["--model", "4"]).denied).toEqual({
      commands: [
        "npm install x && npm test | tail -5",
        'node -e "f(1)"',
        "WebFetch https://example.com",
        "Write /srv/data/x",
      ],
      remedy:
        'name the agent as `{ use: claude, args: [--model, "4", --allowedTools, WebFetch, --add-dir, "/srv/data"], allow: ["npm install x", "node -e \\"f(1)\\""] }`',
    });
  });

  it("names a refusal though it is cut short before its result", () => {
    const call = { type: "tool_use", id: "t1", name: "Bash", input: { command: "make" } };
    const denial = { type: "system", subtype: "permission_denied", tool_use_id: "t1" };
    expect(claude({ type: "assistant", message: { content: [call] } }, denial).denied.commands).toEqual(["make"]);
    expect(told.action).toBe("make");
  });

  it("is finished at its result, unless another turn follows", () => {
    claude(result({}));
    expect(told.isFinished).toBe(true);
    claude(result({}), says("m2", "The background task ended."));
    expect(told.isFinished).toBe(false);
  });

  it("fails a sprint that reached its spending cap", () => {
    const capped = result({ is_error: true, subtype: "error_max_budget_usd", errors: ["Reached maximum budget ($1)"] });
    expect(claude(capped).trouble).toEqual({
      kind: "failed",
      cause: "claude stopped early: Reached maximum budget ($1)",
    });
  });

  it("counts each message once when killed, and sees no throttle in what a tool read", () => {
    const read = { type: "user", message: { content: [{ type: "tool_result", content: JSON.stringify(refused) }] } };
    const report = claude(says("m1", "One."), says("m1", "Two."), read, retry, says("m2", QUOTA_WORDS));
    expect(report).toEqual({ note: QUOTA_WORDS, tokens: 2420 });
  });

  it("finds the cost of a session that was cut short in its transcript", () => {
    const cost = (totalCostUSD) => ({ type: "cost-state", totalCostUSD, modelUsage });
    saveSession("projects/-repo/s0.jsonl", [cost(9)]);
    saveSession("projects/-repo/s1.jsonl", [cost(0.1), cost(0.75), { type: "last-prompt" }]);
    expect(claude(says("m1", "One."))).toEqual({ note: "One.", usd: 0.75, tokens: 2537 });
  });

  it("tells of a throttle that it was still waiting out when cut short", () => {
    expect(claude(says("m1", "One."), retry).trouble).toMatchObject({ kind: "throttled", resetsAt: later(30) });
  });
});

describe("codex", () => {
  const codex = (...events) => reportOf(codexPreset, [{ type: "thread.started", thread_id: "t1" }, ...events]);
  const item = (fields) => ({ type: "item.completed", item: { id: "item_1", ...fields } });
  const usage = { input_tokens: 2400, cached_input_tokens: 400, output_tokens: 100, reasoning_output_tokens: 60 };
  const retry = {
    type: "error",
    message: "Reconnecting... 1/5 (exceeded retry limit, last status: 429 Too Many Requests)",
  };
  const failed = (message) => ({ type: "turn.failed", error: { message } });

  it("counts cached and reasoning tokens once, and forgets an error that it got over", () => {
    const report = codex(item({ type: "agent_message", text: "Done." }), retry, { type: "turn.completed", usage });
    expect(report).toEqual({ note: "Done.", tokens: 2500 });
  });

  it.each([
    ["2:30 PM", new Date(2027, 0, 5, 14, 31)],
    ["Jan 8th, 2027 12:05 AM", new Date(2027, 0, 8, 0, 6)],
    ["Feb 1st, 2027 9:38 PM", new Date(2027, 1, 1, 21, 39)],
  ])("waits to the end of the minute at %s, in local time", (when, end) => {
    const { trouble } = codex(failed(`You’ve hit your usage limit. Buy credits or try again at ${when}.`));
    expect(trouble).toMatchObject({ kind: "throttled", resetsAt: end.toISOString() });
  });

  it("finds the tokens of a thread that was cut short in its rollout, and sees no throttle in what a tool read", () => {
    const count = (info) => ({ type: "event_msg", payload: { type: "token_count", info } });
    saveSession("sessions/2027/01/05/rollout-2027-01-05T14-00-00-t1.jsonl", [
      count({ total_token_usage: usage }),
      count(null),
    ]);
    const read = item({ type: "command_execution", aggregated_output: JSON.stringify(failed(QUOTA_WORDS)) });
    expect(codex(retry, read, item({ type: "agent_message", text: QUOTA_WORDS }))).toEqual({
      note: QUOTA_WORDS,
      tokens: 2500,
    });
  });

  it("adds the tokens of the threads that it spawned, at any depth, and no other run's", () => {
    const rollout = (day, meta, input_tokens) =>
      saveSession(`sessions/2027/01/${day}/rollout-2027-01-${day}T14-00-00-${meta.id}.jsonl`, [
        { type: "session_meta", payload: meta },
        { payload: { type: "token_count", info: { total_token_usage: { input_tokens } } } },
      ]);
    rollout("05", { id: "t1", session_id: "t1" }, 1);
    rollout("05", { id: "t2", session_id: "t1" }, 10_000);
    rollout("06", { id: "t3", parent_thread_id: "t2" }, 100_000);
    rollout("05", { id: "t4", session_id: "t4" }, 7);
    expect(codex({ type: "turn.completed", usage }).tokens).toBe(112_500);
    expect(told.isFinished).toBe(true);
  });

  it("tells a refused command from one that failed, and replaces the person's sandbox in its advice", () => {
    const failure = (command, exit_code) => item({ type: "command_execution", status: "failed", command, exit_code });
    const events = [failure("/bin/bash -lc 'npm install x'", null), failure("/bin/bash -lc false", 1)];
    expect(reportOf(codexPreset, events, ["--oss"]).denied).toEqual({
      commands: ["npm install x"],
      remedy: 'name the agent as `{ use: codex, args: [--oss], allow: ["npm install x"] }`',
    });
  });

  it("tells of a throttle that it was still waiting out when cut short", () => {
    expect(codex(retry)).toEqual({ trouble: { kind: "throttled", cause: `codex reported: ${retry.message}` } });
  });
});

describe("pi", () => {
  const pi = (...events) => reportOf(piPreset, events);
  const usage = { input: 1000, output: 50, cacheRead: 200, totalTokens: 1250, cost: { input: 0.125, total: 0.25 } };
  const message = (fields) => ({ type: "message_end", message: { role: "assistant", content: [], ...fields } });
  const says = (text) => message({ content: [{ type: "text", text }], usage, stopReason: "stop" });
  const error = (errorMessage) => message({ stopReason: "error", errorMessage });
  const refusal = (status, retryAfter) => ({
    type: "entry_appended",
    entry: { type: "custom", customType: "mission-refusal", data: { status, retryAfter } },
  });

  it("adds up messages and compactions, and sees no throttle in what a tool read", () => {
    const read = message({ role: "toolResult", content: [{ type: "text", text: QUOTA_WORDS }], isError: true });
    const repeated = { ...says("One."), type: "turn_end" };
    const compacted = { type: "compaction_end", result: { usage } };
    expect(pi(says("One."), repeated, error("529 busy"), compacted, says("Two."), read)).toEqual({
      note: "Two.",
      usd: 0.75,
      tokens: 3750,
    });
  });

  it.each([
    [[refusal(429, "90"), error("Slow down")], 90],
    [[refusal(429, new Date(later(600)).toUTCString()), error("Slow down")], 600],
    [[error("You have hit your ChatGPT usage limit (plus plan). Try again in ~60 min.")], 3630],
  ])("finds the reset time (%#)", (events, seconds) => {
    expect(pi(...events).trouble).toMatchObject({ kind: "throttled", resetsAt: later(seconds) });
  });

  it.each([
    [[{ type: "agent_end", willRetry: true }], false],
    [[{ type: "agent_end" }, { type: "compaction_start" }], false],
    [[{ type: "agent_end" }, { type: "compaction_start" }, { type: "agent_settled" }], true],
  ])("is finished only when it has nothing more to do (%#)", (events, isFinished) => {
    pi(...events);
    expect(told.isFinished).toBe(isFinished);
  });

  it("does not carry a refusal over to a later error", () => {
    expect(pi(refusal(429, "90"), error("Slow down"), error("401 no key")).trouble.kind).toBe("broken");
  });
});

describe("a host's error", () => {
  it.each([
    ["throttled", '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}'],
    ["throttled", "Selected model is at capacity. Please try a different model."],
    ["throttled", "unexpected status 502 Bad Gateway"],
    ["throttled", "Connection error."],
    [
      "broken",
      "unexpected status 401 Unauthorized: Incorrect API key provided., url: http://127.0.0.1:429/v1/responses",
    ],
    ["broken", '400 {"error":{"message":"Unknown field rate_limit"}}'],
    ["broken", '429 {"error":{"code":"insufficient_quota"}}'],
    ["broken", "No such model."],
  ])("is %s: %s", (kind, message) => {
    expect(troubleOf("host", { message }).kind).toBe(kind);
  });

  it.each([Number.NaN, -1e18, NOW.getTime() * 1000])("has no reset time at %d", (resetsAt) => {
    expect(troubleOf("host", { message: "429", resetsAt })).toEqual({ kind: "throttled", cause: "host reported: 429" });
  });
});
