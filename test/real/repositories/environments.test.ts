import { join } from "node:path";
import { expect, it } from "vitest";
import { project } from "../../support/project.ts";

const TOOLS = process.env.REPOSITORY_TOOLS;
const PIP = "pip install -q --no-index --no-build-isolation -e .";
const files = {
  ".gitignore": "__pycache__\n*.egg-info\n.pytest_cache\n",
  "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n',
  "src/app/__init__.py": "answer = 1\n",
  "test_app.py": "import app\ndef test_answer(): assert app.answer == 42\n",
};
const agent = "echo 'answer = 42' > src/app/__init__.py";

it.each([
  ["pip", PIP],
  ["pip and no sandbox", PIP, "off"],
  ["Poetry", `${TOOLS}/bin/poetry install`],
  ["uv", `${TOOLS}/bin/uv pip install --offline --no-build-isolation -e .`],
  ["no setup", undefined],
])(
  "with %s, an active environment outside the repository lends its tools, and is not written",
  (_, setup, sandbox = "on") => {
    const mission = { criteria: [{ id: "tests", check: "pytest -q" }], setup, agent, budget: { sprints: 1 } };
    const repo = project({ files, mission, env: { MISSION_SANDBOX: sandbox } });
    const outside = join(repo.home, "env");
    const made = repo.sh(`set -e; ${TOOLS}/bin/python -m venv --without-pip --system-site-packages ${outside}
    for tool in pip pytest; do sed '1s|.*|#!${outside}/bin/python|' ${TOOLS}/bin/$tool > ${outside}/bin/$tool; done
    chmod +x ${outside}/bin/p[iy][pt]*; ${outside}/bin/${PIP}`);
    expect(made).toMatchObject({ status: 0 });
    Object.assign(repo.env, { VIRTUAL_ENV: outside, PATH: `${outside}/bin:${repo.env.PATH}` });
    const contents = () => repo.sh(`find ${outside} -type f -exec cksum {} + | sort`).stdout;
    const before = contents();

    expect(repo.json("run")).toMatchObject({ step: { action: "DONE" } });
    expect(contents()).toBe(before);
    expect(repo.sh("python -c 'import app; print(app.__file__)'").stdout).toContain(repo.root);
  },
);

it("does the same for an active conda environment", () => {
  const mission = { criteria: [{ id: "tests", check: "pytest -q" }], setup: PIP, agent, budget: { sprints: 1 } };
  const repo = project({ files, mission, env: { MISSION_SANDBOX: "on" } });
  Object.assign(repo.env, { CONDA_PREFIX: TOOLS, PATH: `${TOOLS}/bin:${repo.env.PATH}` });
  expect(repo.json("run")).toMatchObject({ step: { action: "DONE" } });
  expect(repo.sh("pip show app").stderr).toContain("not found");
});
