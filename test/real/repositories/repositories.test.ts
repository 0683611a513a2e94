import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { confirmedTwice, project } from "../../support/project.ts";

const REACHES_THE_REGISTRY = /^(https?_proxy|no_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i;
const here = (name) => readFileSync(new URL(name, import.meta.url), "utf8");

function repository(files, setUp) {
  const p = project({ files });
  Object.assign(p.env, {
    PATH: [p.bin, join(process.env.REPOSITORY_TOOLS, "bin"), dirname(process.execPath), "/usr/bin:/bin"].join(":"),
    MISSION_SANDBOX: "on",
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => REACHES_THE_REGISTRY.test(name))),
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    npm_config_registry: process.env.REPOSITORY_NPM_REGISTRY,
  });
  p.must = (script) => {
    const { status, stdout, stderr } = p.exec("bash", ["-ec", script]);
    expect(status, `${script}\n${stdout}${stderr}`).toBe(0);
    return stdout.trim();
  };
  p.must(setUp);
  return p;
}

/** With only what `init` proposes, one more criterion and a scripted agent. Gives the sprints' closes. */
function nightIn(p, folder, { check, agent, first = "" }) {
  const there = (script) => p.must(`cd ${folder}; ${first}\n${script}`);
  there("mission init");
  const proposed = parse(there("cat mission.yaml"));
  const criteria = [...proposed.criteria, { id: "feature", check }];
  p.write(join(folder, "mission.yaml"), JSON.stringify(confirmedTwice({ ...proposed, criteria, agent })));
  there("mission approve; mission run; mission audit");
  const events = there("cat .mission/ledger.jsonl").split("\n").map(JSON.parse);
  return events.filter(({ type }) => type === "sprint.closed").map(({ data }) => data);
}

const note = (text) => `echo '{"note":"${text}"}' >"$MISSION_RESULT"`;

it("an npm monorepo with husky, lint-staged and commitlint, and the mission in a subfolder", () => {
  const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", type: "module", ...more });
  const p = repository(
    {
      ".gitignore": "node_modules\n",
      "package.json": manifest("shop", {
        ...JSON.parse(here("package.json")),
        workspaces: ["packages/*"],
        scripts: { prepare: "husky" },
        "lint-staged": { "*.js": "prettier --write" },
        commitlint: { extends: ["@commitlint/config-conventional"] },
      }),
      "package-lock.json": here("package-lock.json"),
      ".husky/pre-commit": "npx lint-staged\n",
      ".husky/commit-msg": 'npx commitlint --edit "$1"\n',
      "packages/money/package.json": manifest("money", { main: "index.js" }),
      "packages/money/index.js": "export const cents = 1;\n",
      "packages/cart/package.json": manifest("cart", {
        scripts: { test: "node --test" },
        dependencies: { money: "*" },
      }),
      "packages/cart/test/cart.test.js": `import test from "node:test"; import { cents } from "money";
        test("is positive", () => { if (!(cents > 0)) throw new Error("no"); });`,
    },
    "npm install; git add -A; git commit -qm 'chore: install'",
  );
  const closes = nightIn(p, "packages/cart", {
    check: `node -e 'import("money").then(({ cents }) => process.exit(cents - 100))'`,
    agent: `echo 'export const cents=100' >../money/index.js; ${note(`Count In Cents. ${"And more. ".repeat(20)}`)}`,
  });
  expect(closes).toMatchObject([{ landed: true }]);
  const { candidate } = closes[0];
  expect(p.git("show", `${candidate}:packages/money/index.js`)).toBe("export const cents = 100;");
  p.must(`npx commitlint --from ${candidate}^ --to ${candidate}`);
});

it("a Python project whose virtual environment is active", () => {
  const p = repository(
    {
      ".gitignore": ".venv\n__pycache__\n*.egg-info\n",
      "pyproject.toml": `[project]\nname = "shop"\nversion = "1"\noptional-dependencies.dev = ["pytest"]\nscripts.price = "shop.cli:main"\n`,
      "src/shop/__init__.py": "",
      "src/shop/cli.py": "from shop.price import PRICE\ndef main(): print(PRICE)\n",
      "src/shop/price.py": "PRICE = 1\n",
      "tests/test_price.py": "from shop.cli import PRICE\ndef test_price(): assert PRICE > 0\n",
    },
    `python3 -m venv --system-site-packages .venv; .venv/bin/pip install -q --no-index --no-build-isolation -e .
     echo 'def main(): print(2)' >src/shop/cli.py`,
  );
  // At home the uncommitted edit passes this already, through the editable install and its script.
  const closes = nightIn(p, ".", {
    first: ". .venv/bin/activate",
    check: 'test "$(price)" = 2',
    agent: "echo 'PRICE = 2' >src/shop/price.py; python -m pytest -q",
  });
  expect(closes).toMatchObject([{ landed: true }]);
  expect(closes[0].findings).toBeUndefined();
  expect(p.git("status", "--porcelain")).toBe(" M src/shop/cli.py");
});

it("a repository with a submodule and LFS", () => {
  const p = repository(
    { Makefile: "test:\n\tgrep -q library vendor/lib/file && grep -q old old.bin\n" },
    `git config --global protocol.file.allow always; git lfs install
     git init -q ../lib; echo library >../lib/file; git -C ../lib add -A; git -C ../lib commit -qm Start
     git submodule add -q ../lib vendor/lib; git lfs track '*.bin' '*.jsonl'; echo old >old.bin; git add -A; git commit -qm Add`,
  );
  const closes = nightIn(p, ".", {
    check: "grep -q new new.bin && grep -q old old.bin && test $(cat vendor/lib/file) = library",
    agent: "echo new >new.bin; echo spoiled >vendor/lib/file",
  });
  expect(closes).toMatchObject([{ landed: true, findings: [{ kind: "left-out", files: ["vendor/lib"] }] }]);
  expect([p.must("git show HEAD:new.bin"), p.read("new.bin")]).toEqual([
    expect.stringContaining("oid sha256:"),
    "new\n",
  ]);
  p.must(
    "git lfs fsck; git clone -q --recurse-submodules $PWD ../clone; cd ../clone; grep -q new new.bin; mission audit --recheck",
  );
});

it("a shallow clone", () => {
  const p = repository(
    { Makefile: "test:\n\tgit log --oneline\n" },
    `git commit -q --allow-empty -m Second; git commit -q --allow-empty -m Third; git clone -q --depth 1 "file://$PWD" ../shallow`,
  );
  const closes = nightIn(p, "../shallow", { check: "test -e done", agent: "git log --oneline && touch done" });
  expect(closes).toMatchObject([{ landed: true }]);
  p.must("cd ../shallow; git fsck; test $(wc -l <.git/shallow) = 1; git push -q origin HEAD:night");
});
