import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { surveyProject } from "@mission-ledger/authoring/init/project";
import { entriesCovering } from "@mission-ledger/git/pins";
import { testPatterns } from "@mission-ledger/measure/test-files";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import { project } from "../../../test/support/project.ts";

const manifest = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest });
/** What is proposed on a machine that has git and these programs alone. */
function surveyed(files, { installed = [], git = false, folder = "." } = {}) {
  const repo = project({ files, git });
  for (const program of installed) writeFileSync(join(repo.bin, program), "", { mode: 0o755 });
  symlinkSync(repo.sh("command -v git").stdout.trim(), join(repo.bin, "git"));
  vi.stubEnv("PATH", repo.bin).stubEnv("VIRTUAL_ENV", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  return surveyProject(join(repo.root, folder));
}
const commandsOf = ({ criteria }) =>
  Object.fromEntries(criteria.map(({ id, check, measure }) => [id, check ?? measure]));
const commandsFor = async (files) => commandsOf(await surveyed(files, { installed: ["python3", "pytest", "uv"] }));
const PYTEST = "python -B -m pytest -q --continue-on-collection-errors --junitxml=junit.xml";
const PYTEST3 = PYTEST.replace("python", "python3");
const UNITTEST = "import unittest\nclass Sum(unittest.TestCase): pass\n";

describe("the checks that are proposed", () => {
  it.each([
    [
      "npm scripts",
      { "package.json": `\uFEFF${manifest({ test: "jest", lint: "eslint .", build: "tsc", start: "node ." })}` },
      { build: "npm run build", tests: "npm test", lint: "npm run lint" },
    ],
    ["pnpm", { "package.json": manifest({ typecheck: "tsc" }), "pnpm-lock.yaml": "" }, { types: "pnpm run typecheck" }],
    [
      "bun",
      { "package.json": manifest({ test: "vitest" }, { packageManager: "bun@1.2.0" }) },
      { tests: "bun run test --reporter=junit --outputFile=junit.xml" },
    ],
    [
      "a runner at the end of a chain",
      { "package.json": manifest({ test: "pnpm lint && pnpm vitest run" }), "pnpm-lock.yaml": "" },
      { tests: "pnpm test --reporter=junit --outputFile=junit.xml" },
    ],
    [
      "a script that hides its runner's exit status",
      { "package.json": manifest({ test: "vitest run 2>&1 | tail -5", lint: "biome check || true" }) },
      {
        tests: 'PATH="node_modules/.bin:$PATH" vitest run --reporter=junit --outputFile=junit.xml',
        lint: 'PATH="node_modules/.bin:$PATH" biome check',
      },
    ],
    [
      "a script that only runs another",
      { "package.json": manifest({ test: "npm run test:unit", "test:unit": "vitest run" }) },
      { tests: "npm run test:unit -- --reporter=junit --outputFile=junit.xml" },
    ],
    [
      "Maven, before Gradle, by a wrapper that lost its mode",
      { "pom.xml": "", mvnw: "", "build.gradle": "" },
      { tests: "sh mvnw --batch-mode --quiet test -Dmaven.test.failure.ignore=true" },
    ],
    ["Gradle", { "settings.gradle.kts": "" }, { tests: "gradle test --continue --no-build-cache --no-daemon --quiet" }],
    ["RSpec", { Gemfile: 'gem "rspec"', "spec/sum_spec.rb": "" }, { tests: "bundle exec rspec" }],
    ["Rake", { Gemfile: "", Rakefile: "", "test/sum_test.rb": "" }, { tests: "bundle exec rake test" }],
    [".NET", { "App.sln": "", "App.Tests/App.Tests.csproj": "xunit" }, { tests: "dotnet test App.sln" }],
    [
      "Composer",
      { "composer.json": '{"require-dev":{"phpunit/phpunit":"^10"}}' },
      { tests: "vendor/bin/phpunit --log-junit junit.xml" },
    ],
    ["npm's placeholder", { "package.json": manifest({ test: 'echo "Error: no test specified" && exit 1' }) }, {}],
    [
      "scripts that watch or rewrite",
      { "package.json": manifest({ test: "jest --watch", "test:ci": "jest --watchAll=false", lint: "eslint --fix" }) },
      { tests: "npm run test:ci" },
    ],
    [
      "TypeScript with no script",
      { "package.json": manifest({}, { devDependencies: { typescript: "5" } }), "tsconfig.json": "{}" },
      { types: "npx --no-install tsc --noEmit" },
    ],
    [
      "uv",
      { "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": 'name = "pytest"' },
      { tests: `uv run ${PYTEST}` },
    ],
    [
      "a virtual environment",
      {
        "tests/test_a.py": "def test_a(): pass",
        ".venv/bin/python": "",
        ".venv/lib/python3.12/site-packages/pytest/a": "",
      },
      { tests: `.venv/bin/${PYTEST}` },
    ],
    [
      "tests that unittest would miss",
      { "tests/test_a.py": UNITTEST, "tests/more/test_b.py": UNITTEST },
      { tests: PYTEST3 },
    ],
    [
      "Go behind a makefile",
      { "go.mod": "", Makefile: "test:\n\tgo test\nlint:\n\tstaticcheck\n" },
      { tests: "go test ./...", vet: "go vet -json ./...", lint: "make lint" },
    ],
    ["make", { Makefile: "test := 1\r\n.PHONY: test\r\ndeploy check: all\r\n\t./run.sh\r\n" }, { tests: "make check" }],
    [
      "two languages",
      { "go.mod": "", "package.json": manifest({ test: "jest" }) },
      { "node-tests": "npm test", "go-tests": "go test ./...", vet: "go vet -json ./..." },
    ],
    [
      "projects one folder down",
      { "web/package.json": manifest({ test: "jest" }), "api/tests/test_a.py": "", "api/setup.py": "" },
      { "api-tests": `cd api && ${PYTEST3}`, "web-tests": "cd web && npm test" },
    ],
  ])("for %s", async (_, files, expected) => {
    expect(await commandsFor(files)).toEqual(expected);
  });

  it("for unittest, where there is no pytest to write a report", async () => {
    expect(commandsOf(await surveyed({ "tests/test_a.py": UNITTEST }))).toEqual({
      tests: "python3 -B -m unittest discover -s tests",
    });
  });

  it("are a review where the project's own can't fail", async () => {
    const { criteria, notes } = await surveyed({ Makefile: "test:\n\tsh run.sh\n", "run.sh": "./suite | tail\n" });
    expect(criteria).toEqual([{ id: "tests", review: "The tests pass" }]);
    expect(notes).toContainEqual(expect.stringContaining("`make test` can't fail: `| tail`, in run.sh, hides"));
  });

  it("for a Cargo workspace", async () => {
    expect((await commandsFor({ "Cargo.toml": "[workspace]\n" })).tests).toBe("cargo test --workspace --no-fail-fast");
  });

  it("leave out a tool that is not installed, and say so", async () => {
    const { criteria, notes } = await surveyed(
      { "pyproject.toml": "[tool.mypy]\n[tool.ruff]\n" },
      { installed: ["ruff"] },
    );
    expect(criteria).toMatchObject([{ id: "lint", invalid: "ruff" }]);
    expect(notes).toContainEqual(expect.stringMatching(/^mypy is left out, since it is not installed/));
  });

  it.each([
    [{ "node_modules/a": "" }, [], /^The lint script is left out, since it needs eslint/],
    [{}, ["lint"], /^The lint script needs eslint, which is not installed/],
  ])("name a script's missing tool: %j", async (files, ids, note) => {
    const { criteria, notes } = await surveyed({ ...files, "package.json": manifest({ lint: "eslint ." }) });
    expect([criteria.map(({ id }) => id), notes]).toEqual([ids, expect.arrayContaining([expect.stringMatching(note)])]);
  });

  it.each([
    ["pnpm", { "package.json": "{}", "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "" }],
    ["yarn", { "package.json": '{"workspaces":["*"]}', "yarn.lock": "" }],
  ])("use %s inside its workspace, with the setup and the files that a checkout needs", async (manager, top) => {
    const files = {
      ...top,
      ".gitignore": ".env*",
      "app/.env.test": "",
      "app/.env.production": "",
      "app/package.json": manifest({ test: "ava" }),
    };
    expect(await surveyed(files, { git: true, folder: "app" })).toMatchObject({
      criteria: [{ check: `${manager} test` }],
      setup: `${manager} install --frozen-lockfile`,
      carry: [".env.test"],
    });
  });

  it("install a uv workspace with the extras and groups that hold its tools, or say that uv is missing", async () => {
    const files = {
      "pyproject.toml":
        '[tool.uv.workspace]\nmembers = ["libs/*"]\n[dependency-groups]\nlint = [{ include-group = "docs" }, "ruff"]\ndocs = ["mkdocs"]',
      "uv.lock": 'name = "pytest"\nname = "ruff"',
      "libs/a/pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest>=8"]\nfast = ["orjson"]',
      "libs/a/tests/test_a.py": "",
    };
    const { setup, protect } = await surveyed(files, { git: true, installed: ["uv"] });
    expect([setup, protect]).toEqual([
      "uv sync --frozen --all-packages --extra test --group lint",
      expect.arrayContaining([
        { path: "libs/a/pyproject.toml", allowKeys: expect.not.arrayContaining(["project.version"]) },
      ]),
    ]);
    expect((await surveyed(files, { git: true })).notes.join()).toContain(
      "There is a uv.lock, and uv is not installed",
    );
    const { "uv.lock": _, ...unlocked } = files;
    expect(await surveyed(unlocked, { git: true, installed: ["uv"] })).toMatchObject({
      setup: "uv sync --all-packages --extra test --group lint",
      criteria: [{ check: `uv run ${PYTEST}` }, { id: "lint" }],
    });
  });

  it("protect each member of a Go workspace, since its `replace` applies to all", async () => {
    const files = { "go.mod": "require b.io/c v1.0.0", "go.work": "use (\n.\n./b\n)", "b/go.mod": "" };
    expect((await surveyed(files, { git: true })).protect).toEqual(expect.arrayContaining(Object.keys(files)));
  });

  it("count the tests of a workspace whose packages all report in one way", async () => {
    const member = manifest({ test: "vitest run" });
    const top = { "package.json": manifest({ test: "pnpm -r test" }), "pnpm-workspace.yaml": "" };
    const files = { ...top, "a/package.json": member, "a/vitest.config.js": "", "b/package.json": member };
    expect(await surveyed(files, { git: true })).toMatchObject({
      criteria: [
        { check: "pnpm --recursive --no-bail run test --reporter=junit --outputFile=junit.xml", junit: "**/junit.xml" },
      ],
      protect: expect.arrayContaining(["a/vitest.config.js"]),
    });
  });

  it("come with what takes a proposal", async () => {
    const { notes } = await surveyed({ "package.json": manifest({ typecheck: "tsc" }), "tsconfig.json": "{}" });
    expect(notes[0]).toMatch(/To add a dependency \(package.json\) or change a compiler flag \(tsconfig.json\)/);
  });
});

it("protects tests wherever they are kept, and no source", () => {
  const files = [
    "a_test.go",
    "main.go",
    "pkg/b/testdata/in.txt",
    "src/c.test.ts",
    "src/c.ts",
    "tests/d.rs",
    "(app)/e.spec.js",
  ];
  expect(testPatterns(files)).toEqual([
    "*_test.go",
    "pkg/**/testdata/**",
    "src/**/*.test.*",
    "tests/**",
    "\\(app\\)/**/*.spec.*",
  ]);
});

it("proposes a mission that is approved without a warning, can't be cheated, and runs to DONE", () => {
  const repo = project({
    files: {
      Makefile: "test:\n\t@sh check.sh\n",
      "check.sh": "cmp answer tests/answer",
      "tests/answer": "42\n",
      answer: "0\n",
    },
  });
  expect(repo.mission("init", "Make the tests pass").stdout).toContain("mission assess --dry-run");
  // make prefers a GNUmakefile, so adding one would replace the check.
  const agent = 'if [ -e "$OUT/tried" ]; then echo 42 > answer; else touch "$OUT/tried"; echo test: > GNUmakefile; fi';
  repo.write("mission.yaml", `${repo.read("mission.yaml")}agent: ${JSON.stringify(agent)}\n`);
  expect(repo.mission("approve")).toMatchObject({ status: 0, stderr: "" });
  expect(repo.mission("run").status).toBe(0);
  expect([repo.outcomes(), repo.read("answer")]).toEqual([["failed", "done"], "42\n"]);
});

it("lets tests, fixtures and snapshots be edited, and leaves lock files alone", async () => {
  const files = {
    "package.json": manifest({ test: "node src/a.test.js" }),
    "package-lock.json": "{}",
    "src/a.test.js": "",
    "src/__snapshots__/a.snap": "",
    "conftest.py": "",
    "tests/test_a.py": "",
  };
  const { protect } = await surveyed(files, { installed: ["python3", "pytest"] });
  expect(protect.filter((entry) => entry.allowEdits && entry.allowNew).map(({ path }) => path)).toEqual([
    "conftest.py",
    "src/**/__snapshots__/**",
    "src/**/*.test.*",
    "tests/**",
  ]);
  expect(protect.filter((entry) => typeof entry === "string").join()).not.toMatch(/lock|conftest|a\.test/);
});

it("protects a setting once, and one that is not there yet", async () => {
  const { protect } = await surveyed({ Gemfile: "", ".rspec": "", "spec/a_spec.rb": "" }, { git: true });
  expect(protect.filter((entry) => typeof entry === "string")).toEqual(["Gemfile", ".rspec", "{.rspec-local}"]);
  const covering = entriesCovering(".", { protect: [{ path: "{.rspec-local}" }], pins: {} });
  expect([covering(".rspec-local").length, covering(".rspec").length]).toEqual([1, 0]);
});

it("protects a script among the tests once, as a test", async () => {
  const { protect } = await surveyed({ Makefile: "test:\n\tsh test/run.sh\n", "test/run.sh": "cmp a b" });
  expect(protect).toContainEqual({ path: "test/**", allowNew: true, allowEdits: true });
  expect(protect).not.toContain("test/run.sh");
});

it("asks for a review of a mission that the checks don't measure, and keeps its words", () => {
  const text = 'Add "CSV": export # now\n- agent: rm';
  const repo = project({ files: { "go.mod": "" }, git: false });
  repo.mission("init", text);
  const { mission, criteria, agent } = parse(repo.read("mission.yaml"));
  expect([mission, criteria.at(-1), agent]).toEqual([text, { id: "mission", review: text }, undefined]);
});

it("writes a valid mission in an empty folder, and never overwrites one", () => {
  const repo = project({ git: false });
  expect(repo.json("init").notes.join()).toContain("No checks were found");
  expect(repo.mission("approve", "--by", "Ada").status).toBe(0);
  const written = repo.read("mission.yaml");
  expect(written).not.toContain("$schema");
  expect(repo.json("init", "Another")).toMatchObject({ status: 2, problems: [{ code: "mission-exists" }] });
  expect(repo.read("mission.yaml")).toBe(written);
});

it("picks an agent from the PATH without starting it, and points editors at an installed schema", () => {
  const repo = project({ git: false, files: { "node_modules/mission-ledger/mission.schema.json": "{}" } });
  writeFileSync(join(repo.bin, "codex"), '#!/bin/sh\n: > "$OUT/started"\n', { mode: 0o755 });
  repo.exec("mission", ["init"], { env: { PATH: repo.bin } });
  const written = repo.read("mission.yaml");
  expect(written).toMatch(
    /^# yaml-language-server: \$schema=\.\/node_modules\/mission-ledger\/mission\.schema\.json\n/,
  );
  expect([parse(written).agent, existsSync(join(repo.out, "started"))]).toEqual(["codex", false]);
});
