import { existsSync } from "node:fs";
import { basename, dirname, join, posix, relative, resolve } from "node:path";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { globSync } from "tinyglobby";
import which from "which";
import {
  isOnPath,
  JUNIT,
  LINT,
  notInstalled,
  type Proposal,
  type Survey,
  shellPath,
  slashed,
  TESTS,
} from "./survey.ts";
import { memberManifests, uvDeclares, uvFolder, uvSync } from "./uv.ts";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "Pipfile"];
const MANAGERS = [
  { name: "poetry", lock: "poetry.lock", install: "poetry install" },
  { name: "pdm", lock: "pdm.lock", install: "pdm sync" },
  { name: "pipenv", lock: "Pipfile.lock", install: "pipenv sync --dev" },
];
const [BIN, PYTHON] = process.platform === "win32" ? ["Scripts", "python.exe"] : ["bin", "python"];
const PYTEST_SETTINGS = ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pytest.py"];
// Tests are seldom typed, and two with one name would stop mypy from checking anything.
const MYPY_LEAVES_OUT = '--exclude "(^|/)(tests?/|test_|conftest|venv/)"';
const LINT_LEAVES_OUT = "--extend-exclude .venv,venv";

export function proposeForPython(survey: Survey): Proposal | undefined {
  const manifests = [
    ...MANIFESTS.filter((name) => survey.has(name)),
    ...memberManifests(survey),
    ...survey.matching(/^requirements[^/]*(?:\/[^/]+)?\.txt$/),
  ];
  const tests = survey.matching(/(?:^|\/)(?:test_[^/]*|[^/]*_test|tests)\.py$/);
  if (manifests.length === 0 && !tests.some((path) => /^(?:tests?\/|[^/]*$)/.test(path))) return undefined;
  const declared = survey.read(...manifests);
  const environment = environmentOf(survey);
  const criteria: Criterion[] = [];
  const notes = environment.notes ?? [];
  const tool = (name: string): string | undefined => {
    const command = environment.tool(name);
    if (command === undefined) notes.push(notInstalled(name));
    return command;
  };
  // No check runs tox, so its file matters only for what it says to their tools.
  const settings = [
    "pyproject.toml",
    "setup.cfg",
    ...memberManifests(survey),
    ...(/^\[(?:pytest|flake8)\]/m.test(survey.read("tox.ini")) ? ["tox.ini"] : []),
  ];
  if (tests.length > 0 || /\bpytest\b/.test(declared)) {
    // An installed copy of the project, or a link to the person's folder, must not stand in for the checkout's.
    const path = survey.matching(/^src\/.*\.py$/).length > 0 && !environment.setup ? "PYTHONPATH=src:$PYTHONPATH " : "";
    const other = otherRunner(survey, tests);
    const pytest =
      other && !/\bpytest\b/.test(declared) && (other.includes("manage.py") || !environment.tool("pytest"))
        ? undefined
        : tool("pytest");
    // A run that ends early would seem to have lost tests.
    const toTheEnd = `--continue-on-collection-errors${/\s-x\b|["']-x\b|--maxfail|--exitfirst/.test(declared) ? " --maxfail=0" : ""}`;
    // Members of a workspace often give their tests the same names, which pytest can't otherwise import.
    const names = memberManifests(survey).length > 0 ? tests.map((one) => posix.basename(one)) : [];
    const apart =
      new Set(names).size < names.length && !declared.includes("--import-mode") ? " --import-mode=importlib" : "";

    if (pytest)
      criteria.push({ ...TESTS, check: `${path}${pytest} -q ${toTheEnd}${apart} --junitxml=${JUNIT}`, junit: JUNIT });
    else if (other) criteria.push({ ...TESTS, check: `${path}${environment.python} ${other}` });
    settings.push(...PYTEST_SETTINGS);
  }
  const mypy = (/\bmypy\b/.test(declared) || survey.has("mypy.ini", ".mypy.ini")) && tool("mypy");
  if (mypy) {
    const namesFiles = /^(?:files|packages)\s*=/m.test(
      /\[(?:tool\.)?mypy\][^[]*/.exec(declared + survey.read("mypy.ini", ".mypy.ini"))?.[0] ?? "",
    );
    const measure = namesFiles ? mypy : `${mypy} ${survey.has("src") ? "src" : "."} ${MYPY_LEAVES_OUT}`;
    const description = "Fix the types. Any, or a type: ignore comment, is not a fix.";
    criteria.push({
      id: "types",
      title: "No type errors",
      description,
      measure,
      count: ": error:",
      invalid: "mypy",
      target: "== 0",
    });
    settings.push("mypy.ini", ".mypy.ini");
  }
  const ruff = (/\bruff\b/.test(declared) || survey.has("ruff.toml", ".ruff.toml")) && tool("ruff");
  const flake8 = !ruff && (/\bflake8\b/.test(declared) || survey.has(".flake8")) && tool("flake8");
  if (ruff) {
    // With `fix-only` in its settings, Ruff reports nothing, even under --no-fix.
    criteria.push(findings(`${ruff} check --no-fix --no-fix-only --output-format concise ${LINT_LEAVES_OUT}`, "ruff"));
    settings.push("ruff.toml", ".ruff.toml");
  } else if (flake8) {
    criteria.push(findings(`${flake8} ${LINT_LEAVES_OUT}`, " E999 "));
    settings.push(".flake8");
  }
  const { setup = [], carry = [] } = environment;
  return { criteria, settings, setup, carry, outputs: ["__pycache__/", ...carry], notes };
}

/** Where the project's packages are, and how a private checkout comes by them. */
interface Environment extends Pick<Proposal, "setup" | "carry" | "notes"> {
  python: string;
  /** The command for a tool, if it is installed. */
  tool(name: string): string | undefined;
}

function environmentOf(survey: Survey): Environment {
  const { root, top = root } = survey;
  // Without -B, each run would leave __pycache__ folders among the tests.
  const workspace = uvFolder(survey);
  const locked = [
    ...(workspace
      ? [{ name: "uv", folder: workspace, lock: join(workspace, "uv.lock"), install: uvSync(survey, workspace) }]
      : []),
    ...MANAGERS.filter(({ lock }) => survey.has(lock)).map((one) => ({ ...one, folder: root })),
  ];
  const manager = locked.find(({ name }) => isOnPath(name));
  if (manager) {
    const python = `${manager.name} run python -B`;
    const lock = survey.read(manager.lock);
    const isLocked = (name: string): boolean =>
      lock === "" && workspace ? uvDeclares(survey, workspace, name) : lock.includes(`"${name}"`);
    const tool = (name: string): string | undefined =>
      isLocked(name) || isIn(join(root, ".venv"), name, survey) ? `${python} -m ${name}` : onPath(name);
    return { python, tool, setup: [survey.fromTop(manager.folder, manager.install)] };
  }
  const notes = locked.map(
    ({ name, lock }) =>
      `There is a ${existsSync(resolve(root, lock)) ? basename(lock) : "uv workspace"}, and ${name} is not installed. Install it, and run \`mission init\` anew.`,
  );
  const active = process.env.VIRTUAL_ENV || undefined;
  const own = [active, ...[root, top].flatMap((folder) => [join(folder, ".venv"), join(folder, "venv")])].find(
    (folder) =>
      folder !== undefined && !relative(top, folder).startsWith("..") && existsSync(join(folder, BIN, PYTHON)),
  );
  const program = process.platform === "win32" ? "python" : "python3";
  const python = `${own ? shellPath(slashed(relative(root, join(own, BIN, PYTHON)))) : program} -B`;
  const prefix = own ?? dirname(dirname(which.sync(program, { nothrow: true }) ?? join(root, BIN, program)));
  const isBeside = (name: string): boolean =>
    !own &&
    dirname(which.sync(name, { nothrow: true }) ?? "") === dirname(which.sync(program, { nothrow: true }) ?? "/");
  return {
    python,
    tool: (name) => (isIn(prefix, name, survey) || isBeside(name) ? `${python} -m ${name}` : onPath(name)),
    carry: own ? [slashed(relative(root, own))] : [],
    notes,
  };
}

/** Whether a Python installation can import a package, going by its files. */
function isIn(prefix: string, name: string, survey: Survey): boolean {
  const settings = survey.read(join(prefix, "pyvenv.cfg"));
  const base = /^include-system-site-packages\s*=\s*true/im.test(settings)
    ? /^home\s*=\s*(.+)/m.exec(settings)?.[1]
    : undefined;
  const sites = [prefix, ...(base ? [dirname(base.trim())] : [])].flatMap((cwd) =>
    globSync("{lib/python*,Lib}/{site,dist}-packages", {
      cwd,
      onlyDirectories: true,
      expandDirectories: false,
      absolute: true,
    }),
  );
  const linked = sites.flatMap((cwd) =>
    survey
      .read(...globSync("*.pth", { cwd, absolute: true }))
      .split(/\r?\n/)
      .map((line) => resolve(cwd, line)),
  );
  return (
    [...sites, ...linked].some((folder) => existsSync(join(folder, name))) ||
    (settings !== "" && existsSync(join(prefix, BIN, name)))
  );
}

function onPath(name: string): string | undefined {
  if (!isOnPath(name)) return undefined;
  // Unlike `python -m pytest`, it doesn't look in the folder that it starts in.
  return name === "pytest" ? "PYTHONPATH=.:$PYTHONPATH PYTHONDONTWRITEBYTECODE=1 pytest" : name;
}

/** Django's runner or unittest's, where it would do. Neither writes a report. */
function otherRunner(survey: Survey, tests: string[]): string | undefined {
  const [first] = tests;
  if (first === undefined) return undefined;
  if (survey.has("manage.py")) return "manage.py test";
  const isUnittest = (path: string): boolean =>
    /^(?=[\s\S]*\bTestCase\b)(?![\s\S]*(?:\bpytest\b|\ndef test))/.test(survey.read(path));
  const folder = posix.dirname(first);
  // Its discovery is narrow, and some versions pass when they find nothing, so it is used only where it finds every test.
  const isDiscovered = (path: string): boolean =>
    posix.dirname(path) === folder && posix.basename(path).startsWith("test");
  if (!/^[\w./-]+$/.test(folder) || !tests.every((path) => isDiscovered(path) && isUnittest(path))) return undefined;
  return `-m unittest discover -s ${folder}${survey.has(`${folder}/__init__.py`) ? " -t ." : ""}`;
}

function findings(measure: string, invalid: string): Criterion {
  const description = "Fix what it finds. A noqa comment is not a fix.";
  return {
    ...LINT,
    description,
    measure,
    count: String.raw`:\d+:\d+: `,
    invalid,
    target: "== 0",
  };
}
