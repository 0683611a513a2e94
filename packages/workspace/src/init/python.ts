import { posix } from "node:path";
import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { isOnPath, type Proposal, type Survey } from "./survey.ts";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "Pipfile"];
const MANAGERS = { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv" };
const INTERPRETERS = [".venv/bin/python", "venv/bin/python", ".venv\\Scripts\\python.exe", "venv\\Scripts\\python.exe"];
const PYTEST_SETTINGS = [
  "pytest.ini",
  ".pytest.ini",
  "pytest.toml",
  ".pytest.toml",
  "tox.ini",
  "conftest.py",
  "pytest.py",
];
// The tests are protected, so an agent could never clear a finding in one.
const MYPY_LEAVES_OUT = '--exclude "(^|/)(tests?/|test_|conftest|venv/)"';
const LINT_LEAVES_OUT = '--extend-exclude "test,tests,test_*.py,*_test.py,conftest.py,.venv,venv"';

export function proposeForPython(survey: Survey): Proposal | undefined {
  const manifests = [
    ...MANIFESTS.filter((name) => survey.has(name)),
    ...survey.matching(/^requirements[^/]*(?:\/[^/]+)?\.txt$/),
  ];
  const tests = survey.matching(/(?:^|\/)(?:test_[^/]*|[^/]*_test|tests)\.py$/);
  if (manifests.length === 0 && !tests.some((path) => /^(?:tests?\/|[^/]*$)/.test(path))) return undefined;
  const declared = survey.read(...manifests);
  const manager = Object.entries(MANAGERS).find(([lock]) => survey.has(lock))?.[1];
  const local = INTERPRETERS.find((path) => survey.has(path));
  const python = manager ? `${manager} run python` : (local ?? (process.platform === "win32" ? "python" : "python3"));
  const tool = (name: string): string => (!manager && !local && isOnPath(name) ? name : `${python} -m ${name}`);
  const criteria: WrittenCriterion[] = [];
  const settings = ["pyproject.toml", "setup.cfg"];
  if (tests.length > 0 || /\bpytest\b/.test(declared)) {
    // Without -B, each run would leave __pycache__ folders among the tests.
    criteria.push({
      id: "tests",
      title: "The tests pass",
      check: `${python} -B ${testRunner(survey, declared, tests)}`,
    });
    const folders = new Set(tests.filter((path) => path.includes("/")).map((path) => path.split("/")[0]));
    settings.push(...PYTEST_SETTINGS, ...Array.from(folders, (folder) => `${folder}/**/conftest.py`));
  }
  if (/\bmypy\b/.test(declared) || survey.has("mypy.ini", ".mypy.ini")) {
    const namesFiles = /^(?:files|packages)\s*=/m.test(
      /\[(?:tool\.)?mypy\][^[]*/.exec(declared + survey.read("mypy.ini", ".mypy.ini"))?.[0] ?? "",
    );
    const measure = namesFiles ? tool("mypy") : `${tool("mypy")} ${survey.has("src") ? "src" : "."} ${MYPY_LEAVES_OUT}`;
    const description = "Fix the types. Any, or a type: ignore comment, is not a fix.";
    criteria.push({ id: "types", title: "No type errors", description, measure, count: ": error:", target: "== 0" });
    settings.push("mypy.ini", ".mypy.ini");
  }
  if (/\bruff\b/.test(declared) || survey.has("ruff.toml", ".ruff.toml")) {
    criteria.push(findings(`${tool("ruff")} check --no-fix --output-format concise ${LINT_LEAVES_OUT}`));
    settings.push("ruff.toml", ".ruff.toml");
  } else if (/\bflake8\b/.test(declared) || survey.has(".flake8")) {
    criteria.push(findings(`${tool("flake8")} ${LINT_LEAVES_OUT}`));
    settings.push(".flake8");
  }
  return { criteria, settings, outputs: ["__pycache__/"] };
}

function testRunner(survey: Survey, declared: string, tests: string[]): string {
  const [first] = tests;
  if (/\bpytest\b/.test(declared) || first === undefined) return "-m pytest";
  if (survey.has("manage.py")) return "manage.py test";
  const isUnittest = (path: string): boolean =>
    /^(?=[\s\S]*\bTestCase\b)(?![\s\S]*(?:\bpytest\b|\ndef test))/.test(survey.read(path));
  const folder = posix.dirname(first);
  // Its discovery is narrow, and some versions pass when they find nothing, so it is used only where it finds every test.
  const isDiscovered = (path: string): boolean =>
    posix.dirname(path) === folder && posix.basename(path).startsWith("test");
  if (!/^[\w./-]+$/.test(folder) || !tests.every((path) => isDiscovered(path) && isUnittest(path))) return "-m pytest";
  return `-m unittest discover -s ${folder}${survey.has(`${folder}/__init__.py`) ? " -t ." : ""}`;
}

function findings(measure: string): WrittenCriterion {
  const description = "Fix what it finds. A noqa comment is not a fix.";
  return {
    id: "lint",
    title: "The linter finds nothing",
    description,
    measure,
    count: String.raw`:\d+:\d+: `,
    target: "== 0",
  };
}
