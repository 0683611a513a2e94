import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Repository } from "@mission-ledger/git/repository";
import { keysInUse, usedBy } from "@mission-ledger/landing/guards/keys-in-use";
import { expect, it, onTestFinished } from "vitest";

const scripts = { test: "npm run unit", unit: "mocha", postunit: "yarn tidy", tidy: "a", lint: "b", docs: "npm run c" };
const manifest = (more) => ({ path: "package.json", before: JSON.stringify({ scripts, ...more }) });

it.each([
  ["npm t", "unit preunit tidy pretest postinstall prepare", "docs predocs c lint unit:watch"],
  ["npm run lint:ci --if-present", "lint:ci prelint:ci", "lint"],
  ["yarn eslint .", "eslint", "lint"],
  ["run-s 'd*'", "docs", ""],
  ["npm run -s $WHICH", "docs", ""],
  ["pnpm run '/^d/'", "docs", ""],
])("`%s` uses the scripts %j, and not %j", (command, used, unused) => {
  const isInUse = usedBy(command, manifest());
  const all = `${used} ${unused}`.trim().split(" ");
  expect(all.filter((name) => isInUse(["scripts", name])).join(" ")).toBe(used);
});

it("takes a dependency for a checking tool by its name, or if a command or a setting names it", () => {
  const isInUse = usedBy("next build; verify", manifest({ jest: { transform: "sucrase" }, overrides: { a: "$ms" } }));
  const tools = ["next", "@acme/verify", "typescript", "@types/node", "eslint-plugin-n", "sucrase", "ms"];
  expect([...tools, "qs", "debug"].filter((name) => isInUse(["dependencies", name]))).toEqual(tools);
});

it("keeps a tool's settings once it is run, and a key that a script reads", () => {
  const uses = (command, path, ...keys) => usedBy(command, { path, before: "" })(keys);
  expect([
    uses("python -m tox", "pyproject.toml", "tool", "tox", "env"),
    uses("tox", "tox.ini", "testenv", "commands"),
    uses("mocha v$npm_package_version", "package.json", "version"),
    uses("pytest", "pyproject.toml", "tool", "tox", "env"),
    uses("poetry run pytest", "pyproject.toml", "tool", "poetry", "version"),
  ]).toEqual([true, true, true, false, false]);
});

it("finds the scripts that setup, hooks and tests start, and not those of the docs or CI", async () => {
  const top = mkdtempSync(join(tmpdir(), "mission-test-"));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const git = (...args) => execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args], { cwd: top });
  git("init", "--quiet");
  const files = {
    "app/package.json": manifest().before,
    "app/test/a.js": 'spawn("npm", ["run", "one"])',
    ".husky/pre-commit": "yarn two",
    ".git/hooks/pre-push": "npm run three",
    "app/README.md": "npm run five",
    ".github/workflows/ci.yml": "npm run six",
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  }
  git("add", "--all");
  git("commit", "--quiet", "--message=a");
  const commands = { baseline: { criteria: [] }, setup: "npm run four" };
  const isInUse = await keysInUse(new Repository(join(top, "app")), commands, "HEAD", manifest());
  const used = ["one", "two", "three", "four"];
  expect([...used, "five", "six", "docs"].filter((name) => isInUse(["scripts", name]))).toEqual(used);
});
