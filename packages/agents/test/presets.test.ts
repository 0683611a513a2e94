import { describe, expect, it } from "vitest";
import { project, scratch } from "../../../test/support/project.ts";
import { allowedCommands } from "../src/pi-extension.ts";
import { PRESETS } from "../src/presets.ts";

const mission = {
  criteria: [
    { id: "tests", check: "npm test" },
    { id: "todos", measure: "node list.js 'a|b' 2>&1 | sort -u\n" },
    { id: "readme", review: "Is it clear?" },
  ],
};
const commandOf = (name, request) =>
  PRESETS[name].launch({ role: "work", root: scratch(), exchange: scratch(), mission, args: [], ...request }).command;

describe("claude", () => {
  it("allows edits, the checks and their parts, and nothing else", () => {
    const command = commandOf("claude");
    expect(command.slice(0, 3)).toEqual(["claude", "--permission-mode", "acceptEdits"]);
    expect(command.slice(command.indexOf("--allowedTools") + 1, command.indexOf("--print"))).toEqual([
      "Bash(npm test)",
      "Bash(node list.js 'a|b' 2>&1 | sort -u)",
      "Bash(node list.js 'a|b' 2>&1)",
      "Bash(sort -u)",
    ]);
  });

  it.each([
    [20 - 0.1 - 0.2, [], ["--max-budget-usd", "19.7"]],
    [1e-9, [], ["--max-budget-usd", "0.000001"]],
    [5, ["--max-budget-usd", "2"], ["--max-budget-usd", "2"]],
    [1, ["--max-budget-usd=2"], ["--max-budget-usd=2", "--max-budget-usd", "1"]],
    [undefined, [], []],
  ])("with $%s left and the arguments %j, ends with %j", (usdLeft, args, end) => {
    const command = commandOf("claude", { usdLeft, args });
    expect(command.slice(command.indexOf("--verbose") + 1)).toEqual(end);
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
  expect(commandOf(name, { args }).slice(-args.length)).toEqual(args);
});

describe("pi", () => {
  const allowed = allowedCommands("/repo", mission);

  it.each([
    "npm test",
    "cd /repo && npm test 2>&1 | tail -n 20",
    "node list.js 'a|b' 2>&1 | sort -u",
    'grep -rn "a; b" src/*.ts',
    "git diff HEAD~1 -- src",
    "find . -name '*.ts' 2>/dev/null",
    "mkdir -p src/new && mv src/a.ts src/new/a.ts",
  ])("may run %s", (command) => expect(command).toMatch(allowed));

  it.each([
    "npm install left-pad",
    "npm test && npm publish",
    "npm test\nnpm publish",
    "npm testing",
    "cat $(node other.js)",
    'cat "`node other.js`"',
    "cat a > b",
    "find . -delete",
    "git push",
    "rm -rf ../sibling",
    "rm -rf /srv",
    "rm -rf ~",
    "rm -rf ./.git",
    "cd /srv && rm data",
  ])("may not run %j", (command) => expect(command).not.toMatch(allowed));
});

it("finds that a host is missing before any sprint, and says how to install it", () => {
  const repo = project({ mission: { criteria: [{ id: "never", check: "exit 1" }], agent: "Codex" } });
  const tools = scratch();
  repo.sh(`ln -s "$(command -v git)" "${tools}"`);

  const { status, stderr } = repo.exec(`${repo.bin}/mission`, ["run"], { env: { PATH: tools } });

  expect(status).not.toBe(0);
  expect(stderr).toContain("npm install --global @openai/codex");
  expect(repo.events("plan.created")).toEqual([]);
});
