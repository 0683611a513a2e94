import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { initialised, manifest } from "./initialised.ts";

const times = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const TYPESCRIPT = {
  "package.json": manifest({}, "typescript"),
  "tsconfig.json":
    '{"compilerOptions":{"strict":true,"types":[],"lib":["es5"],"verbatimModuleSyntax":true,"module":"esnext","jsx":"preserve"}}',
  "a.ts": `import { T } from "./t";\n${times(4, (n) => `export const a${n}: number = "";`)}`,
  "t.ts": "export type T = 1;\n",
};

describe("a syntax error is never progress", () => {
  it.each([
    [
      "tsc",
      "types",
      5,
      TYPESCRIPT,
      {
        "b.ts": "export const b = (;",
        "c.tsx": "export const c = <a><b></a>;",
        "d.ts": "export const d = 1__0;",
        "e.ts": "<<<<<<< HEAD\n",
      },
    ],
    [
      "eslint",
      "lint",
      5,
      {
        "package.json": manifest({ lint: "eslint ." }, "eslint"),
        "eslint.config.js": 'module.exports = [{ rules: { "no-var": "error", eqeqeq: "warn" } }];',
        "a.js": times(5, (n) => `var a${n} = 1 == 2;`),
      },
      { "a.js": "var a = (;" },
    ],
    [
      "mypy",
      "types",
      5,
      { "pyproject.toml": "[tool.mypy]\n", "a.py": times(5, (n) => `a${n}: int = ""`) },
      { "b.py": "def b(:\n" },
    ],
    [
      "ruff",
      "lint",
      5,
      {
        "pyproject.toml": '[tool.ruff]\nfix-only = true\n[tool.ruff.lint]\nselect = ["F"]\n',
        "a.py": times(5, (n) => `import a${n}`),
      },
      { "a.py": "def b(:\n" },
    ],
    [
      "go vet",
      "vet",
      5,
      { "go.mod": "module x\n\ngo 1.21\n", "a.go": `package x\n${times(5, (n) => `func A${n}(a int) { a = a }`)}` },
      { "b.go": "package x\nfunc B( {\n", "c.go": 'package x\nimport "y\n' },
    ],
  ])("with %s", (_, id, count, files, faults) => {
    const repo = initialised(files);
    const measured = () => {
      const { results, warnings } = repo.json("assess", "--dry-run");
      return { ...results.find(({ criterion }) => criterion === id), warnings };
    };
    expect(measured()).toMatchObject({ value: count, warnings: [] });
    for (const [path, content] of Object.entries(faults)) {
      repo.write(path, content);
      repo.commit();
      const { value, cause } = measured();
      expect([path, value, cause]).toEqual([
        path,
        undefined,
        expect.stringMatching(/^no number: a line matches invalid/),
      ]);
      repo.git("reset", "--hard", "HEAD~");
    }
  });
});

const jsSuite = (scripts, tools, load, skip) => ({
  files: {
    "package.json": manifest(scripts, ...tools),
    "lib.cjs": 'module.exports = require("./values.json");',
    "more.cjs": 'module.exports = require("./values.json");',
    "test/a.test.js": `${load("lib")}
      const old = lib.skip ? ${skip} : it;
      describe("sums", () => { old("keeps é <old>", () => assert.ok(lib.old)); it("twin", () => {}); it("twin", () => {}); });`,
    "test/b.test.js": `${load("more")}\n${times(3, (n) => `it("new ${n}", () => assert.ok(more.new, "\\u001b[31mnot \\"yet\\" -- <\\u0007"));`)}`,
  },
  breakSyntax: "echo '(' >> more.cjs",
  mendSyntax: "cp lib.cjs more.cjs",
  test: "keeps é <old>",
});
const required = (name) => `const assert = require("node:assert"); const ${name} = require("../${name}.cjs");`;
const imported = (name) =>
  `import assert from "node:assert"; import { describe, it } from "vitest"; import ${name} from "../${name}.cjs";`;
const PYTHON_LIB = 'import json\nvalues = json.load(open("values.json"))\n';
const PYTEST = {
  files: {
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-x"\n',
    "src/lib.py": PYTHON_LIB,
    "src/more.py": PYTHON_LIB,
    "tests/test_a.py":
      'import pytest\nfrom lib import values\n@pytest.mark.skipif("skip" in values, reason="")\ndef test_old(): assert values["old"]\n',
    "tests/test_b.py":
      'import pytest\nfrom more import values\n@pytest.mark.parametrize("n", range(3))\ndef test_new(n): assert values.get("new")\n',
  },
  breakSyntax: "echo '(' >> src/more.py",
  mendSyntax: "cp src/lib.py src/more.py",
  test: "test_old",
};

describe("in a red suite, a sprint that breaks a test, skips one or stops a file loading doesn't land", () => {
  it.each([
    ["vitest", jsSuite({ test: "vitest run" }, ["vitest"], imported, "it.skip")],
    // jest-junit lists a file that won't load twice, and Mocha writes no report at all.
    ["jest", { ...jsSuite({ test: "jest" }, ["jest", "jest-junit"], required, "it.skip"), unloadable: 5 }],
    ["mocha", { ...jsSuite({ test: "mocha" }, ["mocha"], required, "it.skip"), unloadable: undefined }],
    [
      "node --test",
      jsSuite(
        { test: "node --test test/*.js" },
        [],
        (name) => `${required(name)} const { describe, it } = require("node:test");`,
        "it.skip",
      ),
    ],
    ["pytest", PYTEST],
  ])("with %s", (_, suite) => {
    const { files, breakSyntax, mendSyntax, test, unloadable } = { unloadable: 4, ...suite };
    const values = (json) => `echo '${JSON.stringify(json)}' > values.json`;
    const sprints = [
      breakSyntax,
      `${mendSyntax}; ${values({ old: false, new: true })}`,
      values({ old: true, skip: true, new: true }),
      values({ old: true, new: true }),
    ];
    const agent = `echo . >> $OUT/n; n=$(grep -c . $OUT/n); cat > $OUT/brief-$n; case $n in ${sprints.map((script, index) => `${index + 1}) ${script};;`).join(" ")} esac`;
    const repo = initialised(
      { ...files, "values.json": '{"old":true}' },
      { mission: { agent, policy: { attemptsPerGap: 5 } } },
    );
    expect(repo.mission("approve")).toMatchObject({ status: 0, stderr: "" });
    expect(repo.mission("run")).toMatchObject({ status: 0 });
    const closes = repo.events("sprint.closed").map(({ data }) => data);
    expect(repo.events("state.assessed")[0].data.results).toMatchObject([{ value: 3 }]);
    expect(closes.map(({ landed, results }) => [landed, results?.[0].value])).toEqual([
      [false, unloadable],
      [false, 1],
      [false, expect.toSatisfy((value) => !value)],
      [true, expect.toSatisfy((value) => !value)],
    ]);
    expect(closes.map(({ findings = [] }) => findings[0]?.kind)).toEqual([
      "regressed",
      "regressed",
      "weakened",
      undefined,
    ]);
    for (const brief of [3, 4]) expect(repo.read(`../out/brief-${brief}`)).toContain(test);
    expect(repo.git("status", "--porcelain")).toBe("");
  });
});

it("measures the checkout's code, though the person's virtual environment links to their own", () => {
  const before = (repo) => {
    repo.sh("python3 -m venv --system-site-packages --without-pip .venv");
    // This is what an editable install leaves.
    repo.sh('for folder in .venv/lib/python*/site-packages; do echo "$PWD/code" > "$folder/editable.pth"; done');
  };
  const files = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "code/lib.py": "answer = 0\n",
    "tests/test_a.py": "from lib import answer\ndef test_answer(): assert answer == 42\n",
  };
  const repo = initialised(files, { before, mission: { agent: "echo 'answer = 42' > code/lib.py" } });
  expect(parse(repo.read("mission.yaml"))).toMatchObject({ carry: [".venv"], criteria: [{ junit: "junit.xml" }] });
  repo.write("code/lib.py", "answer = 6 * 7\n");
  expect(repo.json("assess", "--dry-run").results).toMatchObject([{ value: 1 }]);
  repo.git("checkout", "code");
  expect([repo.sh("mission approve && mission run").status, repo.outcomes()]).toEqual([0, ["done"]]);
});
