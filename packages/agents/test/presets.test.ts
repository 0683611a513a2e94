import { readFileSync } from "node:fs";
import { agentName } from "@mission-ledger/views/agent-name";
import { afterEach, describe, expect, it, vi } from "vitest";
import { project, scratch } from "../../../test/support/project.ts";
import { costWarning } from "../src/choose.ts";
import { claude } from "../src/claude.ts";
import { codex } from "../src/codex.ts";
import { commandsOf } from "../src/permissions.ts";

const mission = {
  criteria: [
    { id: "tests", check: "npm test" },
    { id: "todos", measure: "node list.js 'a|b' 2>&1 | sort -u\n" },
    { id: "readme", review: "Is it clear?" },
  ],
};
const commandOf = (name, { args = [], allow = [], usd, isSandboxed } = {}) => {
  const exchange = scratch();
  for (const variable of ["CLAUDE_CONFIG_DIR", "CODEX_HOME"]) vi.stubEnv(variable, exchange);
  const request = { role: "work", root: "/repo", top: "/repo", exchange, commands: commandsOf(mission), allow, usd };
  return { claude, codex }[name].launch({ ...request, prepared: { start: { args, isSandboxed } } }).args;
};
afterEach(() => void vi.unstubAllEnvs());

describe("claude", () => {
  it("allows edits, the checks and their parts, and `allow`, beside the person's own settings", () => {
    const args = ["--settings", '{"model":"haiku","permissions":{"allow":["WebFetch"]}}'];
    const command = commandOf("claude", { args, allow: ["pnpm *"] });
    expect(command.slice(0, 2)).toEqual(["--permission-mode", "acceptEdits"]);
    const allow = [
      "WebFetch",
      "Bash(npm test)",
      "Bash(node list.js 'a|b' 2>&1 | sort -u)",
      "Bash(node list.js 'a|b' 2>&1)",
      "Bash(sort -u)",
      "Bash(pnpm *)",
    ];
    expect(JSON.parse(readFileSync(command.at(-1), "utf8"))).toEqual({ model: "haiku", permissions: { allow } });
  });

  it.each([
    [20 - 0.1 - 0.2, [], ["--max-budget-usd", "19.7"]],
    [1e-9, [], ["--max-budget-usd", "0.000001"]],
    [5, ["--max-budget-usd", "2"], ["--max-budget-usd", "2"]],
    [1, ["--max-budget-usd=2"], ["--max-budget-usd=2", "--max-budget-usd", "1"]],
    [undefined, [], []],
  ])("with $%s left and the arguments %j, ends with %j", (usd, args, end) => {
    const command = commandOf("claude", { usd, args });
    expect(command.slice(command.indexOf("--verbose") + 1, -2)).toEqual(end);
  });
});

it.each([
  ["claude", "acceptEdits", ["--dangerously-skip-permissions"]],
  ["claude", "acceptEdits", ["--permission-mode=auto"]],
  ["codex", "workspace-write", ["-s", "danger-full-access"]],
  ["codex", "workspace-write", ["--dangerously-bypass-approvals-and-sandbox"]],
])("%s gives up %s only for the person's %j", (name, mode, args) => {
  expect(commandOf(name)).toContain(mode);
  expect(commandOf(name).join(" ")).not.toMatch(/danger|bypass/i);
  expect(commandOf(name, { args })).not.toContain(mode);
  expect(commandOf(name, { args })).toEqual(expect.arrayContaining(args));
});

it("turns codex's own sandbox off inside ours, whatever the person's arguments say", () => {
  const command = commandOf("codex", { args: ["-s", "workspace-write", "--oss"], isSandboxed: true });
  expect(command.slice(-2)).toEqual(["--dangerously-bypass-approvals-and-sandbox", "--oss"]);
});

it.each([
  [{ usd: 5 }, ["claude", "pi"], undefined],
  [{ usd: 5 }, ["claude", "codex"], /^codex reports no cost, so the budget in usd leaves out/],
  [{ tokens: 5 }, ["codex", "./mine.sh"], undefined],
  [
    { tokens: 5 },
    ["claude", { acp: "opencode acp", allow: [] }],
    /^What opencode reports .* lower bound.* in tokens\./,
  ],
  [{}, [{ acp: "opencode acp", allow: [] }], undefined],
])("with the budget %j and the agents %j, warns %s", (budget, agents, warning) => {
  expect(costWarning({ version: 2, budget, agents })).toEqual(warning && expect.stringMatching(warning));
});

it.each([
  ["claude", "claude"],
  [{ use: "claude", args: ["--model", "haiku"] }, "claude haiku"],
  [{ acp: "gemini --acp -m flash" }, "gemini flash"],
  [{ acp: "npx -y @scope/some-acp" }, "some-acp"],
  ['KEY="a secret" python3 -m my_agent', "my_agent"],
  ["./tools/fix.sh --all", "fix.sh"],
  ["case $MISSION_GAP in a) ./a ;; esac", "script"],
])("%j is called %s", (spec, name) => expect(agentName(spec)).toBe(name));

it("finds that a host is missing before any sprint, and says how to install it", () => {
  const repo = project({ mission: { criteria: [{ id: "never", check: "exit 1" }], agent: "Codex" } });
  const tools = scratch();
  repo.sh(`ln -s "$(command -v git)" "${tools}"`);

  const { status, stderr } = repo.exec(`${repo.bin}/mission`, ["run"], { env: { PATH: tools } });

  expect(status).not.toBe(0);
  expect(stderr).toContain("npm install --global @openai/codex");
  expect(repo.events("plan.created")).toEqual([]);
});
